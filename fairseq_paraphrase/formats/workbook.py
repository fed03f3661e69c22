"""Excel workbooks, through openpyxl. Text is written as text, and never as a formula."""

import re
import warnings
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import replace
from datetime import date, time, timedelta
from functools import partial
from itertools import chain
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import Dataset, Destination, Reading, Record
from fairseq_paraphrase.formats.grid import Row, narrow, read_grid
from fairseq_paraphrase.formats.jsonl import Number, to_cell
from fairseq_paraphrase.formats.text import opened

MOST_ROWS, LONGEST_CELL, MOST_DIGITS = 1_048_576, 32_767, 15  # Excel's limits
MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
NOT_IN_XML = re.compile(r"[\x00-\x08\x0b\x0c\x0e-\x1f\ufffe\uffff]")


class Typed(str):
    """The spelling of a number, a date or a truth value."""

    value: Any


@contextmanager
def workbook(path: Path, formulas: bool = False) -> Iterator[Any]:
    import openpyxl  # slow to import

    warnings.filterwarnings("ignore", module="openpyxl")  # of styles that it would not save
    with opened(path) as file:
        try:
            book = openpyxl.load_workbook(file, read_only=True, data_only=not formulas)
            with closing(book):
                yield book
        except (InputError, MemoryError):
            raise
        except Exception as error:  # a damaged workbook can raise almost anything
            raise InputError(f"{path}: is not a readable .xlsx workbook ({error!r:.80})") from None


def sheet_names(path: Path) -> list[str]:
    with workbook(path) as book:
        sheets = sorted(book.worksheets, key=lambda sheet: sheet.sheet_state != "visible")
        return [sheet.title for sheet in sheets]


def sheet_rows(path: Path, name: str) -> Iterator[Row]:
    """A formula gives its stored result, or its own text if it was never computed.

    A cell that is merged down over several rows, as a label often is, counts in each of them.
    """
    with workbook(path) as results, workbook(path, formulas=True) as formulas:
        sheets = results[name], formulas[name]
        for sheet in sheets:
            sheet.reset_dimensions()  # some programs store a wrong size
        merged = merged_cells(sheets[0])
        above: dict[int, tuple[str, int]] = {}  # by column, a merged cell's value and last row
        for number, rows in enumerate(zip(*sheets, strict=True), 1):
            pairs = zip(*rows, strict=True)
            cells = [b if a.value is None and a.data_type != "str" else a for a, b in pairs]
            row = Row(number, list(map(spelling, cells)))
            for column, cell in enumerate(row.cells):
                if last := merged.get((number, column)):
                    above[column] = cell, last
            above = {column: it for column, it in above.items() if it[1] >= number}
            for column, (cell, _) in () if row.blank else above.items():
                row.cells.extend([""] * (column + 1 - len(row.cells)))
                row.cells[column] = cell
            yield narrow(path, row)


def merged_cells(sheet: Any) -> dict[tuple[int, int], int]:
    """The last row of each, by its first row and column. A streamed sheet does not list them."""
    from openpyxl.utils import column_index_from_string

    end = b""
    with sheet._get_source() as xml:
        while block := xml.read(2**20):
            _, mark, rest = (end + block).partition(b"mergeCells")
            end = mark + rest or block[-10:]
    return {
        (int(first), column_index_from_string(letters.decode()) - 1): int(last)
        for letters, first, last in MERGED.findall(end)
    }


def spelling(cell: Any) -> str:
    if cell.value is None or isinstance(cell.value, str):
        return (cell.value or "").replace("_x000D_", "\r")  # Excel's spelling
    if type(cell.value) is int and re.fullmatch("00+", cell.number_format):
        return str(cell.value).zfill(len(cell.number_format))  # an id that is shown as 003
    typed = Typed(to_cell(cell.value))
    typed.value = cell.value
    return typed


def read(path: Path, reading: Reading) -> Dataset:
    """The first sheet that has the column of text."""
    refusals = []
    for name in (names := sheet_names(path)):
        try:
            grid = read_grid(path, partial(sheet_rows, path, name), reading.column, "a workbook")
            break
        except InputError as error:
            refusals.append(error)
    else:
        raise refusals[0] if refusals else InputError(f"{path}: the file holds no text")
    if len(names) > 1:
        others = counted(len(names) - 1, "other sheet")
        grid.notes.append(f"read the sheet {name!r}, and left out {others}")

    def rows() -> Iterator[Record]:
        for line, cells, _ in grid.rows():
            yield Record(line, {i: getattr(it, "value", it or None) for i, it in cells.items()})

    return replace(grid, names=list(map(str, grid.names)), rows=rows, unit="row")


def write(data: Dataset, out: Destination) -> None:
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    def cell_of(line: int, value: Any) -> Any:
        if isinstance(value, Number) and re.fullmatch(r"-?\d+(\.\d*[1-9])?", value):
            value = float(value) if len(value) <= MOST_DIGITS else value
        if value is None or stays_typed(value):
            return value
        if len(text := to_cell(value)) > LONGEST_CELL or NOT_IN_XML.search(text):
            cause = f"a control character or over {LONGEST_CELL:,} characters in a cell"
            raise data.error(line, f"a workbook cannot hold {cause}; choose another --out")
        cell = WriteOnlyCell(sheet, text)
        cell.data_type, cell.number_format = "s", "@"
        return cell if text else None

    book = Workbook(write_only=True)
    sheet = book.create_sheet()
    header = [Record(1, dict(enumerate(data.names)))] if data.has_header else []
    try:
        for number, (line, values, _) in enumerate(chain(header, data.rows()), 1):
            if number > MOST_ROWS:
                raise InputError(f"--out {out.path}: a sheet holds only {MOST_ROWS:,} rows")
            sheet.append([cell_of(line, values.get(it)) for it in range(len(data.names))])
    finally:  # saving also ends openpyxl's own scratch file
        book.save(out.file.buffer)


def stays_typed(value: Any) -> bool:
    """Excel would round a long number, and has no time zones."""
    if isinstance(value, int | float):
        return abs(value) < 10**MOST_DIGITS
    return isinstance(value, date | time | timedelta) and not getattr(value, "tzinfo", None)
