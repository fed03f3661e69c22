"""Data sets as CSV, as tab-separated values, or as plain lines."""

from collections.abc import Iterator
from functools import partial
from itertools import chain
from operator import ne
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import conll
from fairseq_paraphrase.formats.dataset import Dataset, Destination, Reading, Record, matching
from fairseq_paraphrase.formats.delimited import Delimited, is_prose, sample_lines
from fairseq_paraphrase.formats.grid import read_grid
from fairseq_paraphrase.formats.headers import HEADER_SEARCH_ROWS
from fairseq_paraphrase.formats.jsonl import to_cell
from fairseq_paraphrase.formats.text import Lines, suffix_of
from fairseq_paraphrase.formats.writing import escape_formula, write_quoted


def read(path: Path, reading: Reading) -> Dataset:
    """The content tells a table from plain lines and from CoNLL, as any may be named .txt."""
    lines, column = Lines(path, reading.encoding), reading.column
    if conll.tag_column(sample := sample_lines(lines)) is not None:
        return conll.from_lines(lines, column)
    if any(line.startswith("## intent:") for line in sample):
        advice = "turn it into YAML with Rasa 2's 'rasa data convert nlu'"
        raise InputError(f"{path}: is Rasa's former Markdown format; {advice}")
    cells = [line.replace(";", ",").split(",") for line in sample[:HEADER_SEARCH_ROWS]]
    headed = column is not None and any(len(row) > 1 and matching(row, column) for row in cells)
    if suffix_of(path) not in (".csv", ".tsv") and is_prose(sample) and not headed:
        return Dataset(path, ["text"], partial(as_rows, lines), 0, writers={".txt": write_lines})
    table = Delimited(path, lines, reading.quoted)
    data = read_grid(path, table.rows, column, table.describe())
    if not table.quoted:
        data.writers = dict.fromkeys((".tsv", ".txt"), write_unquoted)
    return data


def as_rows(lines: Lines) -> Iterator[Record]:
    return (Record(number, {0: line}) for number, line in enumerate(lines, 1))


def write_lines(data: Dataset, out: Destination) -> None:
    out.file.writelines(f"{row.values[0]}\n" for row in data.rows())


def write(data: Dataset, out: Destination, separator: str) -> None:
    write_quoted(out.file, cells_of(data, out), separator)


def write_unquoted(data: Dataset, out: Destination) -> None:
    """Tab-separated as it came, where quote marks are text."""
    out.file.writelines("\t".join(cells) + "\n" for cells in cells_of(data, out))


def cells_of(data: Dataset, out: Destination) -> Iterator[list[str]]:
    body = (map(row.values.get, range(len(data.names))) for row in data.rows())
    for values in chain([data.names] if data.has_header else [], body):
        cells = list(map(to_cell, values))
        written = list(map(escape_formula, cells)) if out.escape else cells
        out.escaped += sum(map(ne, written, cells))
        yield written
