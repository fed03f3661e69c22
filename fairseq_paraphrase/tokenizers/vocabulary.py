"""fairseq's dictionary file, read without fairseq, which takes seconds to import."""

import zlib
from collections.abc import Sequence
from pathlib import Path

from fairseq_paraphrase.errors import InputError

SPECIAL = ("<s>", "<pad>", "</s>", "<unk>")
BOS, PAD, EOS, UNK = range(len(SPECIAL))
OVERWRITE = " #fairseq:overwrite"  # marks a symbol that is listed twice
FAMILIAR = 3  # times that training must have shown a piece, for a model to know it

Tokens = tuple[int, ...]  # a sentence, without its end mark


def checksum(symbols: Sequence[str]) -> int:
    return zlib.crc32("\n".join(symbols).encode())


class Vocabulary:
    """Has as much of fairseq's ``Dictionary`` as building a network takes."""

    nspecial = len(SPECIAL)

    def __init__(self, symbols: Sequence[str], counts: Sequence[int]) -> None:
        self.symbols, self.count = [*SPECIAL, *symbols], [1] * self.nspecial + list(counts)
        self.indices = {symbol: index for index, symbol in enumerate(self.symbols)}

    @classmethod
    def load(cls, path: Path) -> "Vocabulary":
        try:
            with path.open(encoding="utf-8-sig") as file:
                lines = filter(None, map(str.rstrip, file))
                rows = [line.removesuffix(OVERWRITE).rsplit(" ", 1) for line in lines]
            return cls([symbol for symbol, _ in rows], [int(count) for _, count in rows])
        except OSError as error:
            raise InputError(f"{path}: {error.strerror}") from None
        except ValueError:
            raise InputError(f"{path}: not a fairseq dictionary") from None

    def save(self, path: Path) -> None:
        rows = list(zip(self.symbols, self.count, strict=True))[self.nspecial :]
        path.write_bytes("".join(f"{symbol} {count}\n" for symbol, count in rows).encode())

    def __len__(self) -> int:
        return len(self.symbols)

    def index(self, symbol: str) -> int:
        return self.indices.get(symbol, UNK)

    def pad(self) -> int:
        return PAD

    def eos(self) -> int:
        return EOS
