"""Dropout that is cheap on a CPU, where drawing a random number per value dominates torch's."""

import torch
import torch.nn.functional as F
from torch import Tensor

LEVELS = 2**16


def dropout(values: Tensor, rate: float) -> Tensor:
    if not rate:
        return values
    if not values.is_cpu:
        return F.dropout(values, rate)
    # Each 64-bit draw serves four values.
    draws = torch.empty(-(-values.numel() // 4), dtype=torch.long).random_(-(2**63), None)
    dropped = min(round(rate * LEVELS), LEVELS - 1)
    kept = draws.view(torch.int16)[: values.numel()].view(values.shape) >= dropped - LEVELS // 2
    return values * kept.to(values.dtype).mul_(LEVELS / (LEVELS - dropped))
