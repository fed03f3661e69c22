"""A tokeniser made from a dictionary alone, for data that users tokenised themselves.

It takes the longest known piece each time, which is close to the original subword model but need
not be the same.
"""

import json
from collections.abc import Sequence
from pathlib import Path

import regex

from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET

FILE = "pieces.json"
UNKNOWN = "<unk>"
SPELLING = {byte: character for character, byte in ALPHABET.items()}
WORD_OR_MARK = regex.compile(r"[\p{L}\p{M}\p{N}]+|\S")
FILLER = regex.compile(r"madeupword\d{4}")  # with which fairseq rounds up a dictionary


class DictionaryPieces:
    kind = "dictionary"

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self.vocabulary = list(vocabulary)
        self._known = frozenset(vocabulary)
        self._longest = max(map(len, vocabulary), default=1)
        # How the pieces mark a space: sentencepiece, GPT-2, or by the lack of a final "@@".
        marks = [m for m in "\u2581\u0120" if sum(p[:1] == m for p in vocabulary) > 1]
        self._space = marks[0] if marks else ""

    @classmethod
    def load(cls, folder: Path) -> "DictionaryPieces":
        return cls(json.loads((folder / FILE).read_text(encoding="utf-8")))

    def save(self, folder: Path) -> None:
        (folder / FILE).write_text(json.dumps(self.vocabulary), encoding="utf-8")

    def spellings(self) -> list[str]:
        return [(self.to_bytes(piece) or b"").decode(errors="ignore") for piece in self.vocabulary]

    def split(self, text: str) -> list[str]:
        if self._space == "\u0120":
            return self._longest_pieces("".join(SPELLING[byte] for byte in text.encode()), "")
        if self._space:
            return self._longest_pieces(text.replace(" ", self._space), "")
        words = [
            part
            for word in text.split()
            for part in ([word] if word in self._known else WORD_OR_MARK.findall(word))
        ]
        pieces = (self._longest_pieces(word, "@@") for word in words)
        return [piece for word in pieces for piece in ([UNKNOWN] if UNKNOWN in word else word)]

    def _longest_pieces(self, text: str, inner_mark: str) -> list[str]:
        pieces, start = [], 0
        while start < len(text):
            for end in range(min(len(text), start + self._longest), start, -1):
                if (piece := text[start:end] + inner_mark * (end < len(text))) in self._known:
                    break
            else:
                piece = UNKNOWN
            pieces.append(piece)
            start = end
        return pieces

    def to_bytes(self, piece: str) -> bytes | None:
        if piece not in self._known:
            return None
        if self._space == "\u0120":
            return bytes(ALPHABET[character] for character in piece if character in ALPHABET)
        if self._space:
            return piece.replace(self._space, " ").encode()
        return (piece.removesuffix("@@") if piece.endswith("@@") else f"{piece} ").encode()
