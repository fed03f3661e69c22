"""The model that comes with the package, with default settings. Its base is downloaded."""

import json
import sys

import pytest
from helpers import ROOT, run

from fairseq_paraphrase import Paraphraser, threads
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.generators import phrase_table
from fairseq_paraphrase.storage.location import READY
from fairseq_paraphrase.words import changed_share

pytestmark = pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
CASES = list(map(json.loads, (ROOT / "tests" / "inputs" / "sentences.jsonl").open()))
TEXTS = [
    "The meeting was moved to Friday because the room was booked.",
    "Please cancel my transfer.",
    "i need to change the delivery address of my order",
    "The company said it would close two factories and cut 400 jobs by the end of the year.",
    "How can I make my phone's battery last longer?",
    "The soup was cold, and the waiter did not seem to care.",
]


@pytest.fixture(scope="module")
def paraphraser():
    return Paraphraser.load(workers=1)


def test_ordinary_sentences_are_reworded_and_carry_the_checks_score(paraphraser):
    firsts = [found[0] for found in paraphraser.paraphrase(TEXTS)]
    pairs = [(text, first.text) for text, first in zip(TEXTS, firsts, strict=True)]
    assert min(changed_share(*pair) for pair in pairs) >= 0.15
    scores = paraphraser.score(pairs)
    assert [(it.meaning, it.accepted) for it in scores] == [(it.meaning, True) for it in firsts]


def test_fast_outputs_have_passed_the_same_check_whatever_their_batch(paraphraser, command):
    together = command("generate", "--fast", *TEXTS).out.splitlines()
    pairs = [it for it in zip(TEXTS, together, strict=True) if it[0] != it[1]]
    assert len(pairs) >= 5
    assert all(it.accepted for it in paraphraser.score(pairs))
    assert together != [found[0].text for found in paraphraser.paraphrase(TEXTS)]
    assert Paraphraser.load(fast=True).paraphrase(TEXTS[3])[0].text == together[3]


@pytest.mark.parametrize("check", [True, False])
def test_looked_up_phrases_come_out_only_under_the_check(check, monkeypatch):
    table = phrase_table.PhraseTable([phrase_table.Rule("at once", "without any delay", 10)])
    monkeypatch.setattr(phrase_table, "english", lambda: table)
    (found,) = Paraphraser.load(fast=True, check=check).paraphrase("Please send it at once.")
    assert (found.text == "Please send it without any delay.") == check


def test_two_threads_give_what_one_gives(paraphraser, monkeypatch):
    monkeypatch.setattr(threads, "LEAST_SHARED", 2)
    with threads.torch_threads(2):
        shared = paraphraser.paraphrase(TEXTS[:5])
    assert shared == paraphraser.paraphrase(TEXTS[:5])


def test_the_seed_decides_and_the_batch_does_not(paraphraser):
    def texts(inputs, seed):
        found = paraphraser.paraphrase(inputs, n=2, seed=seed, variety=0.8)
        return [[it.text for it in own] for own in found]

    together = texts(TEXTS[:4], 1)
    assert together == [texts([text], 1)[0] for text in TEXTS[:4]]
    assert together != texts(TEXTS[:4], 2)


@pytest.mark.parametrize("case", CASES, ids=lambda case: case["why"])
def test_protected_text_comes_through(paraphraser, case):
    (result,) = paraphraser.paraphrase(case["text"], keep=case.get("keep", []))
    assert all(part in result.text for part in case.get("contains", []))
    if "a sentence past the model's length" not in case["why"]:
        assert result.unchanged == case.get("unchanged", False)


def test_the_overlap_dial_moves_it(paraphraser):
    def reached(overlap):
        outputs = [found[0].text for found in paraphraser.paraphrase(TEXTS, overlap=overlap)]
        return bleu_from(bleu_statistics(outputs, [TEXTS])) / 100

    assert [reached(0.25), reached(0.6)] == pytest.approx([0.25, 0.6], abs=0.12)


def test_once_downloaded_it_needs_no_network_nor_fairseq_nor_transformers(paraphraser):
    (expected,) = paraphraser.paraphrase(TEXTS[0])
    program = f"""
import socket, sys
socket.socket.connect = socket.getaddrinfo = lambda *_, **__: sys.exit("used the network")
from fairseq_paraphrase.cli import main
main(["generate", "--format", "jsonl", {TEXTS[0]!r}])
assert not {{"fairseq", "transformers"}} & set(sys.modules)
"""
    result = run(sys.executable, "-c", program)
    (found,) = json.loads(result.stdout)["paraphrases"]
    assert (found["text"], found["meaning"], result.stderr) == (expected.text, expected.meaning, "")


def test_the_models_in_the_package_are_small_and_name_no_local_folder():
    assert sum(path.stat().st_size for path in (READY / "english").rglob("*")) <= 15_000_000
    assert all(str(ROOT) not in it.read_text() for it in READY.glob("*/config.json"))
