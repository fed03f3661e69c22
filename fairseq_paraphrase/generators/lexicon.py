"""What a generator knows of words. This class suits any that reads ordinary cased text."""

from collections.abc import Collection, Iterator

import regex

from fairseq_paraphrase.words import ENGLISH_WORDS, words_of

# Names, amounts, dates and codes as they stand in prose, unlike addresses, slots and markup.
PROSE = regex.compile(
    r"""(["']?)[\p{Sc}#+\-]?[\p{L}\p{N}]+(?:(?:[.,:/&'\-]|\.? (?:& )?\p{Sc}?)[\p{L}\p{N}]+)*"""
    r"[%.,?!]?\1|&"
)
LONGEST_PROSE = 16  # tokens
PLACEHOLDERS = 40


class Lexicon:
    lowercase = False  # whether the generator reads and writes only lower case
    common: Collection[str] = ENGLISH_WORDS  # in lower case

    def length(self, text: str) -> int:
        """In the generator's tokens."""
        return len(text.split())

    def can_spell(self, text: str) -> bool:
        return True

    def is_strange(self, unit: str) -> bool:
        """Whether a word or a character is too rare for the generator to be trusted with."""
        return False

    def is_unusual(self, word: str) -> bool:
        """Whether a word that opens a sentence is rare enough to be taken for a name."""
        return False

    def stand_ins(self, original: str, taken: Collection[str]) -> Iterator[str]:
        """What the generator may read in place of a protected span, best first.

        ``taken`` holds the sentence's other words and stand-ins, in lower case.
        """
        fits = PROSE.fullmatch(original) and self.length(original) <= LONGEST_PROSE
        if fits and self.can_spell(original):
            yield original
        yield from (f"X{number}" for number in range(1, PLACEHOLDERS))

    def content_words(self, text: str) -> list[str]:
        return [word for word in words_of(text) if word not in self.common]
