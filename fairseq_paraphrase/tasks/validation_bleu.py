"""BLEU, BLEU against the source and iBLEU in fairseq's validation logs."""

from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics

from fairseq_paraphrase.evaluation.bleu import STATISTICS, bleu_from, bleu_statistics, ibleu

# One scalar per count, so that ranks can add them up. The underscore hides them from the log.
REFERENCE_KEYS = [f"_reference_bleu_{index}" for index in range(STATISTICS)]
SOURCE_KEYS = [f"_source_bleu_{index}" for index in range(STATISTICS)]


def batch_sums(
    sources: Sequence[str], references: Sequence[str], hypotheses: Sequence[str]
) -> dict[str, int]:
    counts = bleu_statistics(hypotheses, [references]) + bleu_statistics(hypotheses, [sources])
    return dict(zip(REFERENCE_KEYS + SOURCE_KEYS, counts, strict=True))


def report(logs: Sequence[dict[str, Any]]) -> None:
    for key in REFERENCE_KEYS + SOURCE_KEYS:
        metrics.log_scalar(key, int(sum(log[key] for log in logs)))

    def bleu(meters: Any, keys: Sequence[str]) -> float:
        return bleu_from([meters[key].sum for key in keys])

    metrics.log_derived("bleu", lambda meters: round(bleu(meters, REFERENCE_KEYS), 2))
    metrics.log_derived("source_bleu", lambda meters: round(bleu(meters, SOURCE_KEYS), 2))
    metrics.log_derived(
        "ibleu",
        lambda meters: round(ibleu(bleu(meters, REFERENCE_KEYS), bleu(meters, SOURCE_KEYS)), 2),
    )
