"""One system's scores, always with the copy baseline beside them."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from importlib.metadata import version
from itertools import chain
from statistics import fmean
from typing import NamedTuple

import numpy as np
import sacrebleu
from tabulate import tabulate

from fairseq_paraphrase import __version__
from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.evaluation.bootstrap import COVERAGE, RESAMPLES, Resampled
from fairseq_paraphrase.evaluation.measures import HEADERS, Scores, scores_from, statistics
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.words import spaced

COPYING = "copy the input"


class MeaningScores(NamedTuple):
    """Mean cosines with the sources. A copy has 1."""

    system: float
    references: float


@dataclass
class Evaluation:
    system: Scores
    copy_baseline: Scores
    sentences: int
    signature: str
    meaning: MeaningScores | None = None
    intervals: dict[str, list[float]] = field(default_factory=dict)
    rival: Scores | None = None
    p_values: dict[str, float] = field(default_factory=dict)  # of the differences from the rival

    def to_json(self) -> dict[str, object]:
        names = ("meaning", "reference_meaning")
        optional = {
            "intervals": self.intervals,
            "against": self.rival and self.rival.as_dict(),
            "p_values": self.p_values,
        }
        return {
            **self.system.as_dict(),
            **dict(zip(names, self.meaning or (), strict=False)),
            **{key: value for key, value in optional.items() if value},
            "copy_baseline": self.copy_baseline.as_dict(),
            "sentences": self.sentences,
            "signature": self.signature,
        }

    def __str__(self) -> str:
        own = self.system.as_dict()
        rows = [formatted("system", own)]
        for end, name in enumerate((f"  {COVERAGE}% from", "  to") if self.intervals else ()):
            rows.append(formatted(name, {key: ends[end] for key, ends in self.intervals.items()}))
        if self.rival:
            rows.append(formatted("against", self.rival.as_dict()))
            rows.append(formatted("  p of the difference", self.p_values, digits=3))
        rows.append(formatted(COPYING, self.copy_baseline.as_dict()))
        headers, sides = ["", *map(HEADERS.__getitem__, own)], ["left"] + ["right"] * len(own)
        table = tabulate(rows, headers, disable_numparse=True, colalign=sides)
        if self.meaning:
            table += "\n\nMeaning: system {:.3f}, references {:.3f}, copy 1".format(*self.meaning)
        return f"{table}\n\n{counted(self.sentences, 'sentence')}; {self.signature}"


def formatted(name: str, values: dict[str, float], digits: int = 2) -> list[str]:
    return [name, *(f"{value:.{digits}f}" for value in values.values())]


def resampled(rows: np.ndarray, alpha: float) -> Resampled:
    return Resampled.of(rows, lambda sums: scores_from(sums, alpha).as_dict())


def signature_of(references: int, alpha: float, meteor: Meteor | None) -> str:
    return (
        f"nrefs:{references}|case:lc|tok:13a|smooth:exp|alpha:{alpha:g}|rouge:f1,nostem|"
        f"sacrebleu:{sacrebleu.__version__}|rouge-score:{version('rouge-score')}|"
        f"fairseq-paraphrase:{__version__}" + ("|meteor:1.5,en,norm" if meteor else "")
    )


def meaning_scores(
    meaning: Meaning,
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
) -> MeaningScores:
    given = [pair for lines in references for pair in zip(sources, lines, strict=True) if pair[1]]
    cosines = meaning(sources, hypotheses), meaning(*zip(*given, strict=True))
    return MeaningScores(*(round(fmean(values), 4) for values in cosines))


def evaluate(
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    hypotheses: Sequence[str],
    alpha: float,
    meaning: Meaning | None = None,
    *,
    meteor: Meteor | None = None,
    intervals: bool = False,
    rival: Sequence[str] | None = None,
) -> Evaluation:
    """``references`` holds one sequence per reference file, each aligned with ``sources``."""
    own, copied = (statistics(sources, references, it, meteor) for it in (hypotheses, sources))
    theirs = None if rival is None else statistics(sources, references, rival, meteor)
    signature = signature_of(len(references), alpha, meteor)
    if any(spaced(it) != it for it in chain(sources, hypotheses, rival or (), *references)):
        signature += "|unspaced:char"
    signature += f"|meaning:{meaning.name}" if meaning is not None else ""
    result = from_statistics(own, copied, theirs, alpha, signature, intervals)
    if meaning is not None:
        result.meaning = meaning_scores(meaning, sources, references, hypotheses)
    return result


def from_statistics(
    own: np.ndarray,
    copied: np.ndarray,
    rival: np.ndarray | None,
    alpha: float,
    signature: str,
    intervals: bool = False,
) -> Evaluation:
    system, copying = (scores_from(rows.sum(axis=0), alpha) for rows in (own, copied))
    result = Evaluation(system, copying, len(own), signature)
    if intervals or rival is not None:
        draws = resampled(own, alpha)
        result.intervals = draws.intervals()
        result.signature += f"|bootstrap:{RESAMPLES}"
        if rival is not None:
            theirs = resampled(rival, alpha)
            result.rival, result.p_values = Scores(**theirs.whole), draws.p_values(theirs)
    return result
