"""The corpus scores, from statistics that are taken per sentence and add up."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np

from fairseq_paraphrase.evaluation.bleu import (
    STATISTICS,
    against_itself,
    bleu_from,
    ibleu,
    sentence_statistics,
    tokenized,
)
from fairseq_paraphrase.evaluation.meteor import Meteor, meteor_from
from fairseq_paraphrase.evaluation.words import words

BLOCK = 5000  # sentences, so that all measures find their tokens in sacrebleu's cache
HEADERS = {
    "bleu2": "BLEU-2",
    "bleu4": "BLEU-4",
    "source_bleu": "vs source",
    "ibleu": "iBLEU",
    "rouge1": "ROUGE-1",
    "rouge2": "ROUGE-2",
    "copy_rate": "copies %",
    "meteor": "METEOR",
}

Scores = dict[str, float]  # by the keys of HEADERS


def words_and_pairs(text: str) -> tuple[Counter[Any], Counter[Any]]:
    return Counter(own := words(text)), Counter(pairwise(own))


def f1(first: Counter[Any], second: Counter[Any]) -> float:
    shared = sum(min(first[it], second[it]) for it in first.keys() & second.keys())
    return 2 * shared / max(1, first.total() + second.total())


def rouge(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[list[float]]:
    """ROUGE-1 and ROUGE-2 F1 of each sentence, each against its best reference.

    rouge-score would take as long as all the BLEU scores, and seconds to import.
    """
    rows = (map(words_and_pairs, it) for it in zip(hypotheses, *references, strict=True))
    return [
        [max(f1(own[order], it[order]) for it in wanted) for order in (0, 1)]
        for own, *wanted in rows
    ]


def copies(hypotheses: Sequence[str], sources: Sequence[str]) -> list[bool]:
    """Which outputs BLEU cannot tell from their input: same tokens, case aside."""
    pairs = zip(hypotheses, sources, strict=True)
    return [tokenized(hyp.lower()) == tokenized(source.lower()) for hyp, source in pairs]


def statistics(
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
    meteor: Meteor | None = None,
) -> np.ndarray:
    """A row for each sentence; ``scores_from`` reads the sum of any choice of them."""

    def block(start: int) -> np.ndarray:
        outputs, inputs, *targets = (
            it[start : start + BLOCK] for it in (hypotheses, sources, *references)
        )
        wanted = sentence_statistics(outputs, targets)
        given = (
            against_itself(wanted) if outputs == inputs else sentence_statistics(outputs, [inputs])
        )
        bleus = wanted, given
        return np.column_stack(
            [*bleus, rouge(outputs, targets), copies(outputs, inputs), np.ones(len(outputs))]
        )

    rows = np.concatenate([block(start) for start in range(0, len(sources), BLOCK)])
    return np.column_stack([rows, meteor.statistics(hypotheses, references)]) if meteor else rows


def scores_from(sums: np.ndarray, alpha: float) -> Scores:
    """All on a scale of 0 to 100. iBLEU goes below 0 for a copy of an unrelated source."""
    bleu, totals, meteor = np.split(sums, [2 * STATISTICS, 2 * STATISTICS + 4])
    against_reference, against_source = bleu.round().astype(int).reshape(2, -1).tolist()
    bleu4, source_bleu = bleu_from(against_reference), bleu_from(against_source)
    rouge1, rouge2, copied, sentences = totals.tolist()
    scores = {
        "bleu2": bleu_from(against_reference, order=2),
        "bleu4": bleu4,
        "source_bleu": source_bleu,
        "ibleu": ibleu(bleu4, source_bleu, alpha),
        "rouge1": 100 * rouge1 / sentences,
        "rouge2": 100 * rouge2 / sentences,
        "copy_rate": 100 * copied / sentences,
    }
    if len(meteor):
        scores["meteor"] = meteor_from(meteor)
    return {key: round(value, 4) for key, value in scores.items()}
