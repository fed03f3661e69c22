"""Random weights for CTranslate2's Transformers, for runs of which only the time counts."""

from typing import Any

import numpy as np


def matrix(outputs: int, inputs: int) -> np.ndarray:
    return np.random.default_rng(1).standard_normal((outputs, inputs), np.float32) / inputs**0.5


def fill_dense(layer: Any, outputs: int, inputs: int) -> None:
    layer.weight, layer.bias = matrix(outputs, inputs), np.zeros(outputs, np.float32)


def fill_stack(stack: Any, width: int, inner: int) -> None:
    """An encoder or a decoder, apart from its embeddings."""

    def norm(part: Any) -> None:
        part.layer_norm.gamma, part.layer_norm.beta = np.ones((2, width), np.float32)

    def attention(part: Any, *multiples: int) -> None:
        norm(part)
        for layer, multiple in zip(part.linear, multiples, strict=True):
            fill_dense(layer, multiple * width, width)

    norm(stack)
    for layer in stack.layer:
        attention(layer.self_attention, 3, 1)
        if hasattr(layer, "attention"):
            attention(layer.attention, 1, 2, 1)
        norm(layer.ffn)
        fill_dense(layer.ffn.linear_0, inner, width)
        fill_dense(layer.ffn.linear_1, width, inner)


def save(spec: Any, folder: str) -> None:
    spec.validate()
    spec.optimize("int8")
    spec.save(folder)
