"""Writing a data set as CSV, TSV, JSON Lines or plain text, whole or not at all."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from itertools import chain
from operator import ne
from pathlib import Path
from typing import Any, TextIO

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import jsonl
from fairseq_paraphrase.formats.dataset import Dataset

# A spreadsheet strips leading spaces, and the quote marks of a file that was written unquoted.
OPENING = re.compile(r'[\s"]*(?:(?P<equals>[=\uff1d])|[+\-@\uff0b\uff0d\uff20])')
RUNNABLE = re.compile(
    r"[^\W\d]\d*[(\uff08]"  # a function call
    r"|[=+\-@*/&^<>,;(]\s*[a-z_][\w.]*\s+\("  # the same, with a space before the bracket
    r"|\|[^|]*!|\][^\]]*!|://|\\\\",  # a link to a program, a workbook, a site or a share
    re.IGNORECASE,
)


def escape_formula(cell: str) -> str:
    """Only what could run something. A phone number, "-ve" or "@support" stays as typed."""
    opening = OPENING.match(cell)
    return f"'{cell}" if opening and (opening["equals"] or RUNNABLE.search(cell)) else cell


def check_file(flag: str, out: Path, inputs: Sequence[Path], overwrite: bool) -> None:
    """Refuse to replace an input, and any other file unless that was asked for."""
    if out.exists() and not out.is_file():
        raise InputError(f"{flag} {out}: is not a file")
    for path in inputs:
        if out.resolve() == path.resolve() or (
            out.exists() and path.exists() and out.samefile(path)
        ):
            raise InputError(f"{flag} {out}: is given twice; choose another name")
    if out.exists() and not overwrite:
        raise InputError(f"{flag} {out}: exists; --overwrite replaces it")


@contextmanager
def replacing(out: Path) -> Iterator[TextIO]:
    """A file that takes the name ``out`` only once it is whole and on disk."""
    out = out.resolve()  # through a link, not over it
    out.parent.mkdir(parents=True, exist_ok=True)
    scratch = out.with_name(f".unfinished-{os.getpid()}-{out.name}")
    try:
        with scratch.open("w", encoding="utf-8", newline="") as file:
            if out.exists():
                scratch.chmod(out.stat().st_mode)
            yield file
            file.flush()
            os.fsync(file.fileno())
        scratch.replace(out)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None
    finally:
        scratch.unlink(missing_ok=True)


def write_dataset(out: Path, like: Dataset, rows: Iterable[dict[int, Any]], escape: bool) -> int:
    """Gives the number of cells escaped. A table in a ``.txt`` file is tab-separated."""
    suffix, escaped = out.suffix.lower(), 0

    def safe(cells: list[str]) -> list[str]:
        nonlocal escaped
        written = list(map(escape_formula, cells))
        escaped += sum(map(ne, written, cells))
        return written

    with replacing(out) as file:
        if suffix in jsonl.SUFFIXES:
            if len(set(like.names)) < len(like.names):
                raise InputError(f"--out {out}: JSON cannot hold two columns of one name")
            objects = ({like.names[i]: value for i, value in row.items()} for row in rows)
            file.writelines(f"{jsonl.to_json(members)}\n" for members in objects)
        elif suffix == ".txt" and like.plain:
            file.writelines(f"{row[like.column]}\n" for row in rows)
        else:
            columns = range(len(like.names))
            body = ([jsonl.to_cell(row.get(column)) for column in columns] for row in rows)
            header = [list(map(jsonl.to_cell, like.names))] if like.has_header else []
            lines = (safe(cells) if escape else cells for cells in chain(header, body))
            if suffix == ".csv" or like.quoted:
                write_quoted(file, lines, "," if suffix == ".csv" else "\t")
            else:  # tab-separated as it came, where quote marks are text
                file.writelines("\t".join(cells) + "\n" for cells in lines)
    return escaped


def write_quoted(file: TextIO, lines: Iterable[list[str]], separator: str) -> None:
    """A spreadsheet set to split at semicolons must not find a formula after one either."""
    plain = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for cells in lines:
        (quoted if re.search(r"\r|[;\t]\s*[=+\-@]", ",".join(cells)) else plain).writerow(cells)
