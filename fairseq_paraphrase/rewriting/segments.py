"""Cutting a text into the sentences to reword; all that lies between them stays as it is."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Sequence

import regex
import sentencex

from fairseq_paraphrase.rewriting.spans import Range

LINE = regex.compile(r"[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]+")
LIST_MARK = regex.compile(
    r"\s*(?:(?:[-+*#\u2013\u2022]+|\d{1,3}[.)]|\(?[a-z\d]\)|\[[ xX]\]|\[\^\w+\]:)\s+|>\s*)*"
)
SURROGATE = regex.compile(r"[\ud800-\udfff]")
CLAUSE_END = regex.compile(r"(?<=\S)(?=[,;:]\s|[\uff0c\uff1b]|\s[-\u2013\u2014(])")


def sentences(text: str, protected: Sequence[Range], language: str) -> Iterator[Range]:
    """No sentence crosses a line break, and none ends inside a protected span."""
    for line in LINE.finditer(text):
        start = place = LIST_MARK.match(text, *line.span()).end()
        for sentence in sentencex.segment(language, SURROGATE.sub("?", text[start : line.end()])):
            place += len(sentence)
            if not is_inside(place, protected) and place < line.end():
                yield from trimmed(text, start, place, protected)
                start = place
        yield from trimmed(text, start, line.end(), protected)


def trimmed(text: str, start: int, end: int, protected: Sequence[Range]) -> Iterator[Range]:
    part = text[start:end]
    start, end = end - len(part.lstrip()), start + len(part.rstrip())
    if start < end and not is_inside(start, protected) and not is_inside(end, protected):
        yield start, end


def is_inside(place: int, spans: Sequence[Range]) -> bool:
    before = bisect_left(spans, (place, place))
    return before > 0 and place < spans[before - 1][1]


def fitting_start(sentence: str, protected: Sequence[Range], fits: Callable[[int], bool]) -> int:
    """The length of the longest run of opening clauses that ``fits``; 0 where none does."""
    length = 0
    for clause in CLAUSE_END.finditer(sentence):
        if not is_inside(clause.start(), protected):
            if not fits(clause.start()):
                break
            length = clause.start()
    return length
