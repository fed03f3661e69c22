"""Mixing what a decoder generates with what it copies (the pointer sentinel of Merity et al.).

A decoder that copies appends its pointer to its features: the log-probability of copying each of
the S source positions, and then that of generating.
"""

import torch
from torch import Tensor

IMPOSSIBLE = -1e4  # finite, as the gradient of a sum of infinities is NaN


def split_pointer(features: Tensor, width: int | None) -> tuple[Tensor, Tensor | None]:
    """``width`` is what the output layer reads, if there is one."""
    if width is None or features.size(-1) == width:
        return features, None
    return features[..., :width], features[..., width:].float()


def nll_with_copying(nll: Tensor, pointer: Tensor, source: Tensor, target: Tensor) -> Tensor:
    """From each target's -log P of being generated (B x T), that of being written either way."""
    copied = pointer[:, :, :-1].masked_fill(target[:, :, None] != source[:, None], IMPOSSIBLE)
    ways = torch.cat([copied, pointer[:, :, -1:] - nll[:, :, None]], dim=2)
    return -ways.logsumexp(dim=2)


def lprobs_with_copying(logits: Tensor, pointer: Tensor, columns: Tensor) -> Tensor:
    """B x N x columns. ``columns`` (B x S) says which of them belongs to each source position."""
    lprobs = logits.log_softmax(dim=2, dtype=torch.float32) + pointer[:, :, -1:]
    same = (columns[:, :, None] == columns[:, None]).float()
    copied = pointer[:, :, :-1].exp().bmm(same).clamp(min=1e-37).log()
    places = columns[:, None].expand_as(copied)
    return lprobs.scatter(2, places, lprobs.gather(2, places).logaddexp(copied))
