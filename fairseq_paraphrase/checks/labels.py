"""Whether a paraphrase still belongs to the class of the text that it came from."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

import numpy as np

MOST_EXAMPLES = 32  # of a class; more would hardly move its centroid
MOST_CLASSES = 1000
MOST_LOST, MOST_LOST_SHARE = 0.06, 1 / 3  # of a margin; the larger of the two may be lost
WANTED_GAIN = 0.02  # in the cosine with its class; a paraphrase that gains this much has no drift
DIGITS = 3  # a batch changes the last digits of an embedding


class Classes(NamedTuple):
    """A sample of a data set: some texts of each label."""

    labels: tuple[str, ...]
    examples: tuple[tuple[str, ...], ...]

    @classmethod
    def of(cls, rows: Iterable[tuple[str, str]]) -> "Classes | None":
        """From texts with their labels. None where there is one label, or too many for classes."""
        examples: dict[str, list[str]] = defaultdict(list)
        for text, label in rows:
            if text.strip() and label.strip() and len(examples[label]) < MOST_EXAMPLES:
                examples[label].append(text)
            if len(examples) > MOST_CLASSES:
                return None
        if len(examples) < 2:
            return None
        return cls(tuple(examples), tuple(map(tuple, examples.values())))


class Move(NamedTuple):
    source: str
    paraphrase: str
    label: str


class LabelCheck:
    """A text's margin is its cosine with its class's centroid, less that with the nearest other."""

    def __init__(self, classes: Classes, vectors: Callable[[Sequence[str]], np.ndarray]) -> None:
        self.classes, self.vectors = classes, vectors
        self.sums = np.stack([vectors(texts).sum(axis=0) for texts in classes.examples])
        self.centroids = self.sums / np.linalg.norm(self.sums, axis=1, keepdims=True)

    def __call__(self, moves: Sequence[Move]) -> list[float | None]:
        """How far each paraphrase has drifted from its class; None where that is too far."""
        vectors = self.vectors([text for it in moves for text in (it.source, it.paraphrase)])
        return list(map(self.drift, moves, vectors[::2], vectors[1::2]))

    def drift(self, move: Move, source: np.ndarray, paraphrase: np.ndarray) -> float | None:
        own = self.classes.labels.index(move.label)
        before, after = self.margin(source, own), self.margin(paraphrase, own)
        if before - after > max(MOST_LOST, MOST_LOST_SHARE * before) or after < min(0.0, before):
            return None
        # A centroid that holds the source would favour copies, so the ranking goes by the others.
        examples = self.classes.examples[own]
        others = self.sums[own] - source * (len(examples) > 1 and move.source in examples)
        gained = float(others @ (paraphrase - source) / np.linalg.norm(others))
        return max(0.0, WANTED_GAIN - round(gained, DIGITS))

    def margin(self, vector: np.ndarray, own: int) -> float:
        cosines = self.centroids @ vector
        return round(float(cosines[own] - np.delete(cosines, own).max()), DIGITS)


def embedding_model(language: str) -> str:
    """Neither is the model by which ``augment --test`` judges the outcome."""
    name = "all-MiniLM-L12-v2" if language == "en" else "paraphrase-multilingual-MiniLM-L12-v2"
    return f"sentence-transformers/{name}"
