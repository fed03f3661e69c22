"""Sentences of token ids as batches of like length."""

from collections.abc import Iterator, Sequence

import torch
from torch import Tensor

from fairseq_paraphrase.data.vocabulary import EOS, PAD, Tokens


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
