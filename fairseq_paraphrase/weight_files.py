"""The weights of a transformers model as data: safetensors or a pickle, whole or in shards."""

import json
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING
from zipfile import is_zipfile

from safetensors import SafetensorError, safe_open

from fairseq_paraphrase.errors import MISREADINGS, InputError

if TYPE_CHECKING:
    from torch import Tensor

INDEX = ".index.json"  # ends the name of the file that lists the shards


def shards_of(index: Path) -> dict[str, Path]:
    """By the names of their tensors."""
    try:
        names = json.loads(index.read_text(encoding="utf-8-sig"))["weight_map"]
        return {tensor: index.with_name(shard) for tensor, shard in names.items()}
    except MISREADINGS as error:
        raise InputError(f"{index}: not an index of shards beside it ({error!r})") from None


def files_of(weights: Path) -> list[Path]:
    return sorted(set(shards_of(weights).values())) if weights.name.endswith(INDEX) else [weights]


def read_tensor(path: Path, *names: str) -> "Tensor":
    """The first of these names that the weights have.

    A safetensors file is opened for each tensor, so that memory is freed as soon as the tensor is.
    """
    if path.name.endswith(INDEX):
        shards = shards_of(path)
        found = [read_tensor(shards[it], it) for it in names if it in shards]
    elif path.suffix == ".bin":
        tensors = unpickled(path, path.stat().st_mtime_ns)
        found = [tensors[it] for it in names if it in tensors]
    else:
        try:
            with safe_open(path, framework="pt") as file:
                stored = set(file.keys())
                found = [file.get_tensor(it) for it in names if it in stored]
        except SafetensorError as error:
            raise InputError(f"{path}: cannot read the weights ({error})") from None
    if not found:
        raise InputError(f"{path}: holds no {names[0]}")
    return found[0]


@lru_cache(maxsize=1)
def unpickled(path: Path, modified: int) -> dict[str, "Tensor"]:
    """torch's restricted unpickler builds tensors and plain containers, and calls nothing else."""
    import torch

    try:
        stored = torch.load(path, "cpu", weights_only=True, mmap=is_zipfile(path))
        return {name: it for name, it in stored.items() if isinstance(it, torch.Tensor)}
    except Exception:  # a damaged pickle can raise anything
        cause = "they are damaged, or hold more than tensors"
        raise InputError(f"{path}: cannot read the weights ({cause})") from None
