"""Whether a paraphrase still belongs to the class of the text that it came from."""

from collections import defaultdict
from collections.abc import Iterable
from typing import NamedTuple

MOST_EXAMPLES = 32  # of a class; more would hardly move its centroid
MOST_CLASSES = 1000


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
