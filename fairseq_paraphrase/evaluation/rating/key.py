"""The key of a rating sheet: which system wrote which row."""

import json
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import MISREADINGS, InputError, check_format_version
from fairseq_paraphrase.formats.text import read_lines

FORMAT_VERSION = 1
QUESTIONS = {"scales": ("relevance", "fluency", "diversity"), "preference": ("best",)}  # by kind


class Option(NamedTuple):
    """One row of the sheet. Systems that wrote the same text share it."""

    line: int  # of the source file
    systems: list[str]


@dataclass(frozen=True)
class Key:
    kind: str
    systems: list[str]
    options: dict[str, Option]  # by the row's id

    def dumps(self) -> str:
        options = {name: option._asdict() for name, option in self.options.items()}
        stored = {"format_version": FORMAT_VERSION, **vars(self), "options": options}
        return json.dumps(stored, indent=1) + "\n"

    @classmethod
    def load(cls, path: Path) -> "Key":
        with suppress(*MISREADINGS):
            stored = json.loads("\n".join(read_lines(path)))
            check_format_version(path, stored["format_version"], FORMAT_VERSION)
            options = {
                name: Option(int(it["line"]), list(it["systems"]))
                for name, it in stored["options"].items()
            }
            key = cls(stored["kind"], list(stored["systems"]), options)
            named = {system for option in options.values() for system in option.systems}
            if key.kind in QUESTIONS and named == set(key.systems):
                return key
        raise InputError(f"{path}: not a whole key, as rating-sheet writes it")
