"""Does doubling a training set with paraphrases help a classifier? (Roy and Grangier, Table 2)"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from sklearn.metrics import f1_score

from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.evaluation.bootstrap import Z
from fairseq_paraphrase.evaluation.nb_svm import classify
from fairseq_paraphrase.evaluation.system import System
from fairseq_paraphrase.formats.benchmarks import Example


@dataclass(frozen=True)
class Outcome:
    """In percent. Spreads are standard deviations over the seeds."""

    accuracy: float
    accuracy_spread: float
    f1: float
    f1_spread: float
    gain: float  # in accuracy, over no augmentation
    noise: float  # half the width of the gain's 95% interval
    source_bleu: float | None  # of the added sentences against their originals
    within_noise: bool


def gain_and_noise(right: np.ndarray, baseline: np.ndarray) -> tuple[float, float]:
    """From which test examples each seed got right (seeds x N), and the baseline did (N).

    Both the seeds and the test examples are samples, so their variances add.
    """
    gains = 100 * (right.astype(float) - baseline)
    means = [gains.mean(axis=axis) for axis in (0, 1)]
    variance = sum(mean.var(ddof=1) / len(mean) for mean in means if len(mean) > 1)
    return float(gains.mean()), Z * float(np.sqrt(variance))


def compare(
    system: System,
    train: Sequence[Example],
    test: Sequence[Example],
    seeds: int,
    temperature: float,
) -> dict[str, Outcome]:
    """F1 is that of the later label where there are two, and else the mean over labels."""
    texts, labels = [example.text for example in train], [example.label for example in train]
    unseen, truth = [example.text for example in test], np.array([e.label for e in test])
    classes = sorted(set(labels))
    scored = classes[1:] if len(classes) == 2 else classes
    baseline = classify(texts, labels, unseen)

    def outcome(additions: list[list[str]]) -> Outcome:
        runs = [classify(texts + added, labels * 2, unseen) for added in additions] or [baseline]
        right = np.array(runs) == truth
        f1 = [f1_score(truth, run, labels=scored, average="macro", zero_division=0) for run in runs]
        overlaps = [bleu_from(bleu_statistics(added, [texts])) for added in additions]
        gain, noise = gain_and_noise(right, baseline == truth)
        return Outcome(
            *mean_and_spread(100 * right.mean(axis=1)),
            *mean_and_spread(100 * np.array(f1)),
            gain,
            noise,
            source_bleu=float(np.mean(overlaps)) if overlaps else None,
            within_noise=abs(gain) <= noise,
        )

    samples = [system.sample(texts, temperature, seed) for seed in range(1, seeds + 1)]
    return {"none": outcome([]), "duplicates": outcome([texts]), "paraphrases": outcome(samples)}


def mean_and_spread(values: np.ndarray) -> tuple[float, float]:
    return float(values.mean()), float(values.std(ddof=1)) if len(values) > 1 else 0.0
