"""The Transformer layers of BART (normalisation last) and T5 (normalisation first, no biases)."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.networks.pretrained.activations import ACTIVATE
from fairseq_paraphrase.networks.pretrained.families import Shape
from fairseq_paraphrase.networks.pretrained.int8 import Int8Linear, all_of

KeysAndValues = tuple[Tensor, Tensor]  # B x heads x S x D each
Remember = Callable[[KeysAndValues], KeysAndValues]  # adds those of earlier steps


def norm_for(shape: Shape) -> nn.Module:
    return (nn.RMSNorm if shape.family == "t5" else nn.LayerNorm)(shape.width, shape.epsilon)


def distance_buckets(distances: Tensor, buckets: int, farthest: int, both_ways: bool) -> Tensor:
    """T5's relative positions: a bucket for each small distance, and then ever wider ones."""
    buckets //= 1 + both_ways
    side = buckets * (distances > 0) * both_ways
    size, exact = distances.abs() if both_ways else (-distances).clamp(min=0), buckets // 2
    growth = (size.clamp(min=1) / exact).log() / math.log(farthest / exact)
    far = (exact + (growth * (buckets - exact)).long()).clamp(max=buckets - 1)
    return side + size.where(size < exact, far)


class Busy(NamedTuple):
    """The rows of a step that are not idle. Only attention to the source sees the others."""

    rows: Tensor | None = None  # None: all of them
    total: int = 0

    def only(self, states: Tensor) -> Tensor:
        return states if self.rows is None else states[self.rows]

    def numbers(self, rows: Tensor) -> Tensor:
        """Where these rows stand among the busy ones. An idle one gets 0."""
        if self.rows is None:
            return rows
        return self.among_all(torch.arange(len(self.rows)))[rows]

    def among_all(self, states: Tensor) -> Tensor:
        if self.rows is None:
            return states
        return states.new_zeros(self.total, *states.shape[1:]).index_copy_(0, self.rows, states)


ALL = Busy()


class Attention(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        inner, bias = shape.heads * shape.head_width, shape.family == "bart"
        self.query, self.key, self.value = (nn.Linear(shape.width, inner, bias) for _ in range(3))
        self.out = nn.Linear(inner, shape.width, bias)
        self.heads, self.scale = shape.heads, None if shape.family == "bart" else 1.0

    def split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def project(self, states: Tensor) -> KeysAndValues:
        """Of padded text."""
        keys, values = map(self.split, all_of(states, self.key, self.value))
        return self.precise(keys), self.precise(values)

    def precise(self, padded: Tensor) -> Tensor:
        """Padding changes the last bits of a sum, which rounding to 8 bits would magnify.

        So an 8-bit network attends to padded text in float64, and no batch changes an output.
        """
        return padded.double() if isinstance(self.key, Int8Linear) else padded

    def within(self, states: Tensor, bias: Tensor, remember: Remember | None) -> Tensor:
        """An encoder's states are padded, and have no past to ``remember``."""
        queries, *new = all_of(states, self.query, self.key, self.value)
        keys, values = map(self.split, new if remember else map(self.precise, new))
        memory = remember((keys, values)) if remember else (keys, values)
        return self.out(self.mix(queries, memory, bias))

    def across(self, states: Tensor, memory: KeysAndValues, bias: Tensor, busy: Busy) -> Tensor:
        return self.out(busy.only(self.mix(busy.among_all(self.query(states)), memory, bias)))

    def mix(self, queries: Tensor, memory: KeysAndValues, bias: Tensor) -> Tensor:
        """Consecutive rows of ``queries`` may share a row of the memory, as a beam's outputs do."""
        keys, values = memory
        shared = self.split(queries.view(len(keys), -1, queries.size(2))).to(keys.dtype)
        mixed = F.scaled_dot_product_attention(
            shared, keys, values, bias.to(keys.dtype), scale=self.scale
        )
        return mixed.transpose(1, 2).reshape(queries.shape).to(queries.dtype)


class FeedForward(nn.Module):
    def __init__(self, shape: Shape) -> None:
        super().__init__()
        bias = shape.family == "bart"
        self.widen = nn.Linear(shape.width, shape.ffn_width, bias)
        self.gate = nn.Linear(shape.width, shape.ffn_width, bias) if shape.gated else None
        self.narrow = nn.Linear(shape.ffn_width, shape.width, bias)
        self.activate = ACTIVATE[shape.activation]

    def forward(self, states: Tensor) -> Tensor:
        inner = self.activate(self.widen(states))
        return self.narrow(inner if self.gate is None else inner * self.gate(states))


class Layer(nn.Module):
    """An encoder's layer, or with ``cross`` a decoder's."""

    def __init__(self, shape: Shape, cross: bool, dropout: float) -> None:
        super().__init__()
        self.own, self.own_norm = Attention(shape), norm_for(shape)
        if cross:
            self.cross, self.cross_norm = Attention(shape), norm_for(shape)
        self.ffn, self.ffn_norm = FeedForward(shape), norm_for(shape)
        self.norm_first, self.dropout = shape.family == "t5", dropout

    def residual(self, states: Tensor, norm: nn.Module, block: Callable[..., Tensor]) -> Tensor:
        change = block(norm(states) if self.norm_first else states)
        states = states + (F.dropout(change, self.dropout) if self.training else change)
        return states if self.norm_first else norm(states)

    def forward(
        self,
        states: Tensor,
        bias: Tensor,
        source: tuple[KeysAndValues, Tensor] | None = None,  # with the bias that hides its padding
        remember: Remember | None = None,
        busy: Busy = ALL,
    ) -> Tensor:
        within = partial(self.own.within, bias=bias, remember=remember)
        states = self.residual(states, self.own_norm, within)
        if source:
            across = partial(self.cross.across, memory=source[0], bias=source[1], busy=busy)
            states = self.residual(states, self.cross_norm, across)
        return self.residual(states, self.ffn_norm, self.ffn)


def hiding(hidden: Tensor) -> Tensor:
    """An attention bias that is minus infinity where ``hidden``."""
    return torch.where(hidden, -math.inf, 0.0)


def embedding(rows: int, width: int) -> nn.Embedding:
    """Without random values: drawing them on the meta device imports torch's compiler."""
    return nn.Embedding(rows, width, _weight=torch.empty(rows, width))
