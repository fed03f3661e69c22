"""What a check says of a pair."""

from collections.abc import Callable, Sequence
from typing import NamedTuple


class Verdict(NamedTuple):
    meaning: float  # from 0 to 1: each sentence follows from the other
    grammar: float | None  # from 0 to 1: the second is as grammatical as the first; English only
    accepted: bool
    drift: float = 0.0  # from the class of its row, where it has one
    # It has read the pair in one order. The other can only lower the meaning, or reject the pair.
    partial: bool = False

    @property
    def sureness(self) -> float:
        return self.meaning * (1.0 if self.grammar is None else self.grammar)


Pair = tuple[str, str]
# From (input, candidate) pairs, any partial verdict that each has had, and the caller's language.
Check = Callable[[Sequence[Pair], Sequence[Verdict | None], str], list[Verdict]]
# Rough partial verdicts on pairs of one input, each with one short phrase changed.
Screen = Callable[[Sequence[Pair], str], list[Verdict]]
