"""Outputs that are plainly broken. Whether the meaning is kept is for the check to say."""

from collections import Counter
from itertools import pairwise

import regex

from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.words import NEGATION, words_of

LENGTHS = (0.4, 2.5)  # in characters, relative to the input
INNER_ENDING = regex.compile(r"[.?!]\W*\s\W*\w|[?!]\w|\.\p{L}")
PAIRED_MARKS = (("(", ")"), ("[", "]"), ("{", "}"), ("\u00ab", "\u00bb"))
OPENING_QUOTE = regex.compile(r"(?<!\S)'\w(?!.*'(?!\w))")  # that nothing closes
MARKUP = regex.compile(r"[*_|~`<>&#%\\\[\]{}\t\n]")
NEGATED_WORD = regex.compile(r"(?:un|non|dis|de(?!spite)|mis|i[lmnr])(\p{L}{4,})")
DOUBLE_NEGATION = regex.compile(rf"(?:{NEGATION.pattern}) (?:not|never)\b", regex.IGNORECASE)


def content_change(output: str, source: str, lexicon: Lexicon) -> tuple[float, int]:
    """The share of the source's uncommon words that is lost, and how many more the output has.

    Words are compared by their first five letters, so that most inflections count as the same.
    """
    wanted, given = ({w[:5] for w in lexicon.content_words(text)} for text in (source, output))
    return len(wanted - given) / max(1, len(wanted)), max(0, len(given) - len(wanted))


def repeats_itself(output: str, source: str, lexicon: Lexicon) -> bool:
    """Whether an uncommon word, a pair of words or a stutter recurs more than in the source."""

    def counts(text: str) -> Counter[object]:
        pairs = list(pairwise(words_of(text)))
        return Counter([*lexicon.content_words(text), *pairs, *(p for p in pairs if p[0] == p[1])])

    if len(set(words := words_of(output))) == len(words):
        return False
    allowed = counts(source)
    return any(count > max(1, allowed[item]) for item, count in counts(output).items())


def unpaired_marks(text: str) -> int:
    quotes = text.count('"') % 2 + len(OPENING_QUOTE.findall(text))
    return quotes + sum(abs(text.count(a) - text.count(b)) for a, b in PAIRED_MARKS)


def keeps_markup(output: str, source: str) -> bool:
    """No character that means something in a template comes or goes, but "&" may become a word."""
    own, given = (Counter(MARKUP.findall(text)) for text in (output, source))
    return own <= given and set(given - own) <= set("&<>~#%")


def keeps_negation(output: str, source: str) -> bool:
    """A last guard for when the check is off."""
    return bool(NEGATION.search(output)) == bool(NEGATION.search(source))


def flips_a_word(output: str, source: str) -> bool:
    """Whether "used" has become "unused", or the reverse, with no "not" to make up for it.

    The check can miss that.
    """
    own, given = set(words_of(output)), set(words_of(source))
    flipped = any(
        (match := NEGATED_WORD.fullmatch(word)) and match[1] in other - side
        for side, other in ((own, given), (given, own))
        for word in side - other
    )
    return flipped and len(NEGATION.findall(output)) == len(NEGATION.findall(source))


def is_well_formed(output: str, source: str, lexicon: Lexicon) -> bool:
    return (
        LENGTHS[0] * len(source) <= len(output) <= LENGTHS[1] * len(source) + 10
        and any(map(str.isalpha, output))
        and "\ufffd" not in output
        and not repeats_itself(output, source, lexicon)
        and unpaired_marks(output) <= unpaired_marks(source)
        and keeps_markup(output, source)
        and not flips_a_word(output, source)
        and all(
            len(fault.findall(output)) <= len(fault.findall(source))
            for fault in (INNER_ENDING, DOUBLE_NEGATION)
        )
    )
