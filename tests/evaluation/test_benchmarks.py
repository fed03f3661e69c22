"""The three evaluations of Roy and Grangier: their readers, their arithmetic, their commands."""

import json
import random

import numpy as np
import pytest
from helpers import SAMPLE, write
from scipy.sparse import csr_matrix

from fairseq_paraphrase.evaluation import augmentation, generation, identification, nb_svm
from fairseq_paraphrase.evaluation.words import word_overlap, words_and_marks
from fairseq_paraphrase.formats.benchmarks import (
    Example,
    RatedPair,
    read_examples,
    read_rated_pairs,
    read_translations,
)
from fairseq_paraphrase.formats.pairs import read_table_pairs

PAIRS = read_table_pairs(SAMPLE).pairs
RATED = [RatedPair(f'"Stop," said no. {i}.', f'He said "go {i}.', i % 2) for i in range(12)]


class Oracle:
    """Knows the sample's pairs, and loses each word with the temperature as probability."""

    known, has_fixed_latent = frozenset(PAIRS), True

    def log_probabilities(self, pairs):
        return [
            (-len(y) * (1 if (x, y) in self.known or (y, x) in self.known else 1.1), len(y))
            for x, y in pairs
        ]

    def features(self, texts):
        return np.random.default_rng(len(texts[0])).normal(size=(len(texts), 30))

    def sample(self, texts, temperature, seed):
        rng = random.Random(seed)
        return [
            " ".join("x" if rng.random() < temperature else w for w in t.split()) for t in texts
        ]


def mrpc_text(pairs):
    rows = "".join(f"{value}\t1\t2\t{a}\t{b}\r\n" for a, b, value in pairs)
    return f"\ufeffQuality\t#1 ID\t#2 ID\t#1 String\t#2 String\r\n{rows}"


def sts_text(pairs):
    return "".join(
        f"news\tx\t2012\t01\t{v:.3f}\t{a}\t{b}" + "\tc\td" * int(v) + "\n" for a, b, v in pairs
    )


def mixed_pairs(start, end):
    return [
        RatedPair(PAIRS[i][0], PAIRS[i + 300 * (1 - i % 2)][1], i % 2) for i in range(start, end)
    ]


@pytest.mark.parametrize(
    ("name", "text"), [("a.txt", mrpc_text(RATED)), ("a.csv", sts_text(RATED))]
)
def test_rated_pairs_are_read_as_published_with_their_bare_quotes(tmp_path, name, text):
    assert read_rated_pairs(write(tmp_path / name, text), None, binary=True) == RATED


@pytest.mark.parametrize(
    ("name", "text", "encoding"),
    [
        ("sst", "A it is n't a café .\nB -lrb- no , really -rrb- .\n", "utf-8"),
        ("trec.label", "A:x it is n't a café .\n\nB:y ( no , really ) .\n", "latin-1"),
        ("a.tsv", "sentence\tlabel\nit is n't a café .\tA\n( no , really ) .\tB\n", "utf-8"),
        ("a.csv", "Label;Text\r\nA;it isn't a café.\r\nB;(no, really).\r\n", "utf-8-sig"),
    ],
)
def test_labelled_sentences_come_out_untokenised(tmp_path, name, text, encoding):
    found = read_examples(write(tmp_path / name, text, encoding), None)
    assert found == [("it isn't a café.", "A"), ("(no, really).", "B")]
    assert words_and_marks("it is n't , no") == words_and_marks("It isn't, no")


def test_any_number_of_translations_give_all_pairs_of_like_length(tmp_path):
    texts = ["a b c d e\nlone\n", "f g h i j\n\n", "k l m n o p\n\n", "q r s t u\n\n"]
    groups = read_translations([write(tmp_path / str(i), t) for i, t in enumerate(texts)], None)
    pairs = generation.pairs_of_like_length(groups, 1.2)
    assert [x[0] + y[0] for x, y in pairs] == ["af", "aq", "fq"]


def test_the_arithmetic_matches_values_worked_out_by_hand():
    assert word_overlap("The cat, the dog.", "a CAT") == 1 / 4
    assert identification.share_of_wins(np.array([[2, 1, 2], [0, 1, -1]])) == 62.5
    counts = csr_matrix([[1, 0], [1, 1], [0, 1]])
    ratio = nb_svm.log_count_ratio(counts, np.array([True, True, False]))
    assert ratio == pytest.approx(np.log([(3 / 5) / (1 / 3), (2 / 5) / (2 / 3)]))
    # Gains per example are 100, 50, 0, 0, and per seed 50 and 25.
    right, baseline = np.array([[1, 1, 1, 0], [1, 0, 1, 0]]), np.array([0, 0, 1, 0])
    expected = (37.5, 1.96 * (6875 / 3 / 4 + 312.5 / 2) ** 0.5)
    assert augmentation.gain_and_noise(right, baseline) == pytest.approx(expected)


def test_a_system_that_knows_the_answer_scores_full_marks_and_noise_does_not_distract():
    train, test = mixed_pairs(0, 120), mixed_pairs(120, 180)
    accuracy = identification.classification_accuracy(Oracle(), train, test)
    assert accuracy["model"] == 100 > accuracy["word_overlap"] > 50
    assert identification.similarity_correlation(Oracle(), train, test)["model"] > 99


def test_only_a_latent_of_a_fixed_size_adds_to_the_probabilities():
    (plain := Oracle()).has_fixed_latent = False
    shapes = [identification.pair_features(it, RATED).shape for it in (plain, Oracle())]
    assert shapes == [(12, 4), (12, 4 + 1 + 2 * 30)]
    assert identification.classification_accuracy(plain, *[mixed_pairs(0, 60)] * 2)["model"] == 100


def test_ranking_by_total_is_misled_by_length_and_per_token_is_not():
    rows = identification.ranking_pairs(PAIRS[:150], 20, seed=1)
    assert [len(set(row)) for row in rows] == [101] * 20
    assert all(x != y for row in rows for x, y in row)
    scores = identification.ranking(Oracle(), rows)
    assert scores["ranking_per_token"]["model"] > 99.5 > 90 > scores["ranking_total"]["model"]


def test_the_temperature_search_meets_its_target():
    trial = generation.calibrate(Oracle(), [pair.source for pair in PAIRS[:500]], 20.9, seed=1)
    assert trial.source_bleu == pytest.approx(20.9, abs=0.3)
    assert 0.2 < trial.temperature < 0.7


def test_a_real_gain_is_told_from_noise_and_from_duplication():
    class Synonyms:
        def sample(self, texts, temperature, seed):
            return [text.replace("good", "fine").replace("bad", "poor") for text in texts]

    train = [Example(f"{word} {i}", word) for i in range(20) for word in ("good", "bad")]
    test = [Example("fine", "good"), Example("poor", "bad")] * 20
    outcomes = augmentation.compare(Synonyms(), train, test, seeds=2, temperature=1)
    assert [outcome.accuracy for outcome in outcomes.values()] == [50, 50, 100]
    assert [outcome.within_noise for outcome in outcomes.values()] == [True, True, False]


def test_the_commands_take_a_model_of_either_family(model, tmp_path, command):
    mrpc = [write(tmp_path / f"m{n}", mrpc_text(mixed_pairs(n, n + 60))) for n in (0, 60)]
    sts = [write(tmp_path / f"s{n}", sts_text(mixed_pairs(n, n + 60))) for n in (0, 60)]
    sides = [write(tmp_path / f"t{i}", "\n".join(p[i] for p in PAIRS[:120])) for i in (0, 1)]
    flags = ["--model", model, "--translations", *sides, "--json"]
    sets = ["--mrpc", *mrpc, "--sts", *sts, "--sentences", 10]
    scores = json.loads(command("evaluate-identification", *flags, *sets).out)
    assert scores["ranked_sentences"] == 10
    assert scores["mrpc"]["word_overlap"] > 65
    if "text_run" in str(model):  # the other model knows a single question
        assert min(scores[name]["model"] for name in ("mrpc", "ranking_per_token")) > 65
        assert scores["sts"]["model"] > 30

    scores = json.loads(command("evaluate-generation", *flags, "--source-bleu", 100).out)
    assert (scores["temperature"], scores["target_reached"]) == (0, False)
    assert scores["copy_baseline"]["source_bleu"] == 100 > scores["source_bleu"]

    labelled = write(tmp_path / "l", "".join(f"{x.split()[0]} {x}\n" for x, _ in PAIRS[:60]))
    files = ["--train", labelled, "--test", labelled, "--seeds", 2]
    table = command("evaluate-augmentation", "--model", model, *files).out
    assert "+0.00 +- 0.00, within noise" in next(r for r in table.split("\n") if "duplicates" in r)


@pytest.mark.parametrize(
    ("flag", "text", "message"),
    [
        ("--mrpc", mrpc_text([*RATED, ("a", "b", 2)]), "line 14: the rating '2' is not 0 or 1"),
        ("--sts", sts_text(RATED).replace("1.000", "1,0"), "line 2: the rating '1,0' is not a"),
        ("--sts", sts_text(RATED) + "a\tb\n", "line 13: expected 7 columns, found 2"),
        ("--sts", sts_text(RATED[::2]), "too few with different ratings"),
        ("--translations", "a\nb\n", "ranking needs 100 other sentences"),
    ],
)
def test_bad_files_are_refused_before_the_model_loads(tmp_path, fails, flag, text, message):
    path = write(tmp_path / "file", text)
    assert message in fails("evaluate-identification", "--model", "none", flag, path, path)
