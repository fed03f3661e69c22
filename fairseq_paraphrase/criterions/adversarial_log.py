"""What the adversarial losses log: sums per batch, and the figures derived from them."""

import math
from collections.abc import Sequence
from typing import Any

from fairseq.logging import metrics
from torch import Tensor


def discriminator_sums(loss: Tensor, real_logits: Tensor, fake_logits: Tensor) -> dict[str, Any]:
    return {
        "disc_loss": loss.detach().clone(),
        "real_tokens": len(real_logits),
        "fake_tokens": len(fake_logits),
        "real_correct": real_logits.le(0).sum(),
        "fake_correct": fake_logits.gt(0).sum(),
    }


def penalty_sums(penalties: Tensor) -> dict[str, Any]:
    return {"penalty": penalties.sum(), "penalty_square": penalties.square().sum()}


def balanced_accuracy(meters: Any) -> float:
    """The mean over both classes: always giving one answer scores 0.5, whatever the lengths."""
    return round((meters["_real_accuracy"].avg + meters["_fake_accuracy"].avg) / 2, 4)


def penalty_spread(meters: Any) -> float:
    variance = meters["_penalty_square"].avg - meters["penalty_mean"].avg ** 2
    return round(math.sqrt(max(variance, 0)), 4)


def report(logs: Sequence[dict[str, Any]]) -> None:
    """Losses are in bits per token, like fairseq's own."""
    total = {key: float(sum(log[key] for log in logs)) for key in (logs[0] if logs else ())}

    def mean(name: str, key: str, count: float, unit: float = 1) -> None:
        if count:  # zero where every rank had a dummy batch
            metrics.log_scalar(name, total[key] / count / unit, count, round=4)

    if "loss" in total:
        mean("loss", "loss", total["sample_size"], math.log(2))
    if "nll" in total:
        mean("nll_loss", "nll", total["ntokens"], math.log(2))
    if "reward" in total:
        mean("reward", "reward", total["rewarded"])
    if total.get("real_tokens"):
        mean("disc_loss", "disc_loss", total["real_tokens"] + total["fake_tokens"], math.log(2))
        mean("_real_accuracy", "real_correct", total["real_tokens"])
        mean("_fake_accuracy", "fake_correct", total["fake_tokens"])
        metrics.log_derived("disc_accuracy", when_logged("_real_accuracy", balanced_accuracy), 11)
    if total.get("penalty"):
        mean("penalty_mean", "penalty", total["ntokens"])
        mean("_penalty_square", "penalty_square", total["ntokens"])
        metrics.log_derived("penalty_std", when_logged("penalty_mean", penalty_spread), 12)


def when_logged(key: str, derive: Any) -> Any:
    """fairseq also evaluates derived meters just after it has emptied those they read."""
    return lambda meters: derive(meters) if meters[key].count else None
