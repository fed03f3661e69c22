"""The corpus scores, from statistics that are taken per sentence and add up."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass

import numpy as np
from rouge_score.rouge_scorer import RougeScorer

from fairseq_paraphrase.evaluation.bleu import (
    STATISTICS,
    bleu_from,
    ibleu,
    sentence_statistics,
    tokenized,
)
from fairseq_paraphrase.evaluation.meteor import Meteor, meteor_from
from fairseq_paraphrase.evaluation.words import words

BLOCK = 5000  # sentences, so that all measures find their tokens remembered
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


@dataclass(frozen=True)
class Scores:
    """All on a scale of 0 to 100. iBLEU goes below 0 for a copy of an unrelated source."""

    bleu2: float
    bleu4: float
    source_bleu: float
    ibleu: float
    rouge1: float
    rouge2: float
    copy_rate: float
    meteor: float | None = None

    def as_dict(self) -> dict[str, float]:
        return {key: value for key, value in asdict(self).items() if value is not None}


class RougeWords:
    """rouge-score's own tokens on ASCII text. Its tokeniser discards every other letter."""

    def tokenize(self, text: str) -> list[str]:
        return words(text)


def rouge(hypotheses: Sequence[str], references: Sequence[Sequence[str]]) -> list[list[float]]:
    """ROUGE-1 and ROUGE-2 F1 of each sentence, each against its best reference."""
    scorer = RougeScorer(["rouge1", "rouge2"], tokenizer=RougeWords())
    best = (
        scorer.score_multi(refs, hyp) for hyp, *refs in zip(hypotheses, *references, strict=True)
    )
    return [[scores["rouge1"].fmeasure, scores["rouge2"].fmeasure] for scores in best]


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
        said, asked, *wanted = (
            it[start : start + BLOCK] for it in (hypotheses, sources, *references)
        )
        bleus = sentence_statistics(said, wanted), sentence_statistics(said, [asked])
        return np.column_stack(
            [*bleus, rouge(said, wanted), copies(said, asked), np.ones(len(said))]
        )

    rows = np.concatenate([block(start) for start in range(0, len(sources), BLOCK)])
    return np.column_stack([rows, meteor.statistics(hypotheses, references)]) if meteor else rows


def scores_from(sums: np.ndarray, alpha: float) -> Scores:
    bleu, (*totals, sentences), meteor = np.split(sums, [2 * STATISTICS, 2 * STATISTICS + 4])
    against_reference, against_source = bleu.round().astype(int).reshape(2, -1).tolist()
    bleu4, source_bleu = bleu_from(against_reference), bleu_from(against_source)
    values = (
        bleu_from(against_reference, order=2),
        bleu4,
        source_bleu,
        ibleu(bleu4, source_bleu, alpha),
        *(float(100 * total / sentences) for total in totals),
        *([meteor_from(meteor)] if len(meteor) else []),
    )
    return Scores(*(round(value, 4) for value in values))
