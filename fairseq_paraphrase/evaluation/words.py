"""Words for the baselines and classifiers, the same in tokenised and untokenised text."""

import regex

from fairseq_paraphrase.words import spaced

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
WORD_OR_MARK = regex.compile(r"\p{L}+(?=n['\u2019]t\b)|n['\u2019]t\b|[\p{L}\p{M}\p{N}]+|\S")


def words(text: str) -> list[str]:
    return list(WORD.findall(spaced(text).lower()))


def words_and_marks(text: str) -> list[str]:
    return list(WORD_OR_MARK.findall(spaced(text).lower()))


def word_overlap(first: str, second: str) -> float:
    """Jaccard's index of the two sets of words, case aside."""
    one, other = set(words(first)), set(words(second))
    return len(one & other) / max(1, len(one | other))
