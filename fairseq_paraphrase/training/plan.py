"""What a run of ``train`` decided, stored so that running it again resumes the same run."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any

from fairseq_paraphrase.corpus.writing import replacing
from fairseq_paraphrase.errors import InputError, check_format_version

FILE = "plan.json"
FORMAT_VERSION = 1


@dataclass
class Plan:
    request: dict[str, Any]  # the input's checksums, and the flags that shape the result
    minutes: float
    unit: str = ""  # "pairs" or "sentences", once the data is prepared
    flags: list[str] | None = None  # for fairseq-train, without its folders
    trained: bool = False

    def save(self, work: Path) -> None:
        with replacing(work / FILE) as file:
            json.dump({"format_version": FORMAT_VERSION, **asdict(self)}, file, indent=2)

    @classmethod
    def load(cls, work: Path) -> "Plan":
        try:
            stored = json.loads((work / FILE).read_text(encoding="utf-8"))
            check_format_version(work / FILE, stored.pop("format_version"), FORMAT_VERSION)
            return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{work}: is in the way, and is not a run that can resume") from None


def checksums(paths: Sequence[Path]) -> list[str]:
    digests = [hashlib.sha256() for _ in paths]
    for path, digest in zip(paths, digests, strict=True):
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return [digest.hexdigest() for digest in digests]
