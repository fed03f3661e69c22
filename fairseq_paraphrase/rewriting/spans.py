"""The parts of a text that must come through exactly."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Literal

import regex

from fairseq_paraphrase.rewriting.literals import HINT, LITERAL
from fairseq_paraphrase.rewriting.markup import PAIR
from fairseq_paraphrase.words import NUMBER_WORDS, WORD, W, words_of

Range = tuple[int, int]  # the start and the end of a span

NORMAL_FORMS: tuple[Literal["NFC", "NFD"], ...] = ("NFC", "NFD")
# Dotted abbreviations and initials, names with an ampersand or a mark, short quotations,
# and paths through menus, such as Settings > Privacy.
NAME = regex.compile(
    r"""
      \b(?:\p{L}\p{Ll}?\.){2,}
    | \b(?:Mrs?|Ms|Dr|Prof|St|Jr|Sr|Inc|Ltd|Corp|Co|(?!I)\p{Lu})\.(?=[ ,])
    | \b\w++(?:&\w++)+ | \b\p{Lu}\w*+[ ]&(?:amp;)?[ ]\p{Lu}\w*+ | \b\w++[\u2122\u00ae]
    | \b\p{Lu}\w*+(?:[ ](?:-?>|&gt;|[\u2192\u203a\u00bb])[ ]\p{Lu}\w*+)++
    | (?<![\w"'])(?:&quot;|["'\u2018\u201c\u201e\u00ab])\w[^\s"\u201c\u201d]{0,40}?
      (?:[ ][^\s"\u201c\u201d]{1,40}?){0,3}?(?:&quot;|["'\u2019\u201c\u201d\u00bb])(?!\w)
    """,
    regex.VERBOSE,
)
NAME_HINT = regex.compile(
    r"""[&">\u00ab\u00ae\u00bb\u2018\u201c\u201e\u203a\u2122\u2192]|\..|\B'"""
)
# Words with what may be attached to or inside a number, an address or an identifier.
COMPOUND = regex.compile(
    rf"(?:(?<!{W})[\-+\u2212~#@\p{{Sc}}]{{1,2}}|(?<!\S)\.(?=\d))?{W}++"
    rf"(?:(?:[.@+:/\-\u2013*^=]|(?<=\d)[,'\u00a0\u202f](?=\d)){W}++)*+"
    rf"(?:(?<=\d)(?:[%\p{{Sc}}]|\u00b0[CF]?)|[+#]++(?!{W}))?",
    regex.V1,
)
TECHNICAL = regex.compile(r"[\p{N}@_#+\p{Sc}]|\p{L}\.\p{L}|/\w+/|\p{Ll}\p{Lu}")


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
    """Numbers, addresses, placeholders, marked-up words, and the words of the ``given`` spans."""
    spans = []
    if HINT.search(text):
        for match in (*PAIR.finditer(text), *LITERAL.finditer(text)):
            is_emoji = not match[0][0].isascii()
            spans.append(match.span() if is_emoji else with_words(text, *match.span()))
    if NAME_HINT.search(text):
        spans += [match.span() for match in NAME.finditer(text)]
    if TECHNICAL.search(text) or not NUMBER_WORDS.isdisjoint(words_of(text)):
        spans += [
            match.span()
            for match in COMPOUND.finditer(text)
            if TECHNICAL.search(match[0]) or NUMBER_WORDS.intersection(match[0].lower().split("-"))
        ]
    return merged(text, spans + [whole_words(text, *span) for span in given])


def splits_word(text: str, place: int) -> bool:
    return 0 < place < len(text) and bool(WORD.fullmatch(text, place - 1, place + 1))


def with_words(text: str, start: int, end: int) -> Range:
    """With the words that touch it, as in "caf&eacute;" and "[flight](thing)s"."""
    start -= bool(WORD.match(text[start - 1 : start]))
    return whole_words(text, start, end + bool(WORD.match(text[end : end + 1])))


def whole_words(text: str, start: int, end: int) -> Range:
    while splits_word(text, start):
        start -= 1
    while splits_word(text, end):
        end += 1
    return start, end


def occurrences(term: str, text: str) -> list[Range]:
    """Where the term stands in any case and with any quotes, but not inside a longer word."""
    spans = (match.span() for match in pattern_of(term).finditer(text, overlapped=True))
    return [span for span in spans if not any(splits_word(text, edge) for edge in span)]


@lru_cache(maxsize=4096)
def pattern_of(term: str) -> "regex.Pattern[str]":
    spaced = r"\s+".join(regex.escape(part) for part in term.split())
    for quotes in ("['\u2018\u2019]", '["\u201c\u201d]'):
        spaced = regex.sub(quotes, quotes, spaced)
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
