"""A cheaper estimate of the cross-entropy over a large vocabulary."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor


def sampled_nll(
    features: Tensor,  # N x C
    weight: Tensor,  # V x C
    bias: Tensor,  # V
    target: Tensor,  # N
    certain: Tensor,  # token ids that compete with the targets for sure
    samples: int,
) -> Tensor:
    """Negative log-likelihood per target, normalised over part of the vocabulary.

    The targets and ``certain`` enter the normaliser exactly. The other tokens are represented by
    ``samples`` random ones, weighted so that the estimate of their total is unbiased.
    """
    exact = torch.zeros_like(bias, dtype=torch.bool)
    exact[certain] = True
    exact[target] = True
    (kept,), (others,) = exact.nonzero(as_tuple=True), (~exact).nonzero(as_tuple=True)
    drawn = others[torch.randperm(len(others), device=others.device)[:samples]]
    rows = torch.cat([kept, drawn])

    correction = bias.new_zeros(len(rows))
    if len(drawn):
        correction[len(kept) :] = math.log(len(others) / len(drawn))
    logits = F.linear(features, weight.index_select(0, rows), bias[rows] + correction)
    return F.cross_entropy(logits.float(), torch.searchsorted(kept, target), reduction="none")
