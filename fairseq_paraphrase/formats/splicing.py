"""Adding lines to a text file while all else stays as it was typed."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import islice


def spliced(typed: Iterator[str], additions: Iterable[tuple[int, Sequence[str]]]) -> Iterator[str]:
    """Each addition follows the line of its number, and gets the file's kind of line end."""
    done, end = 0, "\n"
    for number, new in additions:
        for line in islice(typed, number - done):
            bare = line.rstrip("\r\n")
            yield bare + (end := line[len(bare) :] or end)
        yield from (line + end for line in new)
        done = number
    yield from typed
