"""Means, agreement and paired t-tests, from the sheets of one or more raters."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import combinations
from statistics import fmean

import numpy as np
from scipy import stats
from tabulate import tabulate

from fairseq_paraphrase.evaluation.rating.key import Key
from fairseq_paraphrase.evaluation.rating.sheet import Answers


@dataclass(frozen=True)
class Comparison:
    first: str
    second: str
    items: int  # on which both were rated
    difference: float | None
    p_value: float | None


@dataclass(frozen=True)
class Summary:
    """Of one question."""

    means: dict[str, float | None]
    items: int
    agreement: float | None
    comparisons: list[Comparison]


def krippendorff_alpha(units: Iterable[Sequence[float]]) -> float | None:
    """For interval data: 1 is full agreement, 0 is chance. Each unit has its raters' values."""
    shared = [np.array(unit, dtype=float) for unit in units if len(unit) > 1]
    if not shared or not (expected := (values := np.concatenate(shared)).var(ddof=1)):
        return None
    return float(1 - sum(len(it) * it.var(ddof=1) for it in shared) / len(values) / expected)


def paired_t_test(differences: Sequence[float]) -> float | None:
    """Two-sided. There is no test without at least two differences that differ."""
    if len(set(np.round(differences, 9))) < 2:
        return None
    return float(stats.ttest_1samp(differences, 0).pvalue)


def summarise(key: Key, sheets: Sequence[Answers], question: str) -> Summary:
    """Each item counts once, with the mean of its raters."""
    given = {
        name: values
        for name in key.options
        if (values := [sheet[name, question] for sheet in sheets if (name, question) in sheet])
    }
    by_system: dict[str, dict[int, float]] = defaultdict(dict)
    for name, values in given.items():
        line, systems = key.options[name]
        scale = 100 / len(systems) if key.kind == "preference" else 1  # a shared win is split
        for system in systems:
            by_system[system][line] = scale * fmean(values)

    def compare(first: str, second: str) -> Comparison:
        own, theirs = by_system[first], by_system[second]
        gaps = [value - theirs[line] for line, value in own.items() if line in theirs]
        mean = fmean(gaps) if gaps else None
        return Comparison(first, second, len(gaps), mean, paired_t_test(gaps))

    return Summary(
        means={it: fmean(by_system[it].values()) if by_system[it] else None for it in key.systems},
        items=len({key.options[name].line for name in given}),
        agreement=krippendorff_alpha(given.values()),
        comparisons=[compare(*pair) for pair in combinations(key.systems, 2)],
    )


def as_text(key: Key, summaries: dict[str, Summary]) -> str:
    results = summaries.values()
    headers = ["", *(summaries if key.kind == "scales" else ["best %"])]
    means = [
        [system, *(shown(it.means[system], ".2f") for it in results)] for system in key.systems
    ]
    means.append(["(items)", *(str(it.items) for it in results)])
    means.append(["(agreement)", *(shown(it.agreement, ".2f") for it in results)])
    tests = [
        [
            f"{row[0].first} - {row[0].second}",
            *(f"{shown(it.difference, '+.2f')} (p {shown(it.p_value, '.3f')})" for it in row),
        ]
        for row in zip(*(it.comparisons for it in results), strict=True)
    ]
    tables = (tabulate(rows, headers, disable_numparse=True) for rows in (means, tests) if rows)
    note = "Agreement is Krippendorff's alpha. p is from a paired t-test over items, uncorrected."
    return "\n\n".join([*tables, note])


def shown(value: float | None, form: str) -> str:
    return "n/a" if value is None else format(value, form)
