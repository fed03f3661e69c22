"""The cross-entropy of an output layer over a large vocabulary, exact or sampled."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn


def token_nll(
    features: Tensor, output: nn.Linear, target: Tensor, source: Tensor, pad: int, samples: int
) -> Tensor:
    """-log P of each target token (B x T, 0 at padding), with no logits made for padding.

    With ``samples`` above 0, the targets compete only with the source's tokens, that many of the
    commonest, and that many random ones.
    """
    real = target.ne(pad)
    if 0 < 2 * samples < output.out_features:
        # fairseq's dictionaries list the commonest tokens first.
        certain = torch.cat([torch.arange(samples, device=source.device), source.flatten()])
        bias = features.new_zeros(output.out_features) if output.bias is None else output.bias
        nll = sampled_nll(features[real], output.weight, bias, target[real], certain, samples)
    else:
        nll = F.cross_entropy(output(features[real]).float(), target[real], reduction="none")
    return nll.new_zeros(target.shape).masked_scatter(real, nll)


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
