"""GPT-2's byte-level BPE, cut to the pieces that a corpus uses."""

import json
from collections import Counter
from collections.abc import Mapping, Sequence
from pathlib import Path

import tiktoken

from fairseq_paraphrase.tokenizers.pieces import Pieces

# GPT-2 splits text here before it merges bytes.
WORD_PATTERN = r"'(?:[sdmt]|ll|ve|re)| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
END_OF_TEXT = "<|endoftext|>"


def byte_alphabet() -> dict[str, int]:
    """The visible character by which GPT-2's vocabulary spells each byte."""
    visible = [byte for byte in range(256) if chr(byte).isprintable() and byte != ord(" ")]
    hidden = [byte for byte in range(256) if byte not in visible]
    return {chr(byte): byte for byte in visible} | {
        chr(256 + index): byte for index, byte in enumerate(hidden)
    }


ALPHABET = byte_alphabet()


class Gpt2Pieces(Pieces):
    """A piece outside ``vocabulary`` is spelt with shorter ones, down to single bytes."""

    kind, file = "gpt2", "gpt2.json"

    def __init__(self, ids: Mapping[str, int], vocabulary: Sequence[str]) -> None:
        self.ids = {piece: index for piece, index in ids.items() if piece != END_OF_TEXT}
        super().__init__(vocabulary, {it: bytes(map(ALPHABET.__getitem__, it)) for it in self.ids})
        self._kept = frozenset(vocabulary)
        self._pieces = {index: piece for piece, index in self.ids.items()}
        self._bpe = tiktoken.Encoding(
            "gpt2",
            pat_str=WORD_PATTERN,
            mergeable_ranks={self._bytes[piece]: index for piece, index in self.ids.items()},
            special_tokens={},
        )

    @classmethod
    def learn(
        cls, ids: Mapping[str, int], sentences: Sequence[str], size: int | None
    ) -> "Gpt2Pieces":
        """Keep all bytes, and the commonest pieces of ``sentences`` up to ``size`` in all."""
        whole = cls(ids, list(ids))
        counts = Counter(piece for sentence in sentences for piece in whole.split(sentence))
        longer = [piece for piece, _ in counts.most_common() if piece not in ALPHABET]
        return cls(ids, [*ALPHABET, *longer][:size])

    @classmethod
    def load(cls, folder: Path) -> "Gpt2Pieces":
        stored = json.loads((folder / cls.file).read_text(encoding="utf-8"))
        return cls(stored["ids"], stored["vocabulary"])

    def save(self, folder: Path) -> None:
        stored = {"ids": self.ids, "vocabulary": self.vocabulary}
        (folder / self.file).write_text(json.dumps(stored), encoding="utf-8")

    def split(self, text: str) -> list[str]:
        pieces = []
        for index in self._bpe.encode_ordinary(text):
            rest = self._pieces[index]
            if rest in self._kept:
                pieces.append(rest)
                continue
            while rest:
                end = next(end for end in range(len(rest), 0, -1) if rest[:end] in self._kept)
                pieces.append(rest[:end])
                rest = rest[end:]
        return pieces
