"""Rows of cells, as a delimited file or a sheet has them, and where their header stands."""

from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import USUAL_NAMES, Dataset, Record, matching
from fairseq_paraphrase.formats.headers import (
    HEADER_SEARCH_ROWS,
    SAMPLE_ROWS,
    count_known,
    is_header,
)
from fairseq_paraphrase.formats.text import MOST_COLUMNS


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


def narrow(path: Path, row: Row) -> Row:
    if any(row.cells[MOST_COLUMNS:]):
        raise InputError.at(path, row.line, f"has more than {MOST_COLUMNS:,} columns")
    return row


def read_grid(
    path: Path, rows: Callable[[], Iterator[Row]], column: str | None, described: str
) -> Dataset:
    """Without titles, empty rows and repeated headers. ``column`` helps to find the header."""

    def filled() -> Iterator[Row]:
        return (row for row in rows() if not row.blank)

    if not (top := list(islice(filled(), HEADER_SEARCH_ROWS + SAMPLE_ROWS))):
        raise InputError(f"{path}: the file holds no text")
    header, index = find_text_column(path, top, column)

    def is_data(row: Row) -> bool:
        return header is None or (row.line > header.line and row.cells != header.cells)

    widest = left_out = 0
    for row in filled():
        if is_data(row):
            widest = max(widest, row.width)
        else:
            left_out += row != header
    if not widest:
        raise InputError(f"{path}: the file holds no rows below its header")
    if header is None:
        names = [f"column{number}" for number in range(1, widest + 1)]
    else:  # an unnamed column counts if the header has a cell for it and some row a value
        names = header.cells[: max(header.width, widest)]
        names += [""] * (index + 1 - len(names))

    def records() -> Iterator[Record]:
        for row in filter(is_data, filled()):
            if row.width > len(names):
                cause = f"expected {counted(len(names), 'column')}, found {row.width}"
                raise InputError.at(path, row.line, f"{cause} ({described})")
            cells = row.cells + [""] * len(names)  # some programs leave out empty cells at the end
            yield Record(row.line, dict(enumerate(cells[: len(names)])))

    notes = [f"left out {left_out} title or repeated header rows"] if left_out else []
    return Dataset(path, names, records, index, has_header=header is not None, notes=notes)


def first_row_as_header(rows: Sequence[Row]) -> Row | None:
    """Titles, which fill one cell, may stand above it."""
    start = next((i for i, row in enumerate(rows[:HEADER_SEARCH_ROWS]) if row.width > 1), 0)
    return (
        rows[start]
        if is_header(rows[start].cells, [it.cells for it in rows[start + 1 :]])
        else None
    )


def find_text_column(path: Path, rows: Sequence[Row], column: str | None) -> tuple[Row | None, int]:
    """The header, if there is one, and the column."""
    top = rows[:HEADER_SEARCH_ROWS]
    # Only titles stand above a header. They are narrower, or an empty row parts them from it.
    # Further down, "text" is a value.
    headers = [
        row
        for place, row in enumerate(top)
        if count_known(row.cells) > 1
        or all(above.width < row.width for above in top[:place])
        or (
            max(it.width for it in top) == 1
            and row.line > top[place - 1].line + 1
            and count_known(row.cells)
        )
    ]
    wide = [row for row in headers if row.width > 1]
    if column and column.isdecimal():
        if 1 <= int(column) <= max(row.width for row in top):
            known = (row for row in wide if count_known(row.cells) > 1)
            return next(known, None) or first_row_as_header(rows), int(column) - 1
    else:
        for row in [*wide, *headers]:
            for name in [column] if column else USUAL_NAMES:
                if len(found := matching(row.cells, name)) > 1:
                    raise InputError.at(path, row.line, f"{len(found)} columns are named {name!r}")
                if found:
                    return row, found[0]
    first = (wide or top)[0]
    cause = f"no column {column!r}" if column else "cannot tell which column holds the text"
    advice = "give --column its name or its number"
    raise InputError.at(path, first.line, f"{cause} among {first.cells!r:.200}; {advice}")
