"""A tokeniser made from a dictionary alone, for data that users tokenised themselves.

It takes the longest known piece each time, which is close to the original subword model but need
not be the same.
"""

from collections.abc import Sequence

import regex

from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET
from fairseq_paraphrase.tokenizers.pieces import (
    GPT2_SPACE,
    MORE,
    SPACE,
    UNKNOWN,
    Pieces,
    spelling_of_part,
)

SPELLING = {byte: character for character, byte in ALPHABET.items()}
WORD_OR_MARK = regex.compile(r"[\p{L}\p{M}\p{N}]+|\S")
FILLER = regex.compile(r"madeupword\d{4}")  # with which fairseq rounds up a dictionary


class DictionaryPieces(Pieces):
    kind = "dictionary"

    def __init__(self, vocabulary: Sequence[str]) -> None:
        self._longest = max(map(len, vocabulary), default=1)
        # How the pieces mark a space: sentencepiece, GPT-2, or by the lack of a final "@@".
        marks = [m for m in (SPACE, GPT2_SPACE) if sum(p[:1] == m for p in vocabulary) > 1]
        self._space = marks[0] if marks else ""
        super().__init__(vocabulary, {piece: self._spelling(piece) for piece in vocabulary})

    def split(self, text: str) -> list[str]:
        if self._space == GPT2_SPACE:
            return self._longest_pieces("".join(SPELLING[byte] for byte in text.encode()), "")
        if self._space:
            return self._longest_pieces(text.replace(" ", self._space), "")
        words = [
            part
            for word in text.split()
            for part in ([word] if word in self._bytes else WORD_OR_MARK.findall(word))
        ]
        pieces = (self._longest_pieces(word, MORE) for word in words)
        return [piece for word in pieces for piece in ([UNKNOWN] if UNKNOWN in word else word)]

    def _longest_pieces(self, text: str, inner_mark: str) -> list[str]:
        pieces, start = [], 0
        while start < len(text):
            for end in range(min(len(text), start + self._longest), start, -1):
                if (piece := text[start:end] + inner_mark * (end < len(text))) in self._bytes:
                    break
            else:
                piece = UNKNOWN
            pieces.append(piece)
            start = end
        return pieces

    def _spelling(self, piece: str) -> bytes:
        if self._space == GPT2_SPACE:
            return bytes(ALPHABET[character] for character in piece if character in ALPHABET)
        return piece.replace(SPACE, " ").encode() if self._space else spelling_of_part(piece)
