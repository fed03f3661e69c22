"""Writing a teacher's outputs as pairs, a stretch at a time, so that a stopped run goes on."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice, tee
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.jsonl import to_json
from fairseq_paraphrase.training.record import Record

PAIRS = "pairs.jsonl"
STRETCH = 1024  # sentences

# From sentences, and the number of those before them, to the outputs for each.
Teacher = Callable[[Iterator[str], int], Iterator[Sequence[str]]]


@dataclass
class Progress(Record):
    file = "progress.json"
    sentences: int = 0
    pairs: int = 0
    size: int = 0  # of the whole stretches in the file, in bytes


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
