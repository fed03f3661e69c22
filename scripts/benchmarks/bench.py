"""The data, the model and the sizes that all parts share."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from benchmarks.measure import PARAPHRASE, execute
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.files import read_dataset
from fairseq_paraphrase.formats.text import read_lines

QUORA_FILES = ("quora_duplicate_questions.tsv", "quora_duplicates.tsv")
ORDINARY = "ordinary/dev.tsv"


class Sizes(NamedTuple):
    turns: int  # runs of each contender
    ordinary: int  # sentences for the default model
    tuning_pairs: int
    updates: int  # that are timed
    long_updates: int  # before losses are compared; after fewer, the model writes no sentences
    sentences: int  # for greedy decoding
    lines: int  # of the shorter input, when growth is measured
    pairs: int  # the same for the commands that hold their input; Quora has 149,263


FULL = Sizes(3, 300, 600, 12, 200, 16_384, 3000, 150_000)
QUICK = Sizes(1, 40, 120, 4, 150, 8192, 60, 45_000)


@dataclass
class Bench:
    given: Path  # prepared data, Quora's file, or a folder that holds it
    work: Path
    sizes: Sizes
    checkpoint: Path | None
    sentences: Path | None  # ordinary English

    @classmethod
    def set_up(
        cls, data: Path, work: Path, sizes: Sizes, checkpoint: Path | None, sentences: Path | None
    ) -> "Bench":
        for flag, path in {"--checkpoint": checkpoint, "--sentences": sentences}.items():
            if path and not path.is_file():
                raise InputError(f"{flag} {path}: no such file")
        if not (data / "bin").is_dir():
            files = (folder / it for folder in (data, data / "quora") for it in QUORA_FILES)
            if not (pairs := next((path for path in (data, *files) if path.is_file()), None)):
                raise InputError(f"--data {data}: holds no prepared pairs and no {QUORA_FILES[0]}")
            near = (folder / ORDINARY for folder in pairs.absolute().parents[:2])
            data, sentences = pairs, sentences or next(filter(Path.is_file, near), None)
        return cls(data.resolve(), work, sizes, checkpoint and checkpoint.resolve(), sentences)

    @cached_property
    def data(self) -> Path:
        """As written by prepare."""
        if self.given.is_dir():
            return self.given
        flags = ["--split", "quora1", "--tokens", "gpt2", "--lowercase"]
        execute([*PARAPHRASE, "prepare", self.given, "--out", self.work / "data", *flags])
        return self.work / "data"

    def ordinary(self, count: int) -> list[str]:
        """That many at most, evenly spread over the file."""
        assert self.sentences
        table = read_dataset(self.sentences, None, None, None)
        texts = [str(row.values[table.column]) for row in table.rows()]
        return texts[:: max(1, len(texts) // count)][:count]

    def excerpt(self, kind: str, count: int) -> Path:
        """A file of ``count`` test sources, as "text" or "tokens"; they repeat if need be."""
        lines, path = read_lines(self.data / kind / "test.src"), self.work / f"{kind}{count}.src"
        path.write_text("".join(f"{lines[i % len(lines)]}\n" for i in range(count)), "utf-8")
        return path
