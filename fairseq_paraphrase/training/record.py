"""What a run keeps in its work folder, so that the same command resumes it."""

import json
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, ClassVar, TypeVar

from fairseq_paraphrase.errors import MISREADINGS, InputError, check_format_version
from fairseq_paraphrase.formats.writing import replacing

FORMAT_VERSION = 1
Kind = TypeVar("Kind", bound="Record")


@dataclass
class Record:
    file: ClassVar[str]
    request: dict[str, Any]  # the input's checksums, and the flags that shape the result

    def save(self, work: Path) -> None:
        with replacing(work / self.file) as file:
            json.dump({"format_version": FORMAT_VERSION, **asdict(self)}, file, indent=2)

    @classmethod
    def load(cls: type[Kind], work: Path) -> Kind | None:
        """None where no run has begun."""
        if all(path.name.startswith(".unfinished-") for path in work.iterdir()):
            return None
        try:
            stored = json.loads((work / cls.file).read_text(encoding="utf-8"))
            check_format_version(work / cls.file, stored.pop("format_version"), FORMAT_VERSION)
            return cls(**stored)
        except MISREADINGS:
            raise InputError(f"{work}: is in the way, and is not a run that can resume") from None

    def differences(self, request: dict[str, Any]) -> set[str]:
        return {name for name, _ in request.items() ^ self.request.items()}


def other_run(work: Path, differences: set[str]) -> InputError:
    return InputError(
        f"{work}: holds a run that differs in its {' and '.join(sorted(differences))}; "
        "choose another --out, or start afresh with --overwrite"
    )


def beside(out: Path, suffix: str) -> Path:
    """A folder that belongs to the model ``out``, which may be named like "."."""
    return Path(f"{out if out.name == out.resolve().name else out.resolve()}.{suffix}")
