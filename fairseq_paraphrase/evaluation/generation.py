"""Generation at a fixed overlap with the input, after Roy and Grangier (section 4)."""

from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.evaluation.system import System

TOLERANCE = 0.3  # BLEU
MOST_TRIALS = 10


class Trial(NamedTuple):
    temperature: float
    source_bleu: float
    outputs: list[str]


def pairs_of_like_length(groups: Sequence[Sequence[str]], ratio: float) -> list[tuple[str, str]]:
    """Each two translations of a sentence whose lengths in words differ by less than ``ratio``."""

    def alike(pair: tuple[str, str]) -> bool:
        shorter, longer = sorted(len(text.split()) for text in pair)
        return longer / shorter < ratio

    return [pair for group in groups for pair in combinations(group, 2) if alike(pair)]


def calibrate(system: System, sources: Sequence[str], target: float, seed: int) -> Trial:
    """The trial closest to the target overlap. The search never sees a reference."""

    def attempt(temperature: float) -> Trial:
        outputs = system.sample(sources, temperature, seed)
        return Trial(temperature, bleu_from(bleu_statistics(outputs, [sources])), outputs)

    best = cold = attempt(0.0)
    hot = None  # the coldest trial that fell below the target
    for _ in range(MOST_TRIALS):
        if abs(best.source_bleu - target) <= TOLERANCE or cold.source_bleu < target:
            break
        if hot is None:
            trial = attempt(cold.temperature + 1)
        else:
            share = (cold.source_bleu - target) / (cold.source_bleu - hot.source_bleu)
            step = min(max(share, 0.15), 0.85) * (hot.temperature - cold.temperature)
            trial = attempt(round(cold.temperature + step, 3))
        cold, hot = (trial, hot) if trial.source_bleu > target else (cold, trial)
        best = min(best, trial, key=lambda one: abs(one.source_bleu - target))
    return best
