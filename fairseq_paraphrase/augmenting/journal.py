"""What a run has found so far, kept on disk so that memory stays flat and a killed run resumes."""

import hashlib
import json
import os
import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import IO, NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import wording


class Found(NamedTuple):
    """One paraphrase."""

    column: int
    text: str
    spans: list[tuple[int, int]]
    meaning: float | None


class Entry(NamedTuple):
    """The outcome for one row."""

    number: int  # from 1
    asked: int
    repeated: int  # paraphrases left out because the data set had their text
    added: list[list[Found]]  # for each new row, a paraphrase of one column or more


class Journal:
    """A line of JSON for each finished row.

    Two runs of one job write the same bytes to the same places, so they need no lock.
    """

    def __init__(self, file: IO[bytes]) -> None:
        self.file, self.rows = file, 0

    def replay(self) -> Iterator[Entry]:
        """The entries up to the first that is cut short, where the next will then be written."""
        self.rows = end = self.file.seek(0)
        for line in self.file:
            try:
                number, asked, repeated, added = json.loads(line)
                entry = Entry(
                    number, asked, repeated, [[Found(*it) for it in row] for row in added]
                )
            except (ValueError, TypeError):
                break
            if number != self.rows + 1 or not line.endswith(b"\n"):
                break
            self.rows, end = number, end + len(line)
            yield entry
        self.file.seek(end)

    def append(self, entry: Entry) -> None:
        self.file.write(f"{json.dumps(entry)}\n".encode())
        self.file.flush()
        self.rows += 1


def journals_of(out: Path) -> list[Path]:
    files = out.parent.glob(f".unfinished-{'?' * 16}-*")
    return [it for it in files if it.name.split("-", 2)[2] == f"{out.name}.journal"]


@contextmanager
def journal_beside(out: Path, job: object) -> Iterator[Journal]:
    """Its name holds a digest of ``job``, so a run with a mistyped flag leaves it alone."""
    digest = hashlib.sha256(ascii(job).encode()).hexdigest()[:16]
    path = out.with_name(f".unfinished-{digest}-{out.name}.journal")
    try:
        out.parent.mkdir(parents=True, exist_ok=True)
        with open(os.open(path, os.O_RDWR | os.O_CREAT, 0o600), "r+b") as file:
            yield Journal(file)
    except OSError as error:
        raise InputError(f"{error.filename or out}: {error.strerror}") from None
    finally:
        if path.is_file() and not path.stat().st_size:
            path.unlink()
    for finished in journals_of(out):
        finished.unlink(missing_ok=True)


class Texts:
    """A set of wordings, which SQLite moves to a temporary file as it grows."""

    def __init__(self, database: sqlite3.Connection) -> None:
        self.database = database
        database.execute("CREATE TABLE texts (digest BLOB PRIMARY KEY) WITHOUT ROWID")

    def add(self, text: str) -> bool:
        """Whether it is new."""
        digest = hashlib.sha256(wording(text).encode(errors="replace")).digest()[:16]
        return (
            self.database.execute("INSERT OR IGNORE INTO texts VALUES (?)", [digest]).rowcount > 0
        )


@contextmanager
def text_set() -> Iterator[Texts]:
    try:
        with closing(sqlite3.connect("")) as database:
            yield Texts(database)
    except sqlite3.OperationalError as error:
        raise InputError(f"the folder for temporary files: {error}; set TMPDIR") from None
