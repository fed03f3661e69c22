"""The parts of a text that must come through exactly."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import lru_cache

import regex

Span = tuple[int, int]

# A letter or digit of a script that puts spaces between words.
W = r"[[\p{L}\p{M}\p{N}_]--[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]]"
WORD = regex.compile(rf"{W}++", regex.V1)
ASCII_WORD = re.compile(r"\w+", re.ASCII)  # finds the same in ASCII text, and faster
DIGITS = regex.compile(r"\p{N}+")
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
NUMBER_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        hundred thousand million billion trillion
        zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig hundert tausend""",
    )
)


def fixed_spans(text: str, keep: Iterable[str]) -> list[Span]:
    """Numbers, addresses, template slots, identifiers, and the ``keep`` terms in any case."""
    spans = [match.span() for match in LITERAL.finditer(text)]
    if TECHNICAL.search(text) or not NUMBER_WORDS.isdisjoint(words_of(text)):
        spans += [
            match.span()
            for match in COMPOUND.finditer(text)
            if TECHNICAL.search(match[0]) or NUMBER_WORDS.intersection(match[0].lower().split("-"))
        ]
    for term in keep:
        for form in {term, unicodedata.normalize("NFC", term), unicodedata.normalize("NFD", term)}:
            spans += occurrences(form, text)
    return merged(text, spans)


def occurrences(term: str, text: str) -> list[Span]:
    """Where the term stands in any case, but not inside a longer word."""

    def splits_word(place: int) -> bool:
        return 0 < place < len(text) and bool(WORD.fullmatch(text, place - 1, place + 1))

    spans = (match.span() for match in pattern_of(term).finditer(text, overlapped=True))
    return [span for span in spans if not any(map(splits_word, span))]


@lru_cache(maxsize=4096)
def pattern_of(term: str) -> "regex.Pattern[str]":
    spaced = r"\s+".join(regex.escape(part) for part in term.split())
    return regex.compile(spaced, regex.V1 | regex.IGNORECASE, cache_pattern=False)


@lru_cache(maxsize=16)  # the checks ask about the same two texts many times
def words_of(text: str) -> tuple[str, ...]:
    """In lower case."""
    return tuple((ASCII_WORD if text.isascii() else WORD).findall(text.lower()))


def merged(text: str, spans: Sequence[Span], across_spaces: bool = False) -> list[Span]:
    """In order, with those that overlap or touch made one."""
    result: list[Span] = []
    for start, end in sorted(spans):
        gap = text[result[-1][1] : start] if result else None
        if gap == "" or (across_spaces and gap is not None and gap.isspace()):
            result[-1] = (result[-1][0], max(end, result[-1][1]))
        else:
            result.append((start, end))
    return result


def numbers_in(text: str) -> list[str]:
    """Runs of digits and English and German number words, sorted, for comparing two texts."""
    words = [word for word in words_of(text) if word in NUMBER_WORDS]
    return sorted([*DIGITS.findall(text), *words])
