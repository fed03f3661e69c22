"""Delimited files: which separator, whether quotes are syntax or text, and the rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import jsonl
from fairseq_paraphrase.formats.headers import HEADER_SEARCH_ROWS, SAMPLE_ROWS, count_known
from fairseq_paraphrase.formats.text import LONGEST_LINE, MOST_COLUMNS, read_lines, suffix_of

TABLES = (".csv", ".tsv", *jsonl.SUFFIXES)
STRUCTURED = (".yml", ".yaml", ".xml", ".tmx", ".html", ".htm", ".conll", ".conllu", ".rtf")
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
SEPARATOR_HINT = re.compile(r'"?sep=([\t,;|])"?')  # a first line that Excel understands
QUOTED_FIELD = re.compile(r'"(?:[^"]|"")*"')


class Row(NamedTuple):
    line: int  # where the row starts, counted from 1
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)

    @property
    def width(self) -> int:
        """The number of cells, without the empty ones that spreadsheets add on the right."""
        return max((number for number, cell in enumerate(self.cells, 1) if cell.strip()), default=0)


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    separator: str  # empty for JSON Lines
    quoted: bool

    @cached_property
    def filled(self) -> list[Row]:
        return [row for row in self.rows if not row.blank]

    @property
    def keys(self) -> Row | None:
        """The header of JSON Lines, which is no line of the file."""
        return None if self.separator else self.rows[0]

    def describe(self) -> str:
        if not self.separator:
            return "JSON Lines"
        return f"{SEPARATORS[self.separator]}-separated, quoting {'on' if self.quoted else 'off'}"


def read_table(path: Path, encoding: str | None = None, quoted: bool | None = None) -> Table:
    """Read every row as text. With ``quoted=None`` the file's content decides on quoting."""
    if suffix_of(path) in jsonl.SUFFIXES:
        objects = jsonl.read_objects(path, encoding)
        names = jsonl.keys_of(path, objects)
        body = [Row(line, [jsonl.to_cell(it.get(name)) for name in names]) for line, it in objects]
        return Table([Row(0, names), *body], "", True)
    refuse_structured(path)
    lines = read_lines(path, encoding)
    declared = SEPARATOR_HINT.fullmatch(lines[0]) if lines else None
    if declared:
        lines[0] = ""
    if not any(line.strip() for line in lines):
        raise InputError(f"{path}: the file holds no text")
    separator = declared[1] if declared else find_separator(path, lines)

    guessed = quoted is None
    if quoted is None:
        quoted = separator != "\t" or uses_quoting(path, lines)
    rows = parse_quoted(path, lines, separator) if quoted else parse_plain(lines, separator)
    if wide := next((row for row in rows if any(row.cells[MOST_COLUMNS:])), None):
        raise InputError.at(path, wide.line, f"has more than {MOST_COLUMNS:,} columns")
    if guessed and quoted and separator == "\t":
        refuse_swallowed_rows(path, rows, lines)
    return Table(rows, separator, quoted)


def refuse_structured(path: Path) -> None:
    """Its markup would be taken for text."""
    if (suffix := suffix_of(path)) in STRUCTURED:
        cause = f"{suffix} files are not read; save the text as CSV, JSON Lines or plain text"
        raise InputError(f"{path}: {cause}")


def has_tabs(lines: Sequence[str]) -> bool:
    """Whether most lines have a tab that is no indent."""
    return 2 * sum("\t" in line.lstrip() for line in lines) >= len(lines)


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def find_separator(path: Path, lines: Sequence[str]) -> str:
    """The one between a header's known names, or else the one that gives the most even rows."""
    sample = [line for line in lines if line.strip()][:SAMPLE_ROWS]
    usual = "," if suffix_of(path) == ".csv" else "\t"
    if has_tabs(sample):
        return "\t"
    for line in sample[:HEADER_SEARCH_ROWS]:
        for separator in SEPARATORS:
            if len(cells := split_line(line, separator)) > 1 and count_known(cells):
                return separator
    if count_known(sample[:1]):  # the header of a single column
        return usual

    def even_rows(separator: str) -> int:
        widths = Counter(len(split_line(line, separator)) for line in sample)
        return max((count for width, count in widths.items() if width > 1), default=0)

    best, second, *_ = sorted(SEPARATORS, key=even_rows, reverse=True)
    if even_rows(best) == even_rows(second) > 0:
        raise InputError(
            f"{path}: both {best!r} and {second!r} could separate the columns; "
            f"say which in a new first line, such as sep={second}"
        )
    return best if even_rows(best) else usual


def uses_quoting(path: Path, lines: Sequence[str]) -> bool:
    """Spreadsheets write tab-separated files with CSV's quoting, and most corpora come without."""
    plain = [row.cells for row in parse_plain(lines, "\t") if not row.blank]
    whole = [bool(QUOTED_FIELD.fullmatch(cell)) for cells in plain for cell in cells if '"' in cell]
    if not whole or len(set(map(len, plain))) == 1:
        return bool(whole) and all(whole)
    with suppress(InputError):  # quoted line breaks would explain the uneven lines
        return bool(parse_quoted(path, lines, "\t"))
    return 2 * sum(whole) > len(whole)


def refuse_swallowed_rows(path: Path, rows: Sequence[Row], lines: Sequence[str]) -> None:
    """A row that spans lines which all have a row's tabs may be the work of two stray quotes."""
    for row in rows:
        span = lines[row.line - 1 : row.line + sum(cell.count("\n") for cell in row.cells)]
        tabs = [line.count("\t") for line in span if line.strip()]
        if len(tabs) > 1 and min(tabs) >= max(len(row.cells) - 1, 1):
            cause = (
                f"a quote mark joins {len(span)} lines that each look like a row; "
                "use --quoting off if they are rows, or --quoting on if they are one"
            )
            raise InputError.at(path, row.line, cause)


def parse_plain(lines: Sequence[str], separator: str) -> list[Row]:
    return [Row(number, line.split(separator)) for number, line in enumerate(lines, 1)]


def parse_quoted(path: Path, lines: Sequence[str], separator: str) -> list[Row]:
    """Spaces after a separator are text, unless they stand before a quoted field."""
    rows = parse_csv(path, lines, separator, skip_spaces=True)
    with suppress(InputError):
        as_typed = parse_csv(path, lines, separator, skip_spaces=False)
        if stripped(as_typed) == stripped(rows):
            return as_typed
    return rows


def stripped(rows: Sequence[Row]) -> list[list[str]]:
    return [[cell.lstrip(" ") for cell in row.cells] for row in rows]


def parse_csv(path: Path, lines: Sequence[str], separator: str, skip_spaces: bool) -> list[Row]:
    ended = (f"{line}\n" for line in lines)
    reader = csv.reader(ended, delimiter=separator, skipinitialspace=skip_spaces, strict=True)
    rows, start, usual_limit = [], 1, csv.field_size_limit(LONGEST_LINE)
    try:
        for cells in reader:
            rows.append(Row(start, cells))
            start = reader.line_num + 1
    except csv.Error as error:
        fault = f"broken quoting ({error})".replace("\t", "\\t")
        if "field limit" in fault:
            fault = f"a quoted field is longer than {LONGEST_LINE:,} characters"
        cause = f"{fault}; if quote marks are plain text here, use --quoting off"
        raise InputError.at(path, start, cause) from None
    finally:
        csv.field_size_limit(usual_limit)
    return rows
