"""One pass of Adam, for the two losses that fairseq's pairs cannot express."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor, nn

WARM_UP, BETWEEN_REPORTS = 30, 50


def optimize(
    network: nn.Module, batches: Sequence[Any], losses: Callable[[Any], Tensor], rate: float
) -> None:
    """``losses`` gives a batch's terms, whose sum is minimised. The rate falls linearly."""
    optimizer = torch.optim.AdamW(
        network.parameters(), rate, (0.9, 0.98), weight_decay=0, fused=True
    )
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / WARM_UP, 1 - step / len(batches))
    )
    recent = []
    for step, batch in enumerate(batches, 1):
        optimizer.zero_grad()
        (terms := losses(batch)).sum().backward()
        nn.utils.clip_grad_norm_(network.parameters(), 1.0)
        optimizer.step()
        schedule.step()
        recent.append(terms.detach())
        if step % BETWEEN_REPORTS == 0 or step == len(batches):
            means = ", ".join(f"{it:.3f}" for it in torch.stack(recent).mean(dim=0))
            print(f"update {step} of {len(batches)}: {means}", flush=True)
            recent.clear()
