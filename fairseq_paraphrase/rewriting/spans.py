"""The parts of a text that must come through exactly."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

import regex

from fairseq_paraphrase.words import NUMBER_WORDS, WORD, W, words_of

Range = tuple[int, int]  # the start and the end of a span

NORMAL_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
LITERAL = regex.compile(
    r"""
      (?i:\b(?:[a-z]{2,12}://|www\.|mailto:))[^\s<>"]*[^\s<>"'.,;:!?)\]]\)?(?<=\([^\s()]*\)|[^)])
    | \{\{[^{}\n]{0,200}\}\} | \$?\{[^{}\n]{0,200}\} | %\(\w+\)[a-z] | %(?:\d\$)?[sdf]\b
    | </?[^\s<>\d][^<>\n]{0,200}> | \[\[?[^\s\[\]]{1,60}\]\]? | `[^`\n]{1,200}`
    | (?<!\S)(?:~?/|\.{1,2}/|[A-Za-z]:\\|--)[\w./\\=\-]*\w
    """,
    regex.VERBOSE,
)
# Words with what may be attached to or inside a number, an address or an identifier.
COMPOUND = regex.compile(
    rf"(?:(?<!{W})[\-+\u2212~#@\p{{Sc}}]{{1,2}}|(?<!\S)\.(?=\d))?{W}++"
    rf"(?:(?:[.@+:/\-\u2013*^=]|(?<=\d)[,'\u00a0\u202f](?=\d)){W}++)*+"
    rf"(?:(?<=\d)(?:[%\p{{Sc}}]|\u00b0[CF]?)|[+#]++(?!{W}))?",
    regex.V1,
)
TECHNICAL = regex.compile(r"[\p{N}@_#+\p{Sc}]|\p{L}\.\p{L}|\p{Ll}\p{Lu}")


class Terms:
    """``keep`` terms by their first word, so that a text is searched only for those it may hold."""

    def __init__(self, terms: Iterable[str] = ()) -> None:
        self.by_word: dict[str, set[str]] = defaultdict(set)
        for term in terms:
            for form in (term, *(unicodedata.normalize(it, term) for it in NORMAL_FORMS)):
                self.by_word[next(iter(words_of(form.casefold())), "")].add(form)

    @staticmethod
    @lru_cache(maxsize=2)  # every window of a long input brings the same terms
    def of(terms: tuple[str, ...]) -> "Terms":
        return Terms(terms)

    def spans_in(self, text: str) -> list[Range]:
        words = {"", *words_of(text.casefold())} if self.by_word else ()
        terms = (term for word in words for term in self.by_word.get(word, ()))
        return [span for term in terms for span in occurrences(term, text)]


def fixed_spans(text: str, given: Iterable[Range] = ()) -> list[Range]:
    """Numbers, addresses, template slots, identifiers, and the words of the ``given`` spans."""
    spans = [match.span() for match in LITERAL.finditer(text)]
    if TECHNICAL.search(text) or not NUMBER_WORDS.isdisjoint(words_of(text)):
        spans += [
            match.span()
            for match in COMPOUND.finditer(text)
            if TECHNICAL.search(match[0]) or NUMBER_WORDS.intersection(match[0].lower().split("-"))
        ]
    return merged(text, spans + [whole_words(text, *span) for span in given])


def splits_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and bool(WORD.fullmatch(text, place - 1, place + 1))


def whole_words(text: str, start: int, end: int) -> Range:
    while splits_word(text, start):
        start -= 1
    while splits_word(text, end):
        end += 1
    return start, end


def occurrences(term: str, text: str) -> list[Range]:
    """Where the term stands in any case, but not inside a longer word."""
    spans = (match.span() for match in pattern_of(term).finditer(text, overlapped=True))
    return [span for span in spans if not any(splits_word(text, edge) for edge in span)]


@lru_cache(maxsize=4096)
def pattern_of(term: str) -> "regex.Pattern[str]":
    spaced = r"\s+".join(regex.escape(part) for part in term.split())
    return regex.compile(spaced, regex.V1 | regex.IGNORECASE, cache_pattern=False)


def merged(text: str, spans: Sequence[Range], across_spaces: bool = False) -> list[Range]:
    """In order, with those that overlap or touch made one."""
    result: list[Range] = []
    for start, end in sorted(spans):
        gap = text[result[-1][1] : start] if result else None
        if gap == "" or (across_spaces and gap is not None and gap.isspace()):
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result
