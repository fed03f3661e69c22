"""Taking a network's tensors by name, each checked against the shape that its settings imply."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.errors import InputError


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

    def stored(self, name: str, *shape: int) -> Tensor:
        name = self.prefix + name
        if name not in self.tensors or self.tensors[name].shape != shape:
            raise InputError(f"the weights do not fit the settings and dictionary ({name})")
        return self.tensors[name]

    def take(self, name: str, *shape: int) -> Tensor:
        return self.stored(name, *shape).to(self.device, self.dtype)

    def normed(self, name: str, *shape: int, dim: int) -> Tensor:
        """A weight that is stored as a direction, and a length for each index along ``dim``."""
        if self.prefix + name in self.tensors:  # fairseq folds the two before it generates
            return self.take(name, *shape)
        lengths = [size if axis == dim else 1 for axis, size in enumerate(shape)]
        parts = self.stored(f"{name}_v", *shape), self.stored(f"{name}_g", *lengths)
        direction, length = (part.float() for part in parts)
        weight = torch._weight_norm(direction, length, dim)
        return weight.to(self.device, self.dtype or parts[0].dtype)

    def dense(self, name: str, inputs: int, outputs: int) -> Dense:
        weight = self.take(f"{name}.weight", outputs, inputs)
        return Dense(weight, self.take(f"{name}.bias", outputs))

    def normed_dense(self, name: str, inputs: int, outputs: int) -> Dense:
        weight = self.normed(f"{name}.weight", outputs, inputs, dim=0)
        return Dense(weight, self.take(f"{name}.bias", outputs))
