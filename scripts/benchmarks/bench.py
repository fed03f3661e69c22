"""The data, the model and the sizes that all parts share."""

from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import PARAPHRASE, execute
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines

QUORA_FILES = ("quora_duplicate_questions.tsv", "quora_duplicates.tsv")


class Sizes(NamedTuple):
    turns: int  # runs of each contender
    updates: int  # that are timed
    long_updates: int  # before losses are compared
    sentences: int  # for greedy decoding
    lines: int  # of the shorter input, when growth is measured
    pairs: int  # the same for the commands that hold their input; Quora has 149,263


FULL, QUICK = Sizes(3, 12, 200, 16_384, 30_000, 150_000), Sizes(1, 4, 30, 8192, 500, 500)


@dataclass
class Bench:
    data: Path  # as written by prepare
    work: Path
    sizes: Sizes
    checkpoint: Path | None

    @classmethod
    def set_up(cls, data: Path, work: Path, sizes: Sizes, checkpoint: Path | None) -> "Bench":
        if checkpoint and not checkpoint.is_file():
            raise InputError(f"--checkpoint {checkpoint}: no such file")
        if not (data / "bin").is_dir():
            files = (
                data,
                *(folder / it for folder in (data, data / "quora") for it in QUORA_FILES),
            )
            if not (pairs := next((path for path in files if path.is_file()), None)):
                raise InputError(f"--data {data}: holds no prepared pairs and no {QUORA_FILES[0]}")
            data, flags = work / "data", ["--split", "quora1", "--tokens", "gpt2", "--lowercase"]
            execute([*PARAPHRASE, "prepare", pairs, "--out", data, *flags])
        return cls(data.resolve(), work, sizes, checkpoint and checkpoint.resolve())

    def excerpt(self, kind: str, count: int) -> Path:
        """A file of ``count`` test sources, as "text" or "tokens"; they repeat if need be."""
        lines, path = read_lines(self.data / kind / "test.src"), self.work / f"{kind}{count}.src"
        path.write_text("".join(f"{lines[i % len(lines)]}\n" for i in range(count)), "utf-8")
        return path
