"""Sentences of token ids as batches of like length."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Tokens


def padded(rows: Sequence[Tokens], filler: int = PAD, left: bool = False) -> Tensor:
    width = max(map(len, rows))
    gaps = ((filler,) * (width - len(row)) for row in rows)
    whole = [gap + row if left else row + gap for gap, row in zip(gaps, rows, strict=True)]
    return torch.tensor(whole, dtype=torch.long)


def as_source(sentences: Sequence[Tokens], most_positions: int) -> Tensor:
    """With end marks, padded left, and cut to what a network can read."""
    return padded([(*tokens[: most_positions - 2], EOS) for tokens in sentences], left=True)


def by_length(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    """Indices in batches of like size, the longest first, each ``most`` padded tokens or fewer."""
    order, start = sorted(range(len(sizes)), key=lambda index: -sizes[index]), 0
    while start < len(order):
        count = max(1, most // sizes[order[start]])
        yield order[start : start + count]
        start += count


def within_memory(work: Callable[[list[Any]], Any], batch: list[Any]) -> list[Any]:
    """A batch that overflows a GPU is done in halves."""
    with suppress(torch.OutOfMemoryError):  # leaving the block frees what the attempt held
        return list(work(batch))
    if len(batch) == 1:
        raise InputError("the GPU has too little memory for one sentence; try --device cpu")
    half = len(batch) // 2
    return within_memory(work, batch[:half]) + within_memory(work, batch[half:])
