"""Rewording one phrase at a time, and combining the results."""

import pytest
import torch
from helpers import ROOT
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.generators.interface import Output, Prompt
from fairseq_paraphrase.generators.native.generator import NativeGenerator
from fairseq_paraphrase.generators.native.substitutions import LONGEST_PHRASE, Tree
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.rewriting.combining import applied, combinations, edit_of, spaced_units
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD
from fairseq_paraphrase.tuning import Search

SENTENCES = st.lists(
    st.sampled_from(["a", "big", "dog", "dogs", ",", "it's"]), min_size=1, max_size=8
)


def test_a_branch_leaves_the_source_and_ends_where_it_meets_it_again():
    tree = Tree((10, 11, 12), [True] * 30, Search(2))
    assert tree.advance(0, -0.5, [[(10, -0.5), (11, -1.0)]]) == [(0, 10), (0, PAD)]
    assert tree.advance(1, -1.0, [[(20, -2.0), (21, -3.0)]] * 2) == [(0, 11), (0, 20)]
    assert tree.advance(2, -0.25, [[(12, -0.25)], [(22, -1.0)]]) == [(0, 12), (1, 22)]
    assert tree.advance(3, -0.125, [[(EOS, -0.125)], [(12, -0.5)]]) == [(0, PAD), (0, PAD)]
    assert tree.hypotheses() == [((10, 20, 22, 12), (-0.5 - 3.5 - 0.125) / 5)]


@torch.inference_mode()
def test_each_output_of_a_real_model_differs_in_one_short_phrase_whatever_the_batch():
    generator = NativeGenerator(load_engine(ROOT / "examples/models/quora-small", "cpu"))
    prompts = [
        Prompt("what is the best way to learn a new language?"),
        Prompt("how can i get rich?"),
    ]
    together = generator.generate(prompts, Search(4, local=True), 1)
    for prompt, outputs in zip(prompts, together, strict=True):
        (alone,) = generator.generate([prompt], Search(4, local=True), 1)
        assert [it.text for it in outputs] == [it.text for it in alone] != []
        edits = [edit_of(spaced_units(prompt.text), it) for it in outputs]
        assert all(it.end - it.start <= LONGEST_PHRASE for it in edits)
        assert prompt.text not in [it.text for it in outputs]


@given(SENTENCES, SENTENCES)
def test_an_edit_turns_its_source_into_its_output(first, second):
    source, output = spaced_units(" ".join(first)), Output(" ".join(second), -1.0, 3)
    assert applied(source, [edit_of(source, output)]) == output


@pytest.mark.parametrize(
    ("n", "last"),
    [(1, "One large dog ate my modest lunch today."), (2, "One huge dog ate my small meal today.")],
)
def test_edits_are_combined_until_enough_has_changed_and_never_overlap(n, last):
    source = "One big dog ate my small lunch today."
    changes = [("big", "large"), ("big", "huge"), ("small", "modest"), ("lunch", "meal")]
    outputs = [Output(source.replace(*it), -1.0, 9) for it in changes]
    found = [it.text for it, _ in combinations(source, outputs, 0.2, n)]
    assert (len(found), found[-1]) == (2 * n, last)
