"""A user's data set, as the reader of any format gives it and the writer of any format takes it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple, TextIO

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.headers import TEXT_HEADERS, TOKEN_HEADERS
from fairseq_paraphrase.formats.text import MOST_COLUMNS, tidy

USUAL_NAMES = (*TEXT_HEADERS, *TOKEN_HEADERS)  # of the column that holds the text

Values = dict[int, Any]  # by column, as names may repeat; a JSON object may lack some


class Record(NamedTuple):
    line: int  # where it starts in the file, from 1; an added row has that of its original
    values: Values
    added: bool = False


class Reading(NamedTuple):
    """What the user said about a file. None lets its content decide."""

    column: str | None = None
    encoding: str | None = None
    quoted: bool | None = None


@dataclass
class Destination:
    path: Path
    file: TextIO  # binary formats write to its buffer
    escape: bool  # cells that a spreadsheet would run
    escaped: int = 0


Writer = Callable[["Dataset", Destination], None]


@dataclass
class Dataset:
    path: Path
    names: list[str]
    rows: Callable[[], Iterator[Record]]  # each call goes through the file again
    column: int  # of the text
    has_header: bool = True
    unit: str = "line"  # what ``Record.line`` counts
    notes: list[str] = field(default_factory=list)
    # For an output with one of these endings, a writer that keeps the input's own layout.
    writers: dict[str, Writer] = field(default_factory=dict)
    can_hold: Callable[[Values], bool] = bool  # whether its syntax can spell a new row

    def error(self, line: int, cause: str) -> InputError:
        return InputError(f"{self.path}, {self.unit} {line}: {cause}")

    def text_of(self, row: Record, column: int) -> str:
        """Empty for a number or a missing value."""
        if isinstance(value := row.values.get(column), list | dict):
            raise self.error(row.line, f"{self.names[column]!r:.60} is not a string")
        return value if type(value) is str else ""


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of that name; case and spacing count only where they tell two apart."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [i for i, n in enumerate(names) if tidy(n).lower() == tidy(wanted).lower()]


def find_column(path: Path, names: Sequence[str], wanted: str | None, flag: str) -> int:
    """By name, or by number from 1. With nothing ``wanted``, the one that has a text's name."""
    candidates = (matching(names, name) for name in ([wanted] if wanted else USUAL_NAMES))
    if len(found := next(filter(None, candidates), [])) == 1:
        return found[0]
    if wanted and wanted.isdecimal() and 1 <= int(wanted) <= len(names):
        return int(wanted) - 1
    cause = f"no single column {wanted or 'text'!r} among {names!r:.200}"
    raise InputError(f"{path}: {cause}; give {flag} its name or its number")


Objects = Callable[[], Iterable[tuple[int, dict[str, Any]]]]  # each with its line


def keys_of(path: Path, objects: Objects) -> list[str]:
    """All keys, in the order in which they first occur."""
    found: dict[str, Any] = {}
    for line, members in objects():
        found |= members
        if len(found) > MOST_COLUMNS:
            cause = f"the file has more than {MOST_COLUMNS:,} different keys"
            raise InputError.at(path, line, cause)
    if not found:
        raise InputError(f"{path}: the file holds no text")
    return list(found)


def of_objects(path: Path, objects: Objects, column: str | None) -> Dataset:
    """A data set whose columns are the objects' keys."""
    names = keys_of(path, objects)
    places = {name: index for index, name in enumerate(names)}

    def rows() -> Iterator[Record]:
        for line, members in objects():
            yield Record(line, {places[key]: value for key, value in members.items()})

    return Dataset(path, names, rows, find_column(path, names, column, "--column"))


def refuse_repeated_names(data: Dataset, out: Destination) -> None:
    if len(set(data.names)) < len(data.names):
        raise InputError(f"--out {out.path}: this format cannot hold two columns of one name")
