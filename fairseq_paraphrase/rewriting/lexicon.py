"""What a model's dictionary says about words: which it knows, and which are common."""

import re
from collections.abc import Sequence
from functools import lru_cache
from itertools import islice

import regex

from fairseq_paraphrase.data.dictionary_pieces import UNKNOWN
from fairseq_paraphrase.data.tokenizer import Tokenizer
from fairseq_paraphrase.rewriting.spans import NUMBER_WORDS, WORD, Span, merged, words_of

COMMON_WORDS = 100
FAMILIAR = 3  # times that training must have shown a piece
RARE_PIECES = 4  # a word of this many pieces, in a large vocabulary, is a name or jargon
LARGE_VOCABULARY = 4000
REMEMBERED_WORDS = 2**15
WITH_BYTES = ("sentencepiece", "gpt2")  # kinds of pieces that spell any text
NOUN_LIKE = regex.compile(r".{4,}(?<!ly|ed|ing|s)")
UNIT = regex.compile(rf"{WORD.pattern}|\X", regex.V1)  # a word, or else one visible character
ASCII_UNIT = re.compile(r"\w+|[^ ]", re.ASCII)  # finds the same in ASCII text, and faster


class Lexicon:
    def __init__(self, tokenizer: Tokenizer, symbols: Sequence[str], counts: Sequence[int]) -> None:
        self.tokenizer = tokenizer
        spelt = [tokenizer.pieces.to_bytes(symbol) or b"" for symbol in symbols]
        self.spellings = [piece.decode(errors="replace") for piece in spelt]  # one per token
        self.seen = [bool(piece and count) for piece, count in zip(spelt, counts, strict=True)]
        familiar = [
            text for text, count in zip(self.spellings, counts, strict=True) if count >= FAMILIAR
        ]
        self.characters = set("".join(familiar)) - {"\ufffd"}
        self.is_large = len(familiar) >= LARGE_VOCABULARY
        words = [text.strip() for text in familiar if text != text.strip() and text.strip()]
        letters = [word for word in words if word.isalpha() and word.lower() not in NUMBER_WORDS]
        self.common = {word.lower() for word in letters[:COMMON_WORDS]}
        self.numbers = [word for word in words if word.isdecimal() and int(word) > 1][:60]
        # Words of middling rarity are mostly nouns and names, which a model has learnt to copy.
        nouns = (word for word in letters[len(letters) // 4 :] if NOUN_LIKE.fullmatch(word))
        self.names = sorted(islice(nouns, 200), key=str.islower)[:60]
        self.is_strange = lru_cache(REMEMBERED_WORDS)(self._is_strange)

    def pieces(self, text: str) -> list[str]:
        return self.tokenizer.pieces.split(text.lower() if self.tokenizer.lowercase else text)

    def can_spell(self, text: str) -> bool:
        """ASCII aside, a model can write only the characters that training showed it whole."""
        characters = set(text.lower() if self.tokenizer.lowercase else text) - self.characters
        if not all(c.isspace() or (c.isascii() and c.isprintable()) for c in characters):
            return False
        return self.tokenizer.pieces.kind in WITH_BYTES or UNKNOWN not in self.pieces(f" {text}")

    def _is_strange(self, unit: str) -> bool:
        if not self.can_spell(unit):
            return unit not in "\u2018\u2019\u201c\u201d"  # typographic quotes are ordinary
        return unit[0].isalpha() and self.is_large and len(self.pieces(f" {unit}")) >= RARE_PIECES

    def names_in(self, sentence: str) -> list[Span]:
        """Capitalised words inside the sentence, and whatever is too strange for the model."""
        found = (ASCII_UNIT if sentence.isascii() else UNIT).finditer(sentence)
        units = [unit for unit in found if not unit[0].isspace()]
        words = [unit for unit in units if unit[0][0].isalpha()]
        # In headlines and shouting, capitals say nothing about names.
        later = [word[0] for word in words[1:] if word[0].lower() in self.common and word[0] != "I"]
        capitals_tell = 2 * sum(word[0].isupper() for word in later) <= len(later)

        def is_name(unit: "regex.Match[str]") -> bool:
            text = unit[0]
            if self.is_strange(text):
                return True
            if not text[0].isupper() or not text[0].isalpha() or text == "I":
                return False
            if unit is words[0]:
                split = all(len(self.pieces(f" {form}")) > 1 for form in (text, text.lower()))
                unusual = self.is_large and split and text.istitle()
                return capitals_tell and len(text) > 1 and (text.isupper() or unusual)
            return capitals_tell

        spans = [unit.span() for unit in units if is_name(unit)]
        return merged(sentence, spans, across_spaces=True)

    def content_words(self, text: str) -> list[str]:
        return [word for word in words_of(text) if word not in self.common]
