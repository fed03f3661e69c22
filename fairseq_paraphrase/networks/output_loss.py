"""The cross-entropy of an output layer over a large vocabulary, exact or sampled."""

import math
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor

BLOCK_CELLS = 2**22  # logits that are made at once, and stay in the cache for their softmax


def token_nll(
    features: Tensor, output: Any, target: Tensor, source: Tensor, pad: int, samples: int
) -> Tensor:
    """-log P of each target token (B x T, 0 at padding), with no logits made for padding.

    With ``samples`` above 0, the targets compete only with the source's tokens, that many of the
    commonest, and that many random ones.
    """
    real, weight = target.ne(pad), output.weight
    bias = weight.new_zeros(len(weight)) if output.bias is None else output.bias
    if 0 < 2 * samples < len(weight):
        # fairseq's dictionaries list the commonest tokens first.
        certain = torch.cat([torch.arange(samples, device=source.device), source.flatten()])
        nll = sampled_nll(features[real], weight, bias, target[real], certain, samples)
    else:
        nll = exact_nll(features[real], weight, bias, target[real])
    return nll.new_zeros(target.shape).masked_scatter(real, nll)


def exact_nll(features: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
    if features.is_cpu and weight.dtype == torch.float32:
        return FusedLoss.apply(features, weight.to(features.dtype), bias, target)
    return F.cross_entropy(F.linear(features, weight, bias).float(), target, reduction="none")


class FusedLoss(torch.autograd.Function):
    """A dense layer and its cross-entropy in one N x V buffer, where torch fills four."""

    @staticmethod
    def forward(ctx: Any, features: Tensor, weight: Tensor, bias: Tensor, target: Tensor) -> Tensor:
        ctx.rows = max(1, BLOCK_CELLS // len(weight))
        losses, errors = [], []
        for part, wanted in zip(features.split(ctx.rows), target.split(ctx.rows), strict=True):
            block, wanted = torch.addmm(bias, part, weight.T).float(), wanted[:, None]
            behind = block.amax(dim=1, keepdim=True) - block.gather(1, wanted)
            torch.softmax(block, 1, out=block)
            # By way of the likeliest token, as the target's own probability may round to 0.
            losses.append(behind - block.amax(dim=1, keepdim=True).log())
            if any(ctx.needs_input_grad):
                errors.append(block.scatter_add_(1, wanted, -torch.ones_like(behind)).to(part))
        ctx.save_for_backward(features, weight, *errors)
        return torch.cat(losses).squeeze(1)

    @staticmethod
    def backward(ctx: Any, *gradients: Tensor) -> tuple[Tensor, Tensor | None, Tensor, None]:
        (scales,), (features, weight, *errors) = gradients, ctx.saved_tensors
        to_weight = torch.zeros_like(weight) if ctx.needs_input_grad[1] else None
        to_features, to_bias = [], weight.new_zeros(len(weight))
        scales = scales[:, None].to(features)
        parts = zip(errors, features.split(ctx.rows), scales.split(ctx.rows), strict=True)
        for error, part, scale in parts:
            to_features.append((error @ weight).mul_(scale))
            to_bias[None].addmm_(scale.T, error)
            if to_weight is not None:
                to_weight.addmm_(error.T, part * scale)
        return torch.cat(to_features), to_weight, to_bias, None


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
    columns = torch.searchsorted(kept, target)
    return exact_nll(features, weight.index_select(0, rows), bias[rows] + correction, columns)
