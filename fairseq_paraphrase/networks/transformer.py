"""The parts of fairseq's Transformer with normalisation first, for inference."""

import math

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.weights import Weights

KeysAndValues = tuple[Tensor, Tensor]  # B x heads x S x D each


def sinusoids(positions: int, width: int) -> Tensor:
    half = width // 2
    rates = (torch.arange(half) * -(math.log(10_000) / max(1, half - 1))).exp()
    angles = torch.arange(positions)[:, None] * rates
    return F.pad(torch.cat([angles.sin(), angles.cos()], dim=1), (0, width % 2))


class Norm:
    def __init__(self, weights: Weights, name: str) -> None:
        width = weights.size("embed_dim")
        self.weight, self.bias = (weights.take(f"{name}.{it}", width) for it in ("weight", "bias"))

    def __call__(self, states: Tensor) -> Tensor:
        return F.layer_norm(states, self.weight.shape, self.weight, self.bias)


class Attention:
    def __init__(self, weights: Weights, name: str) -> None:
        width, self.heads = weights.size("embed_dim"), weights.size("attention_heads")
        if width % self.heads:
            raise InputError(f"its settings describe no model (attention_heads is {self.heads})")
        self.norm = Norm(weights, f"{name}_layer_norm")
        self.query, self.key, self.value, self.out = (
            weights.dense(f"{name}.{part}_proj", width, width) for part in ("q", "k", "v", "out")
        )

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

    def __init__(self, weights: Weights, cross: bool) -> None:
        width, inner = weights.size("embed_dim"), weights.size("ffn_dim")
        self.own = Attention(weights, "self_attn")
        if cross:
            self.cross = Attention(weights, "encoder_attn")
        self.norm = Norm(weights, "final_layer_norm")
        self.up, self.down = weights.dense("fc1", width, inner), weights.dense("fc2", inner, width)

    def attend_within(self, states: Tensor, seen: Tensor | None, causal: bool = False) -> Tensor:
        normed = self.own.norm(states)
        return states + self.own(normed, self.own.remember(normed), seen, causal)

    def attend_across(self, states: Tensor, memory: KeysAndValues, seen: Tensor) -> Tensor:
        return states + self.cross(self.cross.norm(states), memory, seen)

    def feed_forward(self, states: Tensor) -> Tensor:
        return states + self.down(self.up(self.norm(states)).relu_())
