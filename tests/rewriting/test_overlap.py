"""The overlap dial, and the ranking of outputs."""

import pytest
import torch
from helpers import ROOT, SAMPLE
from hypothesis import given
from hypothesis import strategies as st
from sacrebleu import sentence_bleu

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.penalties import Penalties
from fairseq_paraphrase.generators.native.steering import Steering
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.rewriting import ranking
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD
from fairseq_paraphrase.tuning import Tuning

pytestmark = pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
READY = ROOT / "examples" / "models" / "quora-small"
QUESTIONS = [line.partition("\t")[0] for line in read_lines(SAMPLE)[1:81]]


def reached(model, overlap):
    results = Paraphraser.load(model, check=False).paraphrase(QUESTIONS, overlap=overlap)
    return bleu_from(bleu_statistics([found[0].text for found in results], [QUESTIONS])) / 100


@pytest.mark.parametrize("overlap", [0.2, 0.4, 0.6])
def test_the_ready_model_lands_near_the_overlap_asked_for(overlap):
    assert reached(READY, overlap) == pytest.approx(overlap, abs=0.05)


def test_the_dial_moves_a_vq_vae_too(text_run):
    assert reached(text_run.folder, 0.0) < reached(text_run.folder, 0.8) - 0.02


def test_the_ready_model_is_small_and_its_card_states_its_limits():
    assert sum(path.stat().st_size for path in READY.rglob("*")) <= 20_000_000
    card = (READY / "README.md").read_text(encoding="utf-8")
    assert "non-commercial" in card
    assert "questions only" in card


def test_an_overlap_in_percent_is_refused():
    with pytest.raises(InputError, match="overlap must be from 0 to 1: 30"):
        Paraphraser.load(READY, check=False).paraphrase("Why?", overlap=30)


def test_copying_costs_more_the_longer_it_runs_and_an_ending_less_the_later_it_comes():
    source = torch.tensor([[PAD, 4, 5, 6, 7, 8, EOS]])
    costs, paid = (3.0 * (source > EOS), 10.0 * source.eq(EOS)), []
    penalties = Penalties(source, *costs, torch.tensor([5]))
    for token in (5, 4, 5, 6, 7, 8):
        paid.append(penalties.cost_of(torch.tensor([[[token, EOS]]])).flatten().tolist())
        penalties.advance(torch.tensor([[0]]), torch.tensor([[token]]))
    assert paid == [[0, 40], [0, 30], [1, 20], [2, 10], [3, 0], [3, 0]]


@torch.inference_mode()
def test_penalties_change_what_is_found_but_not_the_log_probabilities_reported():
    engine, found = load_engine(READY, "cpu", exact=True), []
    sentences = list(map(engine.encode, QUESTIONS[:10]))
    source = engine.pad(sentences, left=True)
    for penalty in (0.0, 2.0):
        steering = Steering(torch.zeros(4, len(engine.dictionary)), [()] * 10)
        costs = penalty * (source > EOS), penalty * source.eq(EOS)
        steering.penalties = Penalties(source, *costs, (source > EOS).sum(dim=1))
        found.append([own[0] for own in engine.search(sentences, steering, 3, [40] * 10)])
    scored = engine.score_tokens([(x, y.tokens) for x, y in zip(sentences, found[1], strict=True)])
    assert [it.score for it in found[1]] == pytest.approx([it.per_token for it in scored], abs=1e-4)
    assert [it.tokens for it in found[0]] != [it.tokens for it in found[1]]


@given(st.permutations("efghij"), st.integers(0, 6))
def test_a_sentences_overlap_is_its_bleu(rest, kept):
    source, text = "a b c d e f g h", " ".join(["a b c d", *rest[:kept]])
    assert ranking.overlap(text, source) == pytest.approx(sentence_bleu(text, [source]).score / 100)


def test_the_overlap_of_chinese_counts_characters():
    assert ranking.overlap("我想取消这个订", "我想取消这个单") == pytest.approx((3 / 7) ** 0.25)


def test_of_two_equal_drafts_the_one_that_the_other_outputs_agree_with_wins():
    texts = ["how to bake rye", "ways to fry eggs", "ways to fry ham", "ways to fry"]
    outputs = [ranking.Output(text, -1.0, 5) for text in texts]
    drafts = [ranking.Draft(it.text, it, 0.0, 0, 0.5, ()) for it in outputs[:2]]
    scores = ranking.scores(drafts, outputs, "cook?", Tuning(disagreement_weight=1), None)
    assert scores[texts[1]] > scores[texts[0]]


def test_only_a_model_that_was_shown_hints_is_trusted_with_one():
    network = load_engine(READY, "cpu").generator
    assert network.takes_hint
    network.levels = torch.zeros_like(network.levels)  # as --overlap-hints 0 leaves them
    assert not network.takes_hint
