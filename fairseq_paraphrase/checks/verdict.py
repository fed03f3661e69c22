"""What a check says of a pair."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Verdict(NamedTuple):
    meaning: float  # from 0 to 1: each sentence follows from the other
    grammar: float | None  # from 0 to 1: the second is as grammatical as the first; English only
    accepted: bool
    drift: float = 0.0  # from the class of its row, where it has one


Pair = tuple[str, str]
# From (input, candidate) pairs, and the language that the caller has named.
Check = Callable[[Sequence[Pair], str], list[Verdict]]
