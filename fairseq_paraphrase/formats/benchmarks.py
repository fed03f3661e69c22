"""The evaluation sets of Roy and Grangier, in their published layouts, as untokenised text."""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.delimited import has_tabs
from fairseq_paraphrase.formats.grid import Row
from fairseq_paraphrase.formats.headers import PAIR_HEADERS
from fairseq_paraphrase.formats.layout import find_header, header_names
from fairseq_paraphrase.formats.sentences import untokenized
from fairseq_paraphrase.formats.table import TABLES, read_table
from fairseq_paraphrase.formats.text import align, read_lines, suffix_of

VALUE_HEADERS = ("quality", "score", "label", "isduplicate", "isparaphrase")
TEXT_HEADERS = (("sentence", "label"), ("text", "label"))
STS_COLUMNS = (5, 6, 4)  # in the STS benchmark, which has no header
FEWEST_PAIRS = 10


class RatedPair(NamedTuple):
    first: str
    second: str
    value: float


class Example(NamedTuple):
    text: str
    label: str


def cells_of(path: Path, row: Row, columns: Sequence[int]) -> list[str]:
    if len(row.cells) <= max(columns):
        cause = f"expected {max(columns) + 1} columns, found {len(row.cells)}"
        raise InputError.at(path, row.line, cause)
    if empty := [column for column in columns if not row.cells[column].strip()]:
        raise InputError.at(path, row.line, f"column {empty[0] + 1} is empty")
    return [row.cells[column].strip() for column in columns]


def read_rated_pairs(path: Path, encoding: str | None, binary: bool) -> list[RatedPair]:
    """MRPC, the STS benchmark, or a table whose header names two sentences and their rating."""
    rows = [row for row in read_table(path, encoding).rows if not row.blank]
    columns = STS_COLUMNS
    if found := find_header(rows, PAIR_HEADERS):
        header, first, second = found
        names = header_names(header)
        if not (rated := [names.index(name) for name in VALUE_HEADERS if name in names]):
            raise InputError.at(path, header.line, "no column is named label or score")
        columns = (first, second, rated[0])
        rows = [row for row in rows if row.line > header.line]

    texts, values = [], []
    for row in rows:
        *pair, rating = cells_of(path, row, columns)
        try:
            value = float(rating)
        except ValueError:
            value = math.nan
        if not math.isfinite(value) or (binary and value not in (0, 1)):
            cause = (
                f"the rating {rating!r:.40} is not {'0 or 1' if binary else 'a number such as 2.5'}"
            )
            raise InputError.at(path, row.line, cause)
        texts += pair
        values.append(value)
    if len(values) - max(map(values.count, values[:FEWEST_PAIRS]), default=0) < FEWEST_PAIRS // 2:
        raise InputError(f"{path}: too few pairs, or too few with different ratings")
    texts = untokenized(texts)
    return list(map(RatedPair, texts[::2], texts[1::2], values))


def read_translations(paths: Sequence[Path], encoding: str | None) -> list[list[str]]:
    """For each line, its translations. A blank one is left out, and so is a line left with one."""
    if len(paths) < 2:
        raise InputError("--translations needs two or more aligned files")
    files = map(untokenized, align([(path, read_lines(path, encoding)) for path in paths]))
    groups = ([text for text in line if text] for line in zip(*files, strict=True))
    if not (whole := [group for group in groups if len(group) > 1]):
        raise InputError(f"{paths[0]}: no line has a second translation")
    return whole


def read_examples(path: Path, encoding: str | None) -> list[Example]:
    """``LABEL text`` as in SST-2, ``LABEL:finer text`` as in TREC, or a table with a header."""
    lines = [(n, line) for n, line in enumerate(read_lines(path, encoding), 1) if line.strip()]
    if not lines:
        raise InputError(f"{path}: the file holds no text")
    if suffix_of(path) in TABLES or has_tabs([line for _, line in lines]):
        rows = [row for row in read_table(path, encoding).rows if not row.blank]
        if not (named := find_header(rows, TEXT_HEADERS)):
            raise InputError.at(path, lines[0][0], "a table needs the columns text and label")
        header, columns = named[0], named[1:]
        found = [cells_of(path, row, columns) for row in rows if row.line > header.line]
    else:
        split = (cells_of(path, Row(n, line.split(maxsplit=1)), (1, 0)) for n, line in lines)
        found = [[text, label.partition(":")[0]] for text, label in split]
    labels = [label for _, label in found]
    if len(set(labels)) < 2:
        raise InputError(f"{path}: needs examples of two labels or more")
    return list(map(Example, untokenized([text for text, _ in found]), labels))
