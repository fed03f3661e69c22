"""Writing a teacher's outputs as pairs, a stretch at a time, so that a stopped run goes on."""

import json
import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass
from itertools import islice, tee
from pathlib import Path
from typing import Any

from fairseq_paraphrase.corpus.jsonl import to_json
from fairseq_paraphrase.corpus.writing import replacing
from fairseq_paraphrase.errors import InputError, check_format_version

PAIRS, PROGRESS = "pairs.jsonl", "progress.json"
FORMAT_VERSION = 1
STRETCH = 1024  # sentences

# From sentences, and the number of those before them, to the outputs for each.
Teacher = Callable[[Iterator[str], int], Iterator[Sequence[str]]]


@dataclass
class Progress:
    request: dict[str, Any]  # all that shapes the pairs
    sentences: int = 0
    pairs: int = 0
    size: int = 0  # of the whole stretches in the file, in bytes

    def save(self, work: Path) -> None:
        with replacing(work / PROGRESS) as file:
            json.dump({"format_version": FORMAT_VERSION, **asdict(self)}, file, indent=2)

    @classmethod
    def load(cls, work: Path) -> "Progress":
        try:
            stored = json.loads((work / PROGRESS).read_text(encoding="utf-8"))
            check_format_version(work / PROGRESS, stored.pop("format_version"), FORMAT_VERSION)
            return cls(**stored)
        except (OSError, ValueError, KeyError, TypeError, AttributeError):
            raise InputError(f"{work}: is in the way, and is not a run that can resume") from None


def teach(
    teacher: Teacher, sentences: Iterable[str], progress: Progress, work: Path
) -> Iterator[Progress]:
    """Gives the progress after each stretch. The pairs get their name once they are complete."""
    unfinished = work / f"{PAIRS}.unfinished"
    if progress.size > (unfinished.stat().st_size if unfinished.exists() else 0):
        raise InputError(f"{unfinished}: is shorter than it was; start afresh with --overwrite")
    sources, inputs = tee(islice(sentences, progress.sentences, None))
    results = zip(sources, teacher(inputs, progress.sentences), strict=True)
    with unfinished.open("ab") as file:
        file.truncate(progress.size)
        while stretch := list(islice(results, STRETCH)):
            pairs = [{"source": x, "target": y} for x, ys in stretch for y in ys if y.strip()]
            progress.size += file.write("".join(f"{to_json(it)}\n" for it in pairs).encode())
            file.flush()
            os.fsync(file.fileno())
            progress.sentences += len(stretch)
            progress.pairs += len(pairs)
            progress.save(work)
            yield progress
    unfinished.replace(work / PAIRS)
