"""A user's data set with one column of text, read so that it can be written back as typed."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats import jsonl
from fairseq_paraphrase.formats.headers import HEADER_SEARCH_ROWS, TEXT_HEADERS, count_known
from fairseq_paraphrase.formats.layout import first_row_as_header
from fairseq_paraphrase.formats.pairs import PairCorpus
from fairseq_paraphrase.formats.sentences import detokenize, is_plain_text, looks_tokenized
from fairseq_paraphrase.formats.table import Row, read_table
from fairseq_paraphrase.formats.text import read_lines, suffix_of, tidy


@dataclass
class Dataset:
    names: list[str]
    rows: list[dict[int, Any]]  # values by column; in JSON Lines a row may lack some
    lines: list[int]  # where each row starts
    column: int  # of the text
    plain: bool = False  # from lines of text
    has_header: bool = True
    quoted: bool = True
    notes: list[str] = field(default_factory=list)

    def text_of(self, row: dict[int, Any]) -> str:
        value = row.get(self.column)
        return value if type(value) is str else ""


def read_dataset(
    path: Path, column: str | None, encoding: str | None = None, quoted: bool | None = None
) -> Dataset:
    if suffix_of(path) in jsonl.SUFFIXES:
        return read_json_dataset(path, column, encoding)
    if is_plain_text(path, encoding):
        lines = read_lines(path, encoding)
        if not is_headed(lines, column):
            numbers = list(range(1, len(lines) + 1))
            return Dataset(["text"], [{0: line} for line in lines], numbers, 0, plain=True)

    table = read_table(path, encoding, quoted)
    if not (filled := table.filled):
        raise InputError(f"{path}: the file holds no text")
    header, index = find_text_column(path, filled, column)
    body = [row for row in filled if header is None or row.line > header.line]
    if header is None:
        names = [f"column{number}" for number in range(1, max(row.width for row in body) + 1)]
    else:  # an unnamed column counts if the header has a cell for it and some row a value
        widest = min(len(header.cells), max((row.width for row in body), default=0))
        names = header.cells[: max(header.width, widest)]
        names += [""] * (index + 1 - len(names))
    dataset = Dataset(names, [], [], index, has_header=header is not None, quoted=table.quoted)
    for row in body:
        if row.width > len(names):
            expected = counted(len(names), "column")
            cause = f"expected {expected}, found {row.width} ({table.describe()})"
            raise InputError.at(path, row.line, cause)
        if header is None or row.cells != header.cells:
            cells = row.cells + [""] * len(names)  # some programs leave out empty cells at the end
            dataset.rows.append(dict(enumerate(cells[: len(names)])))
            dataset.lines.append(row.line)
    if not dataset.rows:
        raise InputError(f"{path}: the file holds no rows below its header")
    if left_out := len(filled) - len(dataset.rows) - dataset.has_header:
        dataset.notes.append(f"left out {left_out} title or repeated header rows")
    return dataset


def is_headed(lines: Sequence[str], column: str | None) -> bool:
    """Whether a file that looks like plain text is a table, with ``column`` in an early line."""
    cells = [line.replace(";", ",").split(",") for line in lines[:HEADER_SEARCH_ROWS]]
    return column is not None and any(len(row) > 1 and matching(row, column) for row in cells)


def matching(names: Sequence[str], wanted: str) -> list[int]:
    """The columns of that name; case and spacing count only where they tell two apart."""
    exact = [index for index, name in enumerate(names) if name == wanted]
    return exact or [i for i, n in enumerate(names) if tidy(n).lower() == tidy(wanted).lower()]


def find_text_column(path: Path, rows: Sequence[Row], column: str | None) -> tuple[Row | None, int]:
    """The header, if there is one, and the column."""
    top = rows[:HEADER_SEARCH_ROWS]
    # Only titles, which are narrower, stand above a header. Further down, "text" is a value.
    headers = [
        row
        for place, row in enumerate(top)
        if count_known(row.cells) > 1 or all(above.width < row.width for above in top[:place])
    ]
    wide = [row for row in headers if row.width > 1]
    if column and column.isdecimal():
        if 1 <= int(column) <= max(row.width for row in top):
            known = (row for row in wide if count_known(row.cells) > 1)
            return next(known, None) or first_row_as_header(rows), int(column) - 1
    else:
        for row in [*wide, *headers]:
            for name in [column] if column else TEXT_HEADERS:
                if len(found := matching(row.cells, name)) > 1:
                    raise InputError.at(path, row.line, f"{len(found)} columns are named {name!r}")
                if found:
                    return row, found[0]
    first = (wide or top)[0]
    cause = f"no column {column!r}" if column else "cannot tell which column holds the text"
    advice = "give --column its name or its number"
    raise InputError.at(path, first.line, f"{cause} among {first.cells!r:.200}; {advice}")


def read_json_dataset(path: Path, column: str | None, encoding: str | None) -> Dataset:
    objects = jsonl.read_objects(path, encoding)
    names = jsonl.keys_of(path, objects)
    candidates = (matching(names, name) for name in ([column] if column else TEXT_HEADERS))
    found = next(filter(None, candidates), [])
    if not found and column and column.isdecimal() and 1 <= int(column) <= len(names):
        found = [int(column) - 1]
    if len(found) != 1:
        cause = f"no single key {column or 'text'!r} among {names!r:.200}; use --column"
        raise InputError.at(path, objects[0][0], cause)
    for line, members in objects:
        if isinstance(members.get(names[found[0]]), list | dict):
            raise InputError.at(path, line, f"{names[found[0]]!r} is not a string")
    places = {name: index for index, name in enumerate(names)}
    rows = [{places[key]: value for key, value in members.items()} for _, members in objects]
    return Dataset(names, rows, [line for line, _ in objects], found[0])


def column_as_sentences(data: Dataset, tokenized: bool | None) -> PairCorpus:
    corpus = PairCorpus(f"the column {data.names[data.column]}, as plain text", unit="sentences")
    texts = [jsonl.to_cell(data.text_of(row)) for row in data.rows]
    if looks_tokenized(texts) if tokenized is None else tokenized:
        texts = detokenize(texts)
        corpus.notes.append("detokenised it; --detokenize off keeps the text as it is")
    for line, text in zip(data.lines, texts, strict=True):
        corpus.add(line, text, text)
    return corpus
