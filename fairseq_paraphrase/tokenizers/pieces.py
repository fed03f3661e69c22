"""What every kind of subwords has: its pieces, their spellings, and a way to split text."""

import json
from abc import ABC, abstractmethod
from collections.abc import Iterable
from pathlib import Path
from typing import Any

UNKNOWN = "<unk>"
SPACE, GPT2_SPACE = "\u2581", "\u0120"  # how sentencepiece and GPT-2 write a space
MORE = "@@"  # in fastBPE and subword-nmt, this ends each piece of a word but the last


class Pieces(ABC):
    """Unless a kind says otherwise, it is stored as the list of its vocabulary."""

    kind: str
    file = "pieces.json"

    def __init__(self, vocabulary: Iterable[str], spellings: dict[str, bytes]) -> None:
        self.vocabulary, self._bytes = list(vocabulary), spellings

    @classmethod
    def load(cls: Any, folder: Path) -> Any:
        return cls(json.loads((folder / cls.file).read_text(encoding="utf-8")))

    def save(self, folder: Path) -> None:
        (folder / self.file).write_text(json.dumps(self.vocabulary), encoding="utf-8")

    @abstractmethod
    def split(self, text: str) -> list[str]: ...

    def to_bytes(self, piece: str) -> bytes | None:
        return self._bytes.get(piece)


def spelling_of_part(piece: str) -> bytes:
    """For pieces that mark the inside of a word, and not the space before it."""
    return (piece.removesuffix(MORE) if piece.endswith(MORE) else f"{piece} ").encode()
