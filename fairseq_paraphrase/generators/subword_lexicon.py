"""What a model's dictionary says about words: which it knows, and which are common."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import islice

import regex

from fairseq_paraphrase.generators.lexicon import Lexicon
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import FAMILIAR
from fairseq_paraphrase.words import NUMBER_WORDS

COMMON_WORDS = 100
RARE_PIECES = 4  # a word of this many pieces, in a large vocabulary, is a name or jargon
LARGE_VOCABULARY = 4000
REMEMBERED_WORDS = 2**15
MOST_PIECES = 3  # of a stand-in for a small model
NOUN_LIKE = regex.compile(r".{4,}(?<!ly|ed|ing|s)")
PLAIN = regex.compile(r"\p{L}+(?: \p{L}+)*|\d+")


class SubwordLexicon(Lexicon):
    def __init__(self, tokenizer: Tokenizer, symbols: Sequence[str], counts: Sequence[int]) -> None:
        self.tokenizer, self.lowercase = tokenizer, tokenizer.lowercase
        spelt = [tokenizer.pieces.to_bytes(symbol) or b"" for symbol in symbols]
        self.spellings = [piece.decode(errors="replace") for piece in spelt]  # one per token
        self.seen = [bool(piece and count) for piece, count in zip(spelt, counts, strict=True)]
        familiar = [
            text for text, count in zip(self.spellings, counts, strict=True) if count >= FAMILIAR
        ]
        self.characters = set("".join(familiar)) - {"\ufffd"}
        self.is_large = len(familiar) >= LARGE_VOCABULARY
        words = [text.strip() for text in familiar if text != text.strip() and text.strip()]
        self.words = [word for word in words if word.isalpha() and word.lower() not in NUMBER_WORDS]
        self.numbers = [word for word in words if word.isdecimal() and int(word) > 1][:60]
        self.common = {word.lower() for word in self.words[:COMMON_WORDS]}
        self.remembered = lru_cache(REMEMBERED_WORDS)(self.looks_strange)

    def pieces(self, text: str) -> list[str]:
        return self.tokenizer.pieces.split(text.lower() if self.lowercase else text)

    def length(self, text: str) -> int:
        return len(self.pieces(f" {text}"))

    def can_spell(self, text: str) -> bool:
        """ASCII aside, a model can write only the characters that training showed it whole."""
        characters = set(text.lower() if self.lowercase else text) - self.characters
        if not all(c.isspace() or (c.isascii() and c.isprintable()) for c in characters):
            return False
        return None not in map(self.tokenizer.pieces.to_bytes, self.pieces(f" {text}"))

    def is_strange(self, unit: str) -> bool:
        return self.remembered(unit)

    def looks_strange(self, unit: str) -> bool:
        if not self.can_spell(unit):
            return unit not in "\u2018\u2019\u201c\u201d"  # typographic quotes are ordinary
        return unit[0].isalpha() and self.is_large and self.length(unit) >= RARE_PIECES

    def is_unusual(self, word: str) -> bool:
        return self.is_large and min(self.length(word), self.length(word.lower())) > 1


class SmallModelLexicon(SubwordLexicon):
    """A model that began from nothing copies only short stand-ins that training has shown it."""

    def __init__(self, tokenizer: Tokenizer, symbols: Sequence[str], counts: Sequence[int]) -> None:
        super().__init__(tokenizer, symbols, counts)
        # Words of middling rarity are mostly nouns and names, which a model has learnt to copy.
        nouns = (word for word in self.words[len(self.words) // 4 :] if NOUN_LIKE.fullmatch(word))
        self.names = sorted(islice(nouns, 200), key=str.islower)[:60]

    def stand_ins(self, original: str, taken: Collection[str]) -> Iterator[str]:
        used = {word for text in taken for word in text.split()}
        return (it for it in self.options(original) if used.isdisjoint(it.lower().split()))

    def options(self, original: str) -> Iterator[str]:
        """The span itself, a part of it, and then anything of its kind."""
        if self.suits(original) and original.split()[0].lower() not in self.common:
            yield original
        if digits := regex.match(r"\W{0,2}(\d+)(?!.* \p{Lu})", original):
            yield from sorted(self.numbers, key=lambda number: abs(len(number) - len(digits[1])))
        parts = regex.findall(r"\p{L}{3,}", original.rpartition("://")[2])
        yield from (part for part in parts if part.lower() not in self.common and self.suits(part))
        yield from filter(self.suits, [original])
        yield from self.names
        yield from map(str, range(2, 40))

    def suits(self, text: str) -> bool:
        return (
            bool(PLAIN.fullmatch(text))
            and self.can_spell(text)
            and self.length(text) <= MOST_PIECES
        )
