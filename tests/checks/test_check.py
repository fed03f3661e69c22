"""The check that comes with the package. Its entailment models are downloaded."""

import json
from types import SimpleNamespace

import pytest
import torch
import transformers
from helpers import ROOT, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.checks.edits import bundle
from fairseq_paraphrase.languages import language_code, language_of
from fairseq_paraphrase.networks.pretrained.adapters import fill_for_inference
from fairseq_paraphrase.networks.pretrained.deberta import Deberta, stored_name
from fairseq_paraphrase.weight_files import read_tensor

CASES = list(map(json.loads, (ROOT / "tests" / "inputs" / "meaning.jsonl").open()))
PAIRS = [(case["source"], case["target"]) for case in CASES]
CPU = torch.device("cpu")


@torch.no_grad()
def test_the_network_gives_the_logits_of_transformers(tmp_path):
    sizes = {"hidden_size": 16, "pooler_hidden_size": 16, "intermediate_size": 24, "vocab_size": 50}
    sizes |= {"num_hidden_layers": 2, "num_attention_heads": 2, "position_buckets": 8}
    v3 = {"relative_attention": True, "share_att_key": True, "pos_att_type": ["p2c", "c2p"]}
    v3 |= {"position_biased_input": False, "norm_rel_ebd": "layer_norm"}
    config = transformers.DebertaV2Config(**sizes, **v3, num_labels=3, initializer_range=0.4)
    reference = transformers.DebertaV2ForSequenceClassification(config).eval()
    reference.save_pretrained(tmp_path)
    ours = Deberta(config.to_dict())
    weights = tmp_path / "model.safetensors"
    fill_for_inference(ours, lambda name: read_tensor(weights, stored_name(name)), {}, int8=False)
    tokens = torch.randint(1, 50, (4, 30))
    tokens[2:, 11:] = 0
    expected = reference(tokens, tokens.ne(0)).logits
    texts = [row[row.ne(0)].tolist() for row in tokens]
    for rows in ([3], [0, 1, 2, 3], [2, 0]):  # the kept positions must grow, and then serve less
        found = ours([texts[row] for row in rows])[0]
        torch.testing.assert_close(found, expected[rows], atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_each_kind_of_change_gets_its_verdict(case):
    (verdict,) = ready.check([(case["source"], case["target"])], "en", CPU)
    assert verdict.accepted == case["accepted"], verdict


def test_no_batch_changes_a_verdict():
    assert ready.check(PAIRS, "en", CPU) == [ready.check([it], "en", CPU)[0] for it in PAIRS]


EDITED = {
    "Please send me the invoice before the end of the week, as I need it for my taxes.": {
        ("send", "mail"): True,
        ("as I", "because I"): True,
        ("Please", "Kindly"): True,
        ("week", "month"): False,
        ("before", "after"): False,
        ("I need", "I do not need"): False,
        ("I need", "I needs"): False,
        ("taxes.", "holidays."): False,
    },
    "Ich möchte meine Bestellung noch heute stornieren, weil sie zu teuer ist.": {
        ("weil", "da"): True,
        ("stornieren", "bestätigen"): False,
        ("teuer", "billig"): False,
    },
}


@pytest.mark.parametrize("text", EDITED)
def test_the_screen_tells_good_edits_from_bad_ones(text, monkeypatch):
    monkeypatch.setattr("fairseq_paraphrase.checks.edits.MOST_EDITS", 5)
    found = ready.screen([(text, text.replace(*edit)) for edit in EDITED[text]], "en", CPU)
    assert [it.accepted for it in found] == list(EDITED[text].values())


@given(*[st.lists(st.integers(10, 13), max_size=6)] * 3)
def test_each_edit_in_a_bundle_sees_its_own_pair_and_nothing_else(source, first, second):
    model = SimpleNamespace(marked=lambda x, y: [1, *x, 2, *y, 2])
    found = bundle(model, source, [first, second])
    tokens = torch.tensor(found.tokens)
    for start, output, candidate in zip(
        found.starts, (first, second), found.candidates, strict=True
    ):
        seen, places = found.seen[start], -found.distances[start]
        expected = list(enumerate(model.marked(source, output)))
        assert sorted(zip(places[seen].tolist(), tokens[seen].tolist(), strict=True)) == expected
        assert tokens[candidate][places[candidate].argsort()].tolist() == [*output, 2]


def test_other_languages_get_the_multilingual_check_without_being_named():
    source = "Ich möchte meine Bestellung stornieren."
    targets = [
        "Ich würde gern meine Bestellung stornieren.",
        "Ich möchte meine Bestellung bestätigen.",
    ]
    verdicts = ready.check([PAIRS[-1], *((source, it) for it in targets)], "en", CPU)
    assert [(it.accepted, it.grammar is None) for it in verdicts] == [
        (True, False),
        (True, True),
        (False, True),
    ]


@pytest.mark.parametrize(
    ("text", "given", "language"),
    [
        ("top up", "en", "en"),
        ("CANCEL MY ORDER", "en", "en"),
        ("Was ist eigentlich in The Witcher passiert?", "en", "de"),
        ("Gdzie mogę kupić bilet?", "en", "pl"),
        ("我想取消订单", "en", "zh"),
        ("Hotel", "de", "de"),
    ],
)
def test_text_is_english_unless_it_is_said_or_seen_not_to_be(text, given, language):
    assert language_of(text, given) == language


def test_language_codes_are_read_in_any_form_and_unknown_ones_refused(fails):
    assert {language_code(it) for it in ("de", "DE", "de-DE", "de_AT", "deu")} == {"de"}
    with pytest.raises(InputError, match="language must be a code"):
        language_code("xx")
    assert "language must be a code" in fails("generate", "--language", "xx", "Why?")


def test_score_gives_the_verdict_with_any_model(pairs_run, tmp_path, command):
    path = write(
        tmp_path / "p.tsv", "source\ttarget\n" + "".join(f"{x}\t{y}\n" for x, y in PAIRS[::19])
    )
    flags = ["score", path, "--model", pairs_run.folder]
    lost, kept = map(json.loads, command(*flags).out.splitlines())
    assert (lost["accepted"], kept["accepted"]) == (False, True)
    assert lost["meaning"] < 0.5 < kept["meaning"]
    assert command(*flags, "--format", "tsv").out.endswith("\tTrue\n")


def test_it_is_on_for_every_model_and_loads_nothing_when_off(pairs_run, monkeypatch, command):
    text = "Where can I sell my old scooter?"
    checked = Paraphraser.load(pairs_run.folder)
    with pytest.warns(match="fewer than"):
        (result,) = checked.paraphrase("My landlord has never repaired the heating.")
    assert (result.unchanged, result.meaning) == (True, None)

    monkeypatch.setattr(ready, "loaded", lambda *_: pytest.fail("loaded a check"))
    unchecked = Paraphraser.load(pairs_run.folder, check=False)
    assert [(it.unchanged, it.meaning) for it in unchecked.paraphrase(text)] == [(False, None)]
    assert unchecked.score([(text, text)])[0].accepted is None
    assert command("generate", "--model", pairs_run.folder, "--no-check", text).out != f"{text}\n"
