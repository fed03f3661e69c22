"""An output as stretches of text, marked where it changes its source and by how fake it looks."""

from collections.abc import Sequence
from difflib import SequenceMatcher
from itertools import groupby
from typing import NamedTuple

import regex

from fairseq_paraphrase.words import W

UNIT = regex.compile(rf"[{W}'\u2019]+|\S", regex.V1)

Verdicts = Sequence[tuple[str, float]]  # each token's spelling and its probability of being fake


class Stretch(NamedTuple):
    text: str
    changed: bool
    fake: float | None


def changed_characters(text: str, source: str) -> list[bool]:
    units, changed = list(UNIT.finditer(text)), [False] * len(text)
    words = [unit[0].lower() for unit in units]
    matcher = SequenceMatcher(None, UNIT.findall(source.lower()), words, autojunk=False)
    for operation, _, _, first, end in matcher.get_opcodes():
        if operation != "equal" and first < end:
            start, stop = units[first].start(), units[end - 1].end()
            changed[start:stop] = [True] * (stop - start)
    return changed


def verdicts_by_character(text: str, verdicts: Verdicts) -> list[float | None]:
    """Tokens may differ from the text in case and spacing, or spell only part of a character."""
    spelt = [(it.lower(), fake) for token, fake in verdicts for it in token]
    found: list[float | None] = [None] * len(text)
    own, theirs = [it.lower() for it in text], [it for it, _ in spelt]
    for start, other, size in SequenceMatcher(None, own, theirs, False).get_matching_blocks():
        found[start : start + size] = [fake for _, fake in spelt[other : other + size]]
    return found


def marked(text: str, source: str, verdicts: Verdicts = ()) -> list[Stretch]:
    marks = changed_characters(text, source), verdicts_by_character(text, verdicts)
    runs = groupby(zip(text, *marks, strict=True), key=lambda character: character[1:])
    return [Stretch("".join(it[0] for it in run), *mark) for mark, run in runs]
