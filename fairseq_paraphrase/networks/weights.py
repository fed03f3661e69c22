"""A network asks for each of its tensors by name and shape, and says how a new one starts.

So one class serves a stored model, whose tensors are checked against its settings, and a model in
training, which gets its parameters from the same requests. They are registered in the order of
these requests. A checkpoint's optimizer state is in that order too, so it must not change.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.tokenizers.vocabulary import PAD

Start = Callable[[Tensor], object]  # fills a new tensor, like the functions of torch.nn.init
zeros: Start = nn.init.zeros_
like_linear: Start = partial(nn.init.kaiming_uniform_, a=math.sqrt(5))  # as in nn.Linear


def he_uniform(weight: Tensor, dim: int = 0) -> Tensor:
    """U(-b, b) with b = sqrt(6 / fan-in), for a layer whose outputs lie along ``dim``."""
    bound = math.sqrt(6 * weight.size(dim) / weight.numel())
    return weight.uniform_(-bound, bound)


class Dense(NamedTuple):
    weight: Tensor  # outputs x inputs
    bias: Tensor | None = None

    def __call__(self, inputs: Tensor) -> Tensor:
        return F.linear(inputs, self.weight, self.bias)


@dataclass(frozen=True)
class Weights:
    tensors: Mapping[str, Tensor]
    settings: Mapping[str, Any]
    prefix: str = ""
    device: torch.device | None = None  # None leaves tensors as they are
    dtype: torch.dtype | None = None
    owner: nn.Module | None = None  # if given, each tensor is made as a new parameter of it

    def under(self, name: str) -> "Weights":
        return replace(self, prefix=f"{self.prefix}{name}.")

    def setting(self, name: str, *kinds: type) -> Any:
        value = self.settings.get(name)
        if not isinstance(value, kinds):
            raise InputError(f"its settings describe no model ({name} is {value!r:.40})")
        return value

    def size(self, name: str, least: int = 1) -> int:
        if (value := self.setting(name, int)) < least:
            raise InputError(f"its settings describe no model ({name} is {value})")
        return int(value)

    def stored(self, name: str, *shape: int, start: Start = zeros) -> Tensor:
        name = self.prefix + name
        if self.owner is not None:
            start(parameter := new_parameter(self.owner, name, shape))
            return parameter
        if name not in self.tensors or self.tensors[name].shape != shape:
            raise InputError(f"the weights do not fit the settings and dictionary ({name})")
        return self.tensors[name]

    def take(self, name: str, *shape: int, start: Start = zeros) -> Tensor:
        return self.stored(name, *shape, start=start).to(self.device, self.dtype)

    def embeddings(self, name: str, rows: int, width: int, std: float) -> Tensor:
        def start(table: Tensor) -> None:
            table.normal_(std=std)[PAD] = 0

        return self.take(f"{name}.weight", rows, width, start=start)

    def dense(
        self, name: str, inputs: int, outputs: int, start: Start = like_linear, spread: float = 1
    ) -> Dense:
        """A new bias has ``spread`` times the range that it has in ``nn.Linear``."""
        bound = spread / math.sqrt(inputs)
        weight = self.take(f"{name}.weight", outputs, inputs, start=start)
        bias = self.take(f"{name}.bias", outputs, start=lambda it: it.uniform_(-bound, bound))
        return Dense(weight, bias)

    def normed(self, name: str, *shape: int, dim: int = 0) -> tuple[Tensor, Tensor]:
        """A layer's weight, which is stored as a direction and a length per output, and bias."""

        def start(direction: Tensor) -> None:
            length.copy_(torch.norm_except_dim(he_uniform(direction, dim), 2, dim))

        bias = self.take(f"{name}.bias", shape[dim])
        lengths = [size if axis == dim else 1 for axis, size in enumerate(shape)]
        length = self.stored(f"{name}.weight_g", *lengths)
        direction = self.stored(f"{name}.weight_v", *shape, start=start)
        weight = torch._weight_norm(direction.float(), length.float(), dim)
        return weight.to(self.device, self.dtype or direction.dtype), bias

    def normed_dense(self, name: str, inputs: int, outputs: int) -> Dense:
        return Dense(*self.normed(name, outputs, inputs))


def new_parameter(module: nn.Module, name: str, shape: tuple[int, ...]) -> Tensor:
    """Empty modules stand for the parts of a dotted name, so that checkpoints have that name."""
    *path, last = name.split(".")
    for part in path:
        if not hasattr(module, part):
            module.add_module(part, nn.Module())
        module = module.get_submodule(part)
    module.register_parameter(last, parameter := nn.Parameter(torch.empty(shape)))
    return parameter
