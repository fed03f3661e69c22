"""Sentences cut to a length, where fairseq would skip them or stop."""

from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset
from torch import Tensor


def truncate(tokens: Tensor, limit: int) -> Tensor:
    """At most ``limit`` tokens, the end mark included."""
    return tokens if len(tokens) <= limit else torch.cat([tokens[: limit - 1], tokens[-1:]])


class TruncatedDataset(BaseWrapperDataset):
    def __init__(self, dataset: Any, limit: int) -> None:
        super().__init__(dataset)
        self.limit = limit

    def __getitem__(self, index: int) -> Tensor:
        return truncate(self.dataset[index], self.limit)

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(np.minimum(self.dataset.sizes, self.limit))
