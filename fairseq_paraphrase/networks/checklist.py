"""Letting a decoder see which source tokens it has yet to write, and point at them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor, nn

POINTER_GAIN = 5.0  # at the start; a pointed-at token's logit rises by this times its squared norm


def occurrences(source: Tensor) -> Tensor:
    """B x S: how often each token has come so far, itself included."""
    return (source[:, :, None] == source[:, None, :]).tril().sum(dim=2)


def unwritten(source: Tensor, written: Tensor) -> Tensor:
    """B x T x S: whether source token s is still owed after written[:, : t + 1].

    A token that the source has twice is ticked off from the left.
    """
    uses = (written[:, :, None] == source[:, None, :]).cumsum(dim=1)
    return uses < occurrences(source)[:, None, :]


def following(source: Tensor, written: Tensor) -> Tensor:
    """B x T x S: whether source token s comes directly after one that equals written[:, t]."""
    return written[:, :, None] == F.pad(source[:, None, :-1], (1, 0), value=-1)


class Checklist(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.summary = nn.Linear(width, width, bias=False)
        self.query = nn.Linear(width, width)
        self.leaning = nn.Linear(width, 3)  # to the first owed token, to the next one, to none
        self.leaning.bias.data = torch.tensor([2.0, 2.0, 2.0])
        self.gain = nn.Parameter(torch.tensor([math.log(POINTER_GAIN)]))
        self.finished = nn.Parameter(torch.zeros(width))

    def summarize(self, owed: Tensor, latents: Tensor) -> Tensor:
        """What is left to say, for the decoder's input: B x T x C."""
        weights = owed.to(latents.dtype)
        left = weights.sum(dim=2, keepdim=True)
        return self.summary(weights @ latents / (left + 1).sqrt()) + left.eq(0) * self.finished

    def point(
        self, states: Tensor, owed: Tensor, follows: Tensor, latents: Tensor, embedded: Tensor
    ) -> Tensor:
        """The embedding of an owed token, or nothing, to add to the decoder's output."""
        scores = self.query(states) @ latents.transpose(1, 2) / math.sqrt(states.size(2))
        to_first, to_next, to_none = self.leaning(states).split(1, dim=2)
        scores = scores + to_first * owed.cumsum(dim=2).eq(1) + to_next * follows
        scores = torch.cat([scores.masked_fill(~owed, -math.inf), to_none], dim=2)
        return self.gain.exp() * scores.softmax(dim=2)[:, :, :-1] @ embedded
