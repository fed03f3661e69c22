"""The output layer for a search: over all tokens, or over the commonest and a sentence's own.

What a sentence may write never depends on the other sentences of its batch.
"""

import math
from collections.abc import Callable

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.networks.pointer import lprobs_with_copying, split_pointer
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.tokenizers.vocabulary import PAD

COMMON_TOKENS = 2048
BLOCK = 32  # columns come in whole blocks, for the sake of best_columns


class Shortlist:
    """Logits have a column for each common token, under its id, and then the sentence's others.

    fairseq's dictionaries list the commonest tokens first. ``common=None`` means all of them.
    Each row of ``own`` begins with the source.
    """

    def __init__(
        self,
        output: Dense | None,
        own: Tensor,
        tokens: int,
        common: int | None,
        fast_head: Callable[[Tensor], Tensor] | None = None,  # gives the common tokens' logits
    ) -> None:
        self.fast_head = fast_head
        self.common = common = tokens if output is None else min(common or tokens, tokens)
        self.head = output and Dense(output.weight[:common], bias_of(output)[:common])
        ordered = own.sort(dim=1).values
        rare = (ordered >= common) & (ordered != F.pad(ordered, (1, 0))[:, :-1])
        self.rare = ordered.where(rare, PAD).sort(dim=1, descending=True).values
        self.rare = self.rare[:, : int(rare.sum(dim=1).max())]  # B x N, padded
        self.filler = -(common + self.rare.size(1)) % BLOCK
        self.tail: tuple[Tensor, Tensor] | None = None
        if output is not None and self.rare.size(1):
            bias = bias_of(output)[self.rare].masked_fill(self.rare.eq(PAD), -math.inf)
            self.tail = output.weight[self.rare], bias[:, None]
        self.rare = F.pad(self.rare, (0, self.filler), value=PAD)
        self.own = self.columns(own)

    @classmethod
    def whole(cls, output: Dense | None, source: Tensor, tokens: int) -> "Shortlist":
        """Of all the tokens. The source may have those of another dictionary."""
        return cls(output, source.clamp(max=tokens - 1), tokens, None)

    def logits(self, features: Tensor) -> Tensor:
        """B*k x C to B*k x columns."""
        features, pointer = split_pointer(features, self.head.weight.size(1) if self.head else None)
        logits = self.generated(features)
        if pointer is None:
            return logits
        logits, pointer = (part.unflatten(0, (len(self.own), -1)) for part in (logits, pointer))
        source = self.own[:, : pointer.size(2) - 1]
        return lprobs_with_copying(logits, pointer, source).flatten(0, 1)

    def generated(self, features: Tensor) -> Tensor:
        logits = features.new_empty(len(features), self.common + self.rare.size(1))
        head, tail = logits.split([self.common, self.rare.size(1)], dim=1)
        if self.head is None:
            head.copy_(features)
        elif self.fast_head:
            busy = features.any(dim=1)  # an idle row of a pretrained network has zeros
            head.zero_()[busy] = self.fast_head(features[busy])
        else:
            weight = self.head.weight.to(features.dtype)
            torch.addmm(bias_of(self.head).to(weight.dtype), features, weight.T, out=head)
        tail.fill_(-math.inf)
        if self.tail is not None:
            weight, bias = self.tail
            by_sentence = features.view(len(weight), -1, features.size(1))
            tail[:, : weight.size(1)] = bias.baddbmm(by_sentence, weight.mT).flatten(0, 1)
        return logits

    def tokens(self, columns: Tensor) -> Tensor:
        """The token of each column; both are B x N."""
        if self.rare.size(1) == 0:
            return columns
        rare = self.rare.gather(1, (columns - self.common).clamp_(min=0))
        return columns.where(columns < self.common, rare)

    def columns(self, tokens: Tensor) -> Tensor:
        """The column of each of the sentences' own tokens; both are B x N."""
        places = (self.rare[:, None] > tokens[:, :, None]).sum(dim=2)
        return tokens.where(tokens < self.common, self.common + places)

    def select(self, sentences: Tensor) -> None:
        self.rare, self.own = self.rare[sentences], self.own[sentences]
        if self.tail is not None:
            self.tail = self.tail[0][sentences], self.tail[1][sentences]


def bias_of(layer: Dense) -> Tensor:
    return layer.weight.new_zeros(len(layer.weight)) if layer.bias is None else layer.bias


def best_columns(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """Like ``scores.topk(count)``, and on a CPU several times as fast.

    The best columns lie in the blocks with the best maxima, and finding a maximum is vectorised.
    """
    lanes = scores.size(1) // BLOCK
    if not scores.is_cpu or lanes < 2 * count:
        values, columns = scores.topk(min(count, scores.size(1)))
        return values, columns
    best = scores.view(-1, BLOCK, lanes).amax(dim=1).topk(count).indices
    members = (best[:, :, None] + lanes * torch.arange(BLOCK)).flatten(1)
    values, places = scores.gather(1, members).topk(count)
    return values, members.gather(1, places)
