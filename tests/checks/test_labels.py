"""The label check, with word counts for embeddings, and what it does to the choice of outputs."""

import numpy as np
import pytest

from fairseq_paraphrase import AnnotatedText, Paraphraser
from fairseq_paraphrase.checks.labels import MOST_CLASSES, Classes, LabelCheck, Move
from fairseq_paraphrase.checks.verdict import Verdict
from fairseq_paraphrase.evaluation.gain import gain_report
from fairseq_paraphrase.generators.interface import Generator, Output
from fairseq_paraphrase.rewriting import pipeline
from fairseq_paraphrase.rewriting.request import Request, Wanted
from fairseq_paraphrase.rewriting.rewriter import Rewriter

ROWS = [("my card is lost", "lost"), ("lost card", "lost"), ("my card is late", "late")]
CLASSES = Classes.of(ROWS)


def vectors(texts):
    counts = np.array([[0.1 + it.count(word) for word in ("card", "lost", "late")] for it in texts])
    return counts / np.linalg.norm(counts, axis=1, keepdims=True)


class Listed(Generator):
    def __init__(self, *texts):
        self.outputs = [Output(text, -0.1 * rank, 5) for rank, text in enumerate(texts)]

    def generate(self, prompts, search, seed):
        return [self.outputs for _ in prompts]


def reworded(outputs, n, label="lost"):
    def check(pairs, earlier, language):
        return [Verdict(1.0, 1.0, True) for _ in pairs]

    rewriter = Rewriter(Listed(*outputs), check, labels=label and LabelCheck(CLASSES, vectors))
    wanted = Wanted(AnnotatedText("my card is lost"), n, label)
    return [it.text for it in pipeline.paraphrase([wanted], Request(), rewriter)[0]]


def test_one_label_or_one_for_each_row_makes_no_classes():
    assert Classes.of([("a", "x"), ("b", "x"), (" ", "y")]) is None
    assert Classes.of((str(it), str(it)) for it in range(MOST_CLASSES + 1)) is None


def test_a_paraphrase_that_moves_towards_another_class_is_dropped():
    outputs = ["my card came late", "my card is gone", "i lost my card"]
    assert reworded(outputs, 3, label=None) == outputs
    assert reworded(outputs, 3) == ["i lost my card"]


def test_a_row_that_lies_nearer_another_class_may_stay_where_it_is():
    moves = [Move("card late lost late", it, "lost") for it in ("late late lost card", "card late")]
    assert LabelCheck(CLASSES, vectors)(moves) == [pytest.approx(0.02), None]


def test_outputs_are_chosen_for_words_that_the_others_lack():
    outputs = ["my card got lost", "alas my card got lost", "alas the card got lost"]
    outputs.append("my card was sadly lost")
    assert reworded(outputs, 2, label=None) == outputs[:2]
    assert reworded(outputs, 2) == outputs[2:]


@pytest.mark.filterwarnings("ignore::fairseq_paraphrase.ShortfallWarning")
def test_augment_checks_labels_with_the_real_embeddings(monkeypatch):
    def check(pairs, earlier, language, device):
        return [Verdict(1.0, 1.0, True) for _ in pairs]

    monkeypatch.setattr("fairseq_paraphrase.checks.ready.read_on", check)
    rows = [
        {"text": "i lost my card", "label": "lost"},
        {"text": "what is the fee", "label": "fee"},
    ]
    found = Paraphraser(Listed("i have lost my card", "what is the fee here")).augment(rows, 2)
    added = [(it["text"], it["label"]) for it in found if it["paraphrase_number"]]
    assert added == [("i have lost my card", "lost"), ("what is the fee here", "fee")]


def test_the_report_tells_help_from_harm_and_from_duplication():
    given = [("apple", "fruit"), ("hammer", "tool")]
    test = [("pear", "fruit"), ("wrench", "tool")] * 10
    right = [("a pear", "fruit", "apple"), ("a wrench", "tool", "hammer")]
    report = gain_report(given, right, test)
    assert "TF-IDF: the paraphrases help." in report
    assert "50.0 (+0.0 ± 0.0)" in report.splitlines()[4]
    assert "100.0 (+50.0 ± 21.9)" in report.splitlines()[5]
    wrong = [("a pear", "tool", "hammer"), ("a wrench", "fruit", "apple")]
    assert "TF-IDF: the paraphrases do harm." in gain_report(given, wrong, test)
