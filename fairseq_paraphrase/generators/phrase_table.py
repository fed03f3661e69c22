"""Rewordings of single English phrases that are looked up, and so need no network.

A row of the table has a phrase, its rewording, and a rating: in how many of ten sentences the swap
is good, if it is grammatical. Phrases are in lower case, with "^" and "$" for a sentence's edges.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator
from functools import cache
from pathlib import Path
from typing import NamedTuple

import regex

from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.interface import Output

TABLE = Path(__file__).parent.parent / "ready" / "phrase-table.tsv"
START, END = "^", "$"
BEST_RATING = 10
LONGEST = 6  # units of a phrase, with its edges
UNIT = regex.compile(
    r"""(?<edge>^(?=\w)|(?<=\w)(?=[\s.?!]*$))
      | (?<!\S)(?<quote>["'])(?:\S+\ ){0,3}?\S+?\g<quote>(?!\w)  # a title or a cited word
      | \w+(?:['-]\w+)* | \S""",
    regex.VERBOSE,
)
ARTICLE = regex.compile(r"\b(a|A)n? $")
VOWEL_SOUND = regex.compile(
    r"(?!one\b|once|eu|u[b-df-hj-mp-tv-z][aeiou]|uni[^mn])[aeiou]|hon[eo]|hour"
)


class Rule(NamedTuple):
    old: str
    new: str
    rating: int


class PhraseTable:
    def __init__(self, rules: Iterable[Rule]) -> None:
        self.rules: dict[str, list[Rule]] = defaultdict(list)
        for rule in rules:
            self.rules[rule.old].append(rule)

    def matches(self, text: str) -> Iterator[tuple[Rule, str]]:
        """Each rule that fits, with the text that it makes."""
        units = list(UNIT.finditer(text))
        keys = list(map(key_of, units))
        for start, first in enumerate(units):
            for end, last in enumerate(units[start : start + LONGEST], start + 1):
                for rule in self.rules.get(" ".join(keys[start:end]), ()):
                    yield rule, replaced(text, first.start(), last.end(), rule.new.strip("^$ "))

    def edits(self, text: str) -> list[Output]:
        """The safest first. Where rules make the same text, that with most context counts."""
        by_length = sorted(self.matches(text), key=lambda it: len(it[0].old))
        ratings = {output: rule.rating / BEST_RATING for rule, output in by_length}
        edits = (Output(output, math.log(it), rating=it) for output, it in ratings.items())
        return sorted(edits, key=lambda it: -it.rating)


def key_of(unit: "regex.Match[str]") -> str:
    """A capital inside a sentence marks a name, and is kept so that no rule fits."""
    if unit["edge"] is not None:
        return END if unit.start() else START
    if unit[0] in (START, END):
        return ""
    is_plain = unit.start() == 0 and unit[0][1:] == unit[0][1:].lower()
    return str(unit[0].lower() if is_plain or unit[0].partition("'")[0] == "I" else unit[0])


def replaced(text: str, start: int, end: int, phrase: str) -> str:
    article = r"\1n " if VOWEL_SOUND.match(phrase) else r"\1 "
    phrase = phrase if text.islower() else regex.sub(r"\bi\b", "I", phrase)
    phrase = phrase[0].upper() + phrase[1:] if start == 0 and text[0].isupper() else phrase
    return str(ARTICLE.sub(article, text[:start]) + phrase + text[end:])


def read_rules(path: Path = TABLE) -> list[Rule]:
    rows = (line.split("\t") for line in read_lines(path, "utf-8"))
    return [Rule(old, new, int(rating)) for old, new, rating in rows]


@cache
def english() -> PhraseTable:
    return PhraseTable(read_rules())
