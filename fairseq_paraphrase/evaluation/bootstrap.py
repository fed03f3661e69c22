"""How far corpus scores depend on the choice of test sentences (Koehn, 2004).

scipy's bootstrap would copy all the statistics for each resample, and has no paired test.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

RESAMPLES = 1000
COVERAGE, Z = 95, 1.96  # of every interval, in percent and in standard deviations
SEED = 1  # the same for every system, which is what pairs their resamples

Measures = Callable[[np.ndarray], dict[str, float]]  # from statistics summed over the sentences


class Resampled(NamedTuple):
    whole: dict[str, float]
    draws: dict[str, np.ndarray]

    @classmethod
    def of(cls, rows: np.ndarray, measures: Measures) -> "Resampled":
        """``rows`` has the statistics of one sentence each."""
        random, size = np.random.default_rng(SEED), len(rows)
        counts = (np.bincount(random.choice(size, size), minlength=size) for _ in range(RESAMPLES))
        draws, whole = [measures(times @ rows) for times in counts], measures(rows.sum(axis=0))
        return cls(whole, {key: np.array([draw[key] for draw in draws]) for key in whole})

    def intervals(self) -> dict[str, list[float]]:
        ends = [50 - COVERAGE / 2, 50 + COVERAGE / 2]
        return {key: np.percentile(it, ends).round(4).tolist() for key, it in self.draws.items()}

    def p_values(self, other: "Resampled") -> dict[str, float]:
        """Two-sided: how often a resample's difference strays from the real one by its size."""
        values = {}
        for key, draws in self.draws.items():
            difference = self.whole[key] - other.whole[key]
            strays = np.abs(draws - other.draws[key] - difference) >= abs(difference)
            values[key] = round((1 + int(strays.sum())) / (1 + RESAMPLES), 4)
        return values
