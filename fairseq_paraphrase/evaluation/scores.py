"""One system's scores, always with the copy baseline beside them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from importlib.metadata import version
from itertools import chain
from statistics import fmean

import numpy as np
from tabulate import tabulate

from fairseq_paraphrase import __version__
from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.evaluation.bootstrap import COVERAGE, RESAMPLES, Resampled
from fairseq_paraphrase.evaluation.measures import HEADERS, Scores, scores_from, statistics
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.evaluation.usable import COPYING
from fairseq_paraphrase.words import spaced


@dataclass(kw_only=True)
class Evaluation:
    system: Scores
    meaning: float | None = None  # the outputs' mean cosine with their sources
    reference_meaning: float | None = None
    intervals: dict[str, list[float]] | None = None
    against: Scores | None = None  # another system's
    p_values: Scores | None = None  # of the differences from that system
    copy_baseline: Scores
    sentences: int
    signature: str

    def to_json(self) -> dict[str, object]:
        parts = {key: value for key, value in vars(self).items() if value is not None}
        return {**parts.pop("system"), **parts}

    def __str__(self) -> str:
        rows = [formatted("system", self.system.values())]
        if self.intervals:
            lows, highs = zip(*self.intervals.values(), strict=True)
            rows += [formatted(f"  {COVERAGE}% from", lows), formatted("  to", highs)]
        if self.against and self.p_values:
            rows.append(formatted("against", self.against.values()))
            rows.append(formatted("  p of the difference", self.p_values.values(), digits=3))
        rows.append(formatted(COPYING, self.copy_baseline.values()))
        headers = [HEADERS[key] for key in self.system]
        sides = ["left"] + ["right"] * len(headers)
        table = tabulate(rows, ["", *headers], disable_numparse=True, colalign=sides)
        if self.meaning is not None:
            cosines = f"system {self.meaning:.3f}, references {self.reference_meaning:.3f}"
            table += f"\n\nMeaning: {cosines}, copy 1"
        return f"{table}\n\n{counted(self.sentences, 'sentence')}; {self.signature}"


def formatted(name: str, values: Iterable[float], digits: int = 2) -> list[str]:
    return [name, *(f"{value:.{digits}f}" for value in values)]


def resampled(rows: np.ndarray, alpha: float) -> Resampled:
    return Resampled.of(rows, partial(scores_from, alpha=alpha))


def signature_of(
    references: int, alpha: float, meteor: Meteor | None, texts: Iterable[str] = ()
) -> str:
    """``texts`` are all that were scored. They show whether characters were counted as words."""
    return (
        f"nrefs:{references}|case:lc|tok:13a|smooth:exp|alpha:{alpha:g}|rouge:f1,nostem|"
        f"sacrebleu:{version('sacrebleu')}|fairseq-paraphrase:{__version__}"
        + ("|meteor:1.5,en,norm" if meteor else "")
        + ("|unspaced:char" if any(spaced(it) != it for it in texts) else "")
    )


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
    texts = chain(sources, hypotheses, rival or (), *references)
    signature = signature_of(len(references), alpha, meteor, texts)
    signature += f"|meaning:{meaning.name}" if meaning is not None else ""
    result = from_statistics(own, copied, theirs, alpha, signature, intervals)
    if meaning is not None:
        given = [it for lines in references for it in zip(sources, lines, strict=True) if it[1]]
        result.meaning = round(fmean(meaning(sources, hypotheses)), 4)
        result.reference_meaning = round(fmean(meaning(*zip(*given, strict=True))), 4)
    return result


def from_statistics(
    own: np.ndarray,
    copied: np.ndarray,
    rival: np.ndarray | None,
    alpha: float,
    signature: str,
    intervals: bool = False,
) -> Evaluation:
    system, copy = (scores_from(rows.sum(axis=0), alpha) for rows in (own, copied))
    result = Evaluation(system=system, copy_baseline=copy, sentences=len(own), signature=signature)
    if intervals or rival is not None:
        draws = resampled(own, alpha)
        result.intervals = draws.intervals()
        result.signature += f"|bootstrap:{RESAMPLES}"
        if rival is not None:
            theirs = resampled(rival, alpha)
            result.against, result.p_values = theirs.whole, draws.p_values(theirs)
    return result
