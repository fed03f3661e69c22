"""Scoring the outputs for one sentence, before the check has its say."""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import regex

from fairseq_paraphrase.generators.interface import Output
from fairseq_paraphrase.tuning import Tuning
from fairseq_paraphrase.words import spaced

TOKEN = regex.compile(r"[\w'\-]+|[^\w\s]")  # nearly as BLEU splits
ORDER = 4
SMOOTHING = 0.15  # matches granted to an order without any; more would undershoot low overlaps

SHARPNESS = 0.5  # below 1, so that more than the likeliest few outputs have a say

Ngrams = tuple[frozenset[tuple[str, ...]], ...]  # by order


class Draft(NamedTuple):
    """An acceptable output, with its text as the user gets it."""

    text: str
    output: Output
    lost: float
    added: int
    overlap: float
    starts: tuple[int, ...]  # of the protected spans


class Aim(NamedTuple):
    """An overlap that was asked for, and how hard each sentence is held to it."""

    overlap: float
    tolerance: float  # a draft this near ends the searching
    weight: float  # of the distance, in the ranking

    def is_met_by(self, draft: Draft) -> bool:
        return abs(draft.overlap - self.overlap) <= self.tolerance


@lru_cache(maxsize=256)
def ngrams(text: str) -> Ngrams:
    words = TOKEN.findall(spaced(text).lower())
    return tuple(
        frozenset(zip(*(words[i:] for i in range(n + 1)), strict=False)) for n in range(ORDER)
    )


def overlap(text: str, source: str) -> float:
    """BLEU of one sentence against its source, from 0 to 1."""
    own, theirs = ngrams(text), ngrams(source)
    shares = [max(len(a & b), SMOOTHING) / len(a) for a, b in zip(own, theirs, strict=True) if a]
    if not shares:
        return 0.0
    brevity = min(0.0, 1 - len(theirs[0]) / len(own[0]))
    return float(math.exp(brevity) * math.prod(shares) ** (1 / len(shares)))


def agreements(drafts: Sequence[Draft], outputs: Sequence[Output]) -> list[float]:
    """Each draft's expected n-gram F-score, with the outputs as references, by probability."""
    if len(outputs) == 1:
        return [1.0] * len(drafts)
    totals = [SHARPNESS * output.log_prob * output.tokens for output in outputs]
    weights = [math.exp(total - max(totals)) for total in totals]
    expected: Counter[tuple[str, ...]] = Counter()
    for output, weight in zip(outputs, weights, strict=True):
        share = weight / sum(weights)
        for order in ngrams(output.text):
            for ngram in order:
                expected[ngram] += share  # type: ignore[assignment]
    size = sum(expected.values())

    def agreement(text: str) -> float:
        own = [ngram for order in ngrams(text) for ngram in order]
        return 2 * sum(expected[ngram] for ngram in own) / (len(own) + size)

    return [agreement(draft.output.text) for draft in drafts]


def scores(
    drafts: Sequence[Draft], outputs: Sequence[Output], source: str, tuning: Tuning, aim: Aim | None
) -> dict[str, float]:
    """By text. ``outputs`` are all that the search found, acceptable or not."""
    voting = drafts and tuning.disagreement_weight
    agreed = agreements(drafts, outputs) if voting else [1.0] * len(drafts)
    result = {}
    for draft, agreement in zip(drafts, agreed, strict=True):
        costs = (
            tuning.disagreement_weight * max(0.0, 1 - agreement),
            tuning.loss_weight * draft.lost + tuning.addition_weight * draft.added,
            tuning.shortness_weight * max(0.0, 1 - len(draft.text) / len(source)),
            aim.weight * abs(draft.overlap - aim.overlap)
            if aim
            else tuning.overlap_weight * draft.overlap,
        )
        result[draft.text] = draft.output.log_prob - sum(costs)
    return result
