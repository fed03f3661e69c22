"""How alike two sentences are in meaning, by the cosine of their sentence embeddings."""

from collections.abc import Callable, Iterable, Sequence
from typing import TYPE_CHECKING, Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.quiet import quietly

if TYPE_CHECKING:
    import numpy as np

DEFAULT_MODEL = "sentence-transformers/all-MiniLM-L6-v2"
WINDOW = 8192  # pairs whose vectors are held at once

Similarity = Callable[[Sequence[str], Sequence[str]], list[float]]


class Meaning:
    def __init__(self, model: str = DEFAULT_MODEL, device: str | None = None) -> None:
        self.name = model
        with quietly():
            from sentence_transformers import SentenceTransformer  # slow to import
            from transformers.utils.logging import disable_progress_bar

            disable_progress_bar()
            try:
                self.encoder: Any = SentenceTransformer(model, device=device)
            except Exception as error:  # the hub client and the loaders share no base class
                reason = str(error).strip().partition("\n")[0]
                raise InputError(f"{model}: no sentence-embedding model ({reason})") from None

    def vectors(self, texts: Iterable[str]) -> "np.ndarray":
        """A row of length 1 for each text."""
        valid = [text.encode(errors="replace").decode() for text in texts]
        return self.encoder.encode(
            valid, batch_size=128, normalize_embeddings=True, show_progress_bar=False
        )

    def __call__(self, firsts: Sequence[str], seconds: Sequence[str]) -> list[float]:
        """From -1 to 1 for each pair."""
        cosines = []
        for start in range(0, len(firsts), WINDOW):
            sides = [side[start : start + WINDOW] for side in (firsts, seconds)]
            rows = {text: row for row, text in enumerate(dict.fromkeys([*sides[0], *sides[1]]))}
            vectors = self.vectors(rows)
            left, right = (vectors[[rows[text] for text in side]] for side in sides)
            cosines += (left * right).sum(axis=1).tolist()
        return cosines
