"""Filling up the small classes to the size of the largest."""

from collections import Counter
from collections.abc import Iterable, Iterator

MOST_EACH = 8  # paraphrases of one row, where the user sets no limit

Label = str | None


def usual_n(balanced: bool, beam: int | None) -> int:
    return min(MOST_EACH, beam or MOST_EACH) if balanced else 1


def missing_rows(sizes: Counter[Label]) -> Counter[Label]:
    """Rows without a label are no class."""
    largest = max((size for label, size in sizes.items() if label), default=0)
    return Counter({label: largest - size for label, size in sizes.items() if label})


def shares(
    labels: Iterable[Label], sizes: Counter[Label], missing: Counter[Label]
) -> Iterator[int]:
    """What to ask of each row: an even share of twice what its class lacks, as some give none."""
    met: Counter[Label] = Counter()
    for label in labels:
        total = missing[label] and 2 * missing[label] + 2
        met[label] += 1
        yield met[label] * total // sizes[label] - (met[label] - 1) * total // sizes[label]


def quotas(
    found: Counter[tuple[Label, int]], missing: Counter[Label]
) -> Counter[tuple[Label, int]]:
    """How many paraphrases of each class and rank to keep: all first ones before any second."""
    kept: Counter[tuple[Label, int]] = Counter()
    left = missing.copy()
    for label, rank in sorted(found, key=lambda it: it[1]):
        kept[label, rank] = min(found[label, rank], left[label])
        left[label] -= kept[label, rank]
    return kept
