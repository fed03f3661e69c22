"""BLEU, BLEU against the source and iBLEU in fairseq's validation logs."""

from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics

from fairseq_paraphrase.evaluation.bleu import STATISTICS, bleu_from, bleu_statistics, ibleu


def keys_for(name: str) -> list[str]:
    """One scalar per count, so that ranks can add them up. The underscore keeps them unlogged."""
    return [f"_{name}_{index}" for index in range(STATISTICS)]


def sums(name: str, hypotheses: Sequence[str], references: Sequence[str]) -> dict[str, int]:
    return dict(zip(keys_for(name), bleu_statistics(hypotheses, [references]), strict=True))


def bleu_of(meters: Any, name: str) -> float:
    return bleu_from([meters[key].sum for key in keys_for(name)])


def report(name: str, logs: Sequence[dict[str, Any]]) -> None:
    for key in keys_for(name):
        metrics.log_scalar(key, int(sum(log[key] for log in logs)))
    metrics.log_derived(name, lambda meters: round(bleu_of(meters, name), 2))


def ibleu_of(meters: Any) -> float:
    return round(ibleu(bleu_of(meters, "bleu"), bleu_of(meters, "source_bleu")), 2)
