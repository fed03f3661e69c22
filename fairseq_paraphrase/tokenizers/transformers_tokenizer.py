"""Any tokeniser of transformers, with the methods of ours. A symbol is a token's id in digits."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

import regex

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import tidy
from fairseq_paraphrase.hub import from_pretrained
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.pieces import UNKNOWN, Pieces
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import FAMILIAR, Vocabulary

CONTROL = regex.compile(r"\p{Cc}")
FEWEST_TOKENS = 26


class TransformersPieces(Pieces):
    """Marian splits a model's source otherwise than its ``target``."""

    kind = "transformers"

    def __init__(self, inner: Any, target: bool) -> None:
        self.inner, self.side = inner, "text_target" if target else "text"
        vocabulary = (target and getattr(inner, "target_encoder", None)) or inner.get_vocab()
        added = (str(it) for it in inner.added_tokens_decoder.values() if it.special)
        marks = {*inner.all_special_tokens, *added}
        self.marks = regex.compile(r"\L<marks>", marks=marks)
        self.tokens = {str(id_): it for it, id_ in vocabulary.items() if it not in marks}
        self.unknown, self.size = vocabulary.get(inner.unk_token), max(vocabulary.values()) + 1
        super().__init__(self.tokens, {})

    def defused(self, text: str) -> str:
        """A user's "</s>" is only text, and must not end a source or a turn of a chat."""
        return str(self.marks.sub(lambda mark: " ".join(mark[0]), text))

    def symbols(self, text: str) -> list[str]:
        options = {self.side: self.defused(text), "add_special_tokens": False, "verbose": False}
        ids = self.inner(**options).input_ids
        return [UNKNOWN if it == self.unknown else str(it) for it in ids]

    def split(self, text: str) -> list[str]:
        """As inside a sentence, so after a character that does not fuse with the first."""
        before = "0" if text[:1].isalpha() else "a"
        known, whole = self.symbols(before), self.symbols(before + text)
        return whole[len(known) :] if whole[: len(known)] == known else self.symbols(text)

    def to_bytes(self, piece: str) -> bytes | None:
        return self.spellings.get(piece)

    @cached_property
    def spellings(self) -> dict[str, bytes]:
        """Each token is spelt between two others, as a tokeniser strips the ends of a text."""
        join = self.inner.convert_tokens_to_string
        edge = min(it for it in self.tokens.values() if it.isascii() and it.isalpha())
        before = len(join([edge]))
        after = len(join([edge, edge])) - before
        spelt = {key: join([edge, it, edge])[before:-after] for key, it in self.tokens.items()}
        return {key: it.encode() for key, it in spelt.items() if not CONTROL.search(it)}


@dataclass(frozen=True)
class TransformersTokenizer(Tokenizer):
    """Unlike ours, it adds no space before a sentence unless the model was trained with one."""

    pieces: TransformersPieces

    def encode(self, text: str) -> str:
        return " ".join(self.pieces.symbols(tidy(text)))

    def decode(self, line: str) -> str:
        tokens = [self.pieces.tokens[it] for it in line.split() if it in self.pieces.tokens]
        return tidy(self.pieces.inner.convert_tokens_to_string(tokens))


def read_sides(folder: Path) -> tuple[Language, Language]:
    """A model's source and target. In their dictionaries our four marks come before its tokens."""
    inner, sides = from_pretrained("AutoTokenizer", folder), []
    for target in (False, True):
        pieces = TransformersPieces(inner, target)
        if len(pieces.tokens) < FEWEST_TOKENS:  # transformers makes up an empty tokeniser
            raise InputError(f"{folder}: lacks the files of its tokeniser")
        dictionary = Vocabulary(list(map(str, range(pieces.size))), [FAMILIAR] * pieces.size)
        lowercase = pieces.symbols("The") == pieces.symbols("the")
        sides.append(Language(dictionary, TransformersTokenizer(pieces, lowercase)))
    return sides[0], sides[1]
