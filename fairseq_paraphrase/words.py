"""Words, numbers and negations, and how many of a sentence's words a paraphrase has changed."""

import re
from collections.abc import Sequence
from difflib import SequenceMatcher
from functools import lru_cache
from itertools import takewhile
from operator import eq

import regex

# The scripts that put no spaces between words, and a letter or digit of any other.
UNSPACED_SCRIPTS = r"[\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]"
W = rf"[[\p{{L}}\p{{M}}\p{{N}}_]--{UNSPACED_SCRIPTS}]"
UNSPACED = regex.compile(rf"{UNSPACED_SCRIPTS}\p{{M}}*")
WORD = regex.compile(rf"{W}++", regex.V1)
ASCII_WORD = re.compile(r"\w+", re.ASCII)  # finds the same in ASCII text, and faster
UNIT = regex.compile(rf"{WORD.pattern}|(?!\s)\X", regex.V1)  # a word, or else one visible character
ASCII_UNIT = re.compile(r"\w+|\S", re.ASCII)
DIGITS = regex.compile(r"\p{N}+")
NUMBER_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """zero two three four five six seven eight nine ten eleven twelve thirteen fourteen fifteen
        sixteen seventeen eighteen nineteen twenty thirty forty fifty sixty seventy eighty ninety
        hundred thousand million billion trillion
        zwei drei vier fünf sechs sieben acht neun zehn elf zwölf zwanzig hundert tausend""",
    )
)
ENGLISH_WORDS = frozenset(
    regex.findall(
        r"\w+",
        """a an the this that i you he she it we they my your his her its our their and or but if
        of to in on at for with from by as is are was were be do does did have has can will not
        what how why""",
    )
)
NEGATION = regex.compile(
    r"n['\u2019]t\b|\b(?:do|does|did|is|are|was|were|has|have|had|ca|wo|would|could|should)nt\b"
    r"|\b(not|no|never|cannot|without|nicht|kein\w*|nie|ohne|pas|non)\b",
    regex.IGNORECASE,
)
ARTICLES = ("a", "an", "the")
CONTRACTIONS = [
    (re.compile(short), long)
    for short, long in (
        (r"\b(?:can'?t|cannot)\b", "can not"),
        (r"\bwon'?t\b", "will not"),
        (r"\b(do|does|did|is|are|was|were|has|have|had|would|could|should|must)n'?t\b", r"\1 not"),
        (r"\bi'?m\b", "i am"),
        (r"\blet's\b", "let us"),
        (r"\b(what|that)s\b", r"\1 is"),
        (r"'s\b", " is"),
        (r"'re\b", " are"),
        (r"'ve\b", " have"),
        (r"'ll\b", " will"),
        (r"'d\b", " would"),
    )
]


@lru_cache(maxsize=16)  # the checks ask about the same two texts many times
def words_of(text: str) -> tuple[str, ...]:
    """In lower case."""
    return tuple((ASCII_WORD if text.isascii() else WORD).findall(text.lower()))


def units_of(text: str) -> list["regex.Match[str]"]:
    return list((ASCII_UNIT if text.isascii() else UNIT).finditer(text))


def numbers_in(text: str) -> list[str]:
    """Runs of digits and English and German number words, sorted, for comparing two texts."""
    words = [word for word in words_of(text) if word in NUMBER_WORDS]
    return sorted([*DIGITS.findall(text), *words])


@lru_cache(maxsize=1024)
def telling_words(text: str) -> tuple[str, ...]:
    """In lower case, with contractions written out and articles left out."""
    text = text.lower().replace("\u2019", "'")
    for short, long in CONTRACTIONS:
        text = short.sub(long, text)
    return tuple(
        word for word in regex.findall(rf"{W}+|\w", text, regex.V1) if word not in ARTICLES
    )


def changed_share(first: str, second: str) -> float:
    """The share of the two texts' words that the other does not have in the same order."""
    words = telling_words(first), telling_words(second)
    return 1 - SequenceMatcher(None, *words, autojunk=False).ratio()


def shared_ends(first: Sequence[object], second: Sequence[object]) -> tuple[int, int]:
    """How many items the two share at the start, and how many of the rest at the end."""

    def shared(one: Sequence[object], other: Sequence[object]) -> int:
        return len(list(takewhile(bool, map(eq, one, other))))

    start = shared(first, second)
    return start, shared(first[start:][::-1], second[start:][::-1])


def spaced(text: str) -> str:
    """Makes a word of each character of an unspaced script, as is usual in scoring Chinese."""
    return text if text.isascii() else str(UNSPACED.sub(r" \g<0> ", text))
