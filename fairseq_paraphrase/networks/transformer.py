"""The parts of fairseq's Transformer with normalisation first, under its names for the weights."""

import math
from functools import cache, partial

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.dropout import dropout
from fairseq_paraphrase.networks.weights import Weights

KeysAndValues = tuple[Tensor, Tensor]  # B x heads x S x D each


@cache
def sinusoids(positions: int, width: int) -> Tensor:
    half = width // 2
    rates = (torch.arange(half) * -(math.log(10_000) / max(1, half - 1))).exp()
    angles = torch.arange(positions)[:, None] * rates
    return F.pad(torch.cat([angles.sin(), angles.cos()], dim=1), (0, width % 2))


class Norm:
    def __init__(self, weights: Weights, name: str) -> None:
        width = weights.size("embed_dim")
        self.weight = weights.take(f"{name}.weight", width, start=nn.init.ones_)
        self.bias = weights.take(f"{name}.bias", width)

    def __call__(self, states: Tensor) -> Tensor:
        return F.layer_norm(states, self.weight.shape, self.weight, self.bias)


class Attention:
    def __init__(self, weights: Weights, name: str) -> None:
        width, self.heads = weights.size("embed_dim"), weights.size("attention_heads")
        if width % self.heads:
            raise InputError(f"its settings describe no model (attention_heads is {self.heads})")
        start = partial(nn.init.xavier_uniform_, gain=math.sqrt(0.5))
        self.key, self.value, self.query = (
            weights.dense(f"{name}.{part}_proj", width, width, start) for part in "kvq"
        )
        self.out = weights.dense(
            f"{name}.out_proj", width, width, nn.init.xavier_uniform_, spread=0
        )
        self.norm = Norm(weights, f"{name}_layer_norm")

    def split(self, states: Tensor) -> Tensor:
        return states.unflatten(2, (self.heads, -1)).transpose(1, 2)

    def remember(self, states: Tensor) -> KeysAndValues:
        return self.split(self.key(states)), self.split(self.value(states))

    def __call__(
        self, normed: Tensor, memory: KeysAndValues, seen: Tensor | None, causal: bool = False
    ) -> Tensor:
        """B x T x C. ``seen`` is False at the memory's padding."""
        queries = self.split(self.query(normed))
        mixed = F.scaled_dot_product_attention(queries, *memory, seen, is_causal=causal)
        return self.out(mixed.transpose(1, 2).flatten(2))


class Layer:
    """An encoder's layer, or with ``cross`` a decoder's."""

    def __init__(self, weights: Weights, cross: bool, drop_rate: float) -> None:
        width, inner = weights.size("embed_dim"), weights.size("ffn_dim")
        self.own = Attention(weights, "self_attn")
        if cross:
            self.cross = Attention(weights, "encoder_attn")
        self.up, self.down = weights.dense("fc1", width, inner), weights.dense("fc2", inner, width)
        self.norm, self.drop = Norm(weights, "final_layer_norm"), partial(dropout, rate=drop_rate)

    def attend_within(self, states: Tensor, seen: Tensor | None, causal: bool = False) -> Tensor:
        normed = self.own.norm(states)
        return states + self.drop(self.own(normed, self.own.remember(normed), seen, causal))

    def attend_to_past(
        self, states: Tensor, past: KeysAndValues | None
    ) -> tuple[Tensor, KeysAndValues]:
        """The same for one more place of several outputs (B x k x C), and the next step's past."""
        normed = self.own.norm(states).flatten(0, 1)[:, None]
        keys, values = self.own.remember(normed)
        if past is not None:
            keys, values = torch.cat([past[0], keys], dim=2), torch.cat([past[1], values], dim=2)
        change = self.own(normed, (keys, values), None).view_as(states)
        return states + self.drop(change), (keys, values)

    def attend_across(self, states: Tensor, memory: KeysAndValues, seen: Tensor) -> Tensor:
        return states + self.drop(self.cross(self.cross.norm(states), memory, seen))

    def feed_forward(self, states: Tensor) -> Tensor:
        return states + self.drop(self.down(self.up(self.norm(states)).relu_()))
