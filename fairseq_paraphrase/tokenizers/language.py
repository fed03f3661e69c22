"""Text to token ids and back: one side of a model."""

from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import Tokens, Vocabulary

DICTIONARY = "dict.txt"


class Language(NamedTuple):
    dictionary: Vocabulary
    tokenizer: Tokenizer

    def encode(self, text: str) -> Tokens:
        pieces = self.tokenizer.encode(text.encode(errors="replace").decode()).split()
        return tuple(map(self.dictionary.index, pieces))

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(" ".join(self.dictionary.symbols[token] for token in tokens))

    def save(self, folder: Path) -> None:
        self.tokenizer.save(folder / FOLDER)
        self.dictionary.save(folder / DICTIONARY)

    @classmethod
    def load(cls, folder: Path) -> "Language":
        return cls(Vocabulary.load(folder / DICTIONARY), Tokenizer.load(folder / FOLDER))
