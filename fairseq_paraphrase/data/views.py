"""Views of a data set of sentences, which copy nothing."""

from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, LanguagePairDataset
from torch import Tensor


def paired(source: Any, target: Any, dictionary: Any, **options: bool) -> LanguagePairDataset:
    sides = (source, source.sizes, dictionary, target, target.sizes, dictionary)
    return LanguagePairDataset(*sides, **options)


def truncate(tokens: Tensor, limit: int) -> Tensor:
    """At most ``limit`` tokens, the end mark included."""
    return tokens if len(tokens) <= limit else torch.cat([tokens[: limit - 1], tokens[-1:]])


class TruncatedDataset(BaseWrapperDataset):
    """Sentences cut to a length, where fairseq would skip them or stop."""

    def __init__(self, dataset: Any, limit: int) -> None:
        super().__init__(dataset)
        self.limit = limit

    def __getitem__(self, index: int) -> Tensor:
        return truncate(self.dataset[index], self.limit)

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(np.minimum(self.dataset.sizes, self.limit))


class Reordered(BaseWrapperDataset):
    """The sentences that ``order`` names, which may leave some out and repeat others."""

    def __init__(self, dataset: Any, order: np.ndarray) -> None:
        super().__init__(dataset)
        self.order = order

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.order[index]]

    def __len__(self) -> int:
        return len(self.order)

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.dataset.sizes[self.order])
