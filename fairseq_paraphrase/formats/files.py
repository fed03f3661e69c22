"""The formats of data sets, each known by the ending of a file's name."""

import gzip
import io
import tempfile
from collections.abc import Callable
from contextlib import nullcontext
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import conll, jsonl, parquet, rasa, separated, workbook
from fairseq_paraphrase.formats.dataset import Dataset, Destination, Reading, Writer
from fairseq_paraphrase.formats.table import refuse_structured
from fairseq_paraphrase.formats.text import suffix_of
from fairseq_paraphrase.formats.writing import replacing


class Format(NamedTuple):
    read: Callable[[Path, Reading], Dataset]
    write: Writer | None = None  # None where only a data set of this format can be written so


FORMATS = {
    ".csv": Format(separated.read, partial(separated.write, separator=",")),
    ".tsv": Format(separated.read, partial(separated.write, separator="\t")),
    ".txt": Format(separated.read, partial(separated.write, separator="\t")),
    ".jsonl": Format(jsonl.read, jsonl.write),
    ".ndjson": Format(jsonl.read, jsonl.write),
    ".json": Format(jsonl.read, partial(jsonl.write, array=True)),
    ".xlsx": Format(workbook.read, workbook.write),
    ".parquet": Format(parquet.read, parquet.write),
    **dict.fromkeys(rasa.SUFFIXES, Format(rasa.read)),
    **dict.fromkeys(conll.SUFFIXES, Format(conll.read)),
}


def read_dataset(
    path: Path, column: str | None = None, encoding: str | None = None, quoted: bool | None = None
) -> Dataset:
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: is not a file; a data set is read more than once")
    if suffix_of(path) not in FORMATS:
        refuse_structured(path)
    return FORMATS.get(suffix_of(path), FORMATS[".txt"]).read(
        path, Reading(column, encoding, quoted)
    )


def writer_for(out: Path, data: Dataset) -> Writer:
    writers = {suffix: it.write for suffix, it in FORMATS.items() if it.write} | data.writers
    if suffix_of(out) not in writers:
        endings = ", ".join(filter(None, writers))
        raise InputError(f"--out {out}: for this input the name must end in one of {endings}")
    return writers[suffix_of(out)]


def rehearse(out: Path, data: Dataset) -> None:
    """Refuse now what ``write_dataset`` would refuse after hours of work."""
    folder = next(it for it in out.absolute().parents if it.exists())
    try:
        with tempfile.TemporaryFile("w", encoding="utf-8", dir=folder) as file:
            writer_for(out, data)(data, Destination(out, file, escape=False))
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None


def write_dataset(out: Path, data: Dataset, escape: bool) -> int:
    """Gives the number of cells escaped."""
    with replacing(out) as plain:
        packed: Any = nullcontext(plain)
        if out.suffix.lower() == ".gz":  # with no name or time, so that equal runs give equal files
            zipped = gzip.GzipFile("", "wb", fileobj=plain.buffer, mtime=0)
            packed = io.TextIOWrapper(zipped, "utf-8", newline="")
        with packed as file:
            writer_for(out, data)(data, destination := Destination(out, file, escape))
    return destination.escaped
