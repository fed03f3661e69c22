"""Writing a file whole or not at all, with cells that no spreadsheet runs."""

import csv
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import TextIO

from fairseq_paraphrase.errors import InputError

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


def write_quoted(file: TextIO, lines: Iterable[list[str]], separator: str) -> None:
    """A spreadsheet set to split at semicolons must not find a formula after one either."""
    plain = csv.writer(file, delimiter=separator, lineterminator="\n")
    quoted = csv.writer(file, delimiter=separator, lineterminator="\n", quoting=csv.QUOTE_ALL)
    for cells in lines:
        (quoted if re.search(r"\r|[;\t]\s*[=+\-@]", ",".join(cells)) else plain).writerow(cells)
