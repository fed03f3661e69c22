import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.data.splits import (
    Plan,
    linked_clusters,
    measure_leakage,
    plan_for,
    split_pairs,
)
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.pairs import Pair


def distinct_pairs(count):
    return [Pair(f"a{index}", f"b{index}") for index in range(count)]


@given(count=st.integers(3, 300), seed=st.integers(0, 99))
def test_the_default_split_uses_every_pair_once_and_leaves_no_set_empty(count, seed):
    pairs = distinct_pairs(count)
    splits = split_pairs(pairs, plan_for("all", count), seed)
    assert all(splits)
    assert sorted(pair for part in splits for pair in part) == sorted(pairs)


@given(st.lists(st.tuples(st.integers(0, 60), st.integers(0, 60)), max_size=80), st.integers(0, 99))
def test_the_default_split_puts_no_sentence_into_two_sets(links, seed):
    pairs = [Pair(f"q{a}", f"Q {b}?") for a, b in links] + distinct_pairs(3)
    splits = split_pairs(pairs, plan_for("all", len(pairs)), seed)
    sets = [{side.lower().strip("q ?") for pair in part for side in pair} for part in splits]
    assert all(sets)
    assert sum(map(len, sets)) == len(set().union(*sets))
    assert sorted(pair for part in splits for pair in part) == sorted(pairs)


def test_clusters_larger_than_a_held_out_set_still_give_three_sets():
    pairs = [Pair(f"a{index // 5}", f"b{index}") for index in range(20)]
    assert list(map(len, split_pairs(pairs, plan_for("all", 20), seed=1))) == [10, 5, 5]
    with pytest.raises(InputError, match="--split random"):
        split_pairs(pairs[:10], plan_for("all", 10), seed=1)
    assert list(map(len, split_pairs(pairs[:10], plan_for("random", 10), seed=1))) == [8, 1, 1]


def test_one_large_cluster_does_not_fill_a_held_out_set():
    pairs = [Pair(f"hub{index // 45}", f"x{index}") for index in range(900)] + distinct_pairs(100)
    splits = split_pairs(pairs, plan_for("all", 1000), seed=1)
    assert sorted(splits.valid + splits.test) == sorted(distinct_pairs(100))


def test_the_seed_decides_the_split():
    pairs, plan = distinct_pairs(100), plan_for("all", 100)
    assert split_pairs(pairs, plan, 1) == split_pairs(pairs, plan, 1) != split_pairs(pairs, plan, 2)


@pytest.mark.parametrize(
    ("name", "train", "leaks"),
    [("quora1", 100_000, True), ("quora2", 50_000, False), ("quora3", 50_000, True)],
)
def test_the_papers_splits_have_its_sizes_and_quora2_does_not_leak(name, train, leaks):
    pairs = [Pair(f"a{index // 2}", f"b{index}") for index in range(134_000)]
    splits = split_pairs(pairs, plan_for(name, len(pairs)), seed=1)
    seen = {pair.source for pair in splits.train + splits.valid}
    assert any(pair.source in seen for pair in splits.test) == leaks
    assert tuple(map(len, splits)) == (train, 3_000, 30_000)


def test_too_few_pairs_for_a_split_are_refused():
    with pytest.raises(InputError, match="quora3 needs 83,000 examples, and the input has 951"):
        plan_for("quora3", 951)


@given(st.lists(st.tuples(st.integers(0, 40), st.integers(0, 40)), max_size=40), st.integers(0, 99))
def test_no_unseen_test_sentence_is_in_training_or_validation_in_any_spelling(links, seed):
    pairs = [Pair(f"q{a}", f"Q {b}?") for a, b in links] + distinct_pairs(40)
    splits = split_pairs(pairs, Plan(len(pairs) - 25, 5, 20, unseen_test=True), seed)

    def questions(part):
        return {side.lower().replace(" ", "").rstrip("?") for pair in part for side in pair}

    assert len(splits.test) == 20
    assert not questions(splits.test) & questions(splits.train + splits.valid)


def test_an_unseen_test_set_is_refused_when_all_pairs_are_linked():
    chain = [Pair(f"q{index}", f"q{index + 1}") for index in range(10)]
    assert linked_clusters(chain) == [list(range(10))]
    with pytest.raises(InputError, match="share too many sentences"):
        split_pairs(chain, Plan(4, 1, 3, unseen_test=True), seed=1)


def test_leakage_counts_either_side_and_either_order():
    test = [Pair("B!", "a"), Pair("a", "new"), Pair("c", "other"), Pair("x", "y")]
    assert measure_leakage([Pair("a", "b"), Pair("c", "d")], test) == (75, 25, 25)
