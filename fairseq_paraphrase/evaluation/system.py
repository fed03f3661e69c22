"""What the evaluations of Roy and Grangier ask of a paraphraser."""

from collections.abc import Sequence
from typing import Protocol

import numpy as np


class System(Protocol):
    has_fixed_latent: bool  # Its encoder gives every sentence the same number of vectors.

    def log_probabilities(self, pairs: Sequence[tuple[str, str]]) -> Sequence[tuple[float, int]]:
        """log P(y|x), and the number of tokens in y."""

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """One vector for each text, where the latent is of a fixed size."""

    def sample(self, texts: Sequence[str], temperature: float, seed: int) -> list[str]:
        """One output for each text. Temperature 0 is greedy."""
