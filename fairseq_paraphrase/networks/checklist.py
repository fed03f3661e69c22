"""Letting a decoder see which source tokens it has yet to write, and point at them."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.networks.weights import Dense, Weights, like_linear
from fairseq_paraphrase.tokenizers.vocabulary import PAD

POINTER_GAIN = 5.0  # at the start; a pointed-at token's logit rises by this times its squared norm
FIRST_LEANING = 2.0


def occurrences(source: Tensor) -> Tensor:
    """B x S: how often each token has come so far, itself included; 0 at padding."""
    return (source[:, :, None] == source[:, None, :]).tril().sum(dim=2) * source.ne(PAD)


def unwritten(source: Tensor, written: Tensor) -> Tensor:
    """B x T x S: whether source token s is still owed after written[:, : t + 1].

    A token that the source has twice is ticked off from the left.
    """
    uses = (written[:, :, None] == source[:, None, :]).cumsum(dim=1)
    return uses < occurrences(source)[:, None, :]


def tick_off(missing: Tensor, source: Tensor, tokens: Tensor) -> tuple[Tensor, Tensor]:
    """``unwritten`` a step at a time, for the next tokens of k outputs a sentence (B x k).

    ``missing`` (B*k x S) starts as the ``occurrences``. Gives its new value, and what is owed.
    """
    written = tokens[:, :, None] == source[:, None]
    missing = missing - written.flatten(0, 1).long()
    return missing, missing.view_as(written) > 0


def following(source: Tensor, written: Tensor) -> Tensor:
    """B x T x S: whether source token s comes directly after one that equals written[:, t]."""
    return written[:, :, None] == F.pad(source[:, None, :-1], (1, 0), value=-1)


class Checklist:
    def __init__(self, weights: Weights) -> None:
        width = weights.size("embed_dim")
        self.gain = weights.take("gain", 1, start=lambda it: it.fill_(math.log(POINTER_GAIN)))
        self.finished = weights.take("finished", width)
        self.summary = Dense(weights.take("summary.weight", width, width, start=like_linear))
        self.query = weights.dense("query", width, width)
        self.leaning = Dense(  # to the first owed token, to the next one, and to none
            weights.take("leaning.weight", 3, width, start=like_linear),
            weights.take("leaning.bias", 3, start=lambda it: it.fill_(FIRST_LEANING)),
        )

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
