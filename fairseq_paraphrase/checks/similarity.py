"""How alike two sentences are in meaning, by the cosine of their sentence embeddings."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.quiet import quietly

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WINDOW = 8192  # pairs whose vectors are held at once

Similarity = Callable[[Sequence[str], Sequence[str]], list[float]]


class Meaning:
    def __init__(self, model: str = DEFAULT_MODEL, device: str | None = None) -> None:
        self.name, self.recent = model, dict[str, np.ndarray]()
        with quietly():
            from sentence_transformers import SentenceTransformer  # slow to import
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            try:
                self.encoder: Any = SentenceTransformer(model, device=device)
            except Exception as error:  # the hub client and the loaders share no base class
                reason = str(error).strip().partition("\n")[0]
                raise InputError(f"{model}: no sentence-embedding model ({reason})") from None

    def vectors(self, texts: Iterable[str]) -> np.ndarray:
        """A row of length 1 for each text. The latest are remembered, as a source recurs often."""
        texts = list(texts)
        if len(self.recent) > WINDOW:
            self.recent.clear()
        new = [text for text in dict.fromkeys(texts) if text not in self.recent]
        valid = [text.encode(errors="replace").decode() for text in new]
        options = {"batch_size": 32, "normalize_embeddings": True, "show_progress_bar": False}
        self.recent.update(zip(new, self.encoder.encode(valid, **options), strict=True))
        return np.array([self.recent[text] for text in texts])

    def __call__(self, firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
        """From -1 to 1 for each pair."""
        cosines = []
        for start in range(0, len(firsts), WINDOW):
            left, right = (self.vectors(side[start : start + WINDOW]) for side in (firsts, seconds))
            cosines += (left * right).sum(axis=1).tolist()
        return cosines
