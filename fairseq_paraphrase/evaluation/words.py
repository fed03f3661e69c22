"""Words for the baselines and classifiers, the same in tokenised and untokenised text."""

import regex

WORD = regex.compile(r"[\p{L}\p{M}\p{N}]+")
WORD_OR_MARK = regex.compile(r"\p{L}+(?=n['\u2019]t\b)|n['\u2019]t\b|[\p{L}\p{M}\p{N}]+|\S")


def words_and_marks(text: str) -> list[str]:
    return list(WORD_OR_MARK.findall(text.lower()))


def word_overlap(first: str, second: str) -> float:
    """Jaccard's index of the two sets of words, case aside."""
    one, other = (set(WORD.findall(text.lower())) for text in (first, second))
    return len(one & other) / max(1, len(one | other))
