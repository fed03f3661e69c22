"""Delimited files: which separator, whether quotes are syntax or text, and the rows."""

import csv
import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.corpus import jsonl
from fairseq_paraphrase.corpus.text import LONGEST_LINE, MOST_COLUMNS, read_lines
from fairseq_paraphrase.errors import InputError

TABLES = (".csv", ".tsv", *jsonl.SUFFIXES)
SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
SEPARATOR_HINT = re.compile(r'"?sep=([\t,;|])"?')  # a first line that Excel understands
SAMPLE_LINES = 200
LONG_FIELD = re.compile(r'([^"\t,;|]{1000})[^"\t,;|]+')
QUOTED_FIELD = re.compile(r'"(?:[^"]|"")*"')


class Row(NamedTuple):
    line: int  # where the row starts, counted from 1
    cells: list[str]

    @property
    def blank(self) -> bool:
        return not any(cell.strip() for cell in self.cells)


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    separator: str  # empty for JSON Lines
    quoted: bool

    def describe(self) -> str:
        if not self.separator:
            return "JSON Lines"
        return f"{SEPARATORS[self.separator]}-separated, quoting {'on' if self.quoted else 'off'}"


def read_table(path: Path, encoding: str | None = None, quoted: bool | None = None) -> Table:
    """Read every row as text. With ``quoted=None`` the file's content decides on quoting."""
    if path.suffix.lower() in jsonl.SUFFIXES:
        objects = jsonl.read_objects(path, encoding)
        names = jsonl.keys_of(path, objects)
        body = [Row(line, [jsonl.to_cell(it.get(name)) for name in names]) for line, it in objects]
        return Table([Row(0, names), *body], "", True)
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
    if guessed and quoted:
        refuse_swallowed_rows(path, rows, lines, separator)
    return Table(rows, separator, quoted)


def has_tabs(lines: Sequence[str]) -> bool:
    return "\t" in lines[0] or 2 * sum("\t" in line for line in lines) >= len(lines)


def find_separator(path: Path, lines: Sequence[str]) -> str:
    """Tabs where the first line or most lines have one, or else what gives the most even rows."""
    sample = [line for line in lines if line.strip()][:SAMPLE_LINES]
    if has_tabs(sample):
        return "\t"

    # Of a longer field than the csv module takes by default, the start is enough here.
    starts = [LONG_FIELD.sub(r"\1", line) for line in sample]

    def even_rows(separator: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(csv.Error):  # the rows up to there count
            for row in csv.reader(starts, delimiter=separator, skipinitialspace=True, strict=True):
                widths[len(row)] += len(row) > 1
        return max(widths.values(), default=0)

    best, second, *_ = sorted(SEPARATORS, key=even_rows, reverse=True)
    if even_rows(best) == 0:
        return "\t"
    if even_rows(best) == even_rows(second):
        raise InputError(
            f"{path}: both {best!r} and {second!r} could separate the columns; "
            f"say which in a new first line, such as sep={second}"
        )
    return best


def uses_quoting(path: Path, lines: Sequence[str]) -> bool:
    """Whether a tab-separated file was written with CSV quoting.

    Guessing wrong is silent: a quoting reader takes a sentence that merely opens with a quote
    mark as the start of a long field, and swallows the rows up to the next one.
    """
    plain = [row for row in parse_plain(lines, "\t") if not row.blank]
    width = Counter(len(row.cells) for row in plain).most_common(1)[0][0]
    with_quotes = [
        cell for row in plain if len(row.cells) == width for cell in row.cells if '"' in cell
    ]
    well_formed = [cell for cell in with_quotes if QUOTED_FIELD.fullmatch(cell)]
    if all(len(row.cells) == width for row in plain):
        return bool(well_formed) and len(well_formed) == len(with_quotes)

    # Uneven lines are either fields with line breaks, which quoting explains, or damage.
    try:
        quoted = [row for row in parse_quoted(path, lines, "\t") if not row.blank]
    except InputError:
        return 2 * len(well_formed) > len(with_quotes)
    if len({len(row.cells) for row in quoted}) == 1 and len(quoted) < len(plain):
        return True
    return any(cell.startswith('"') for cell in with_quotes) and all(
        QUOTED_FIELD.fullmatch(cell) or cell.count('"') % 2 for cell in with_quotes
    )


def refuse_swallowed_rows(
    path: Path, rows: Sequence[Row], lines: Sequence[str], separator: str
) -> None:
    """A row that spans lines which are all whole rows too may be the work of two stray quotes."""
    for row in rows:
        span = lines[row.line - 1 : row.line + sum(cell.count("\n") for cell in row.cells)]
        filled = [line for line in span if line.strip()]
        if len(filled) > 1 and all(line.count(separator) >= len(row.cells) - 1 for line in filled):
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
