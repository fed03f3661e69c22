"""Making one paraphrase out of several outputs that each reword a single phrase.

A long sentence that is reworded as a whole often has one fault among many good changes. Changes
that have passed the check one at a time usually pass it together.
"""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from statistics import fmean
from typing import NamedTuple

from fairseq_paraphrase.generators.interface import Output
from fairseq_paraphrase.words import changed_share, shared_ends, units_of


class Edit(NamedTuple):
    start: int  # in the source's units
    end: int
    text: str
    output: Output

    def touches(self, other: "Edit") -> bool:
        return self.start <= other.end and other.start <= self.end


def spaced_units(text: str) -> list[str]:
    """Each with the space before it."""
    ends = [0, *(unit.end() for unit in units_of(text))]
    return [text[start:end] for start, end in pairwise(ends)]


def edit_of(source: list[str], output: Output) -> Edit:
    units = spaced_units(output.text)
    start, after = shared_ends(source, units)
    return Edit(start, len(source) - after, "".join(units[start : len(units) - after]), output)


def applied(source: list[str], edits: Sequence[Edit]) -> Output:
    units = list(source)
    for edit in sorted(edits, reverse=True):
        units[edit.start : edit.end] = [edit.text]
    log_prob = fmean(it.output.log_prob for it in edits)
    return Output("".join(units), log_prob, max(it.output.tokens for it in edits))


def combinations(
    source: str, outputs: Sequence[Output], change: float, n: int
) -> Iterator[tuple[Output, list[Output]]]:
    """``n`` texts with about that share of changed words, and the steps on the way to each.

    Each comes with the ``outputs`` that it is made of, which are given best first. A later text
    prefers the edits that the earlier ones left unused.
    """
    units = spaced_units(source)
    edits = [edit_of(units, it) for it in outputs]
    for _ in range(n):
        taken: list[Edit] = []
        for edit in edits:
            if not any(map(edit.touches, taken)):
                taken.append(edit)
                yield (combined := applied(units, taken)), [it.output for it in taken]
                if changed_share(source, combined.text) >= change:
                    break
        edits.sort(key=taken.__contains__)
