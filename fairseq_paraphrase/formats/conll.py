"""CoNLL's layout: a token and its tags on each line, and an empty line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path
from typing import Any, NamedTuple

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import Dataset, Destination, Reading, of_objects
from fairseq_paraphrase.formats.delimited import sample_lines
from fairseq_paraphrase.formats.splicing import spliced
from fairseq_paraphrase.formats.text import Lines, suffix_of

SUFFIXES = (".conll", ".bio", ".iob", ".iob2")
TAG = re.compile(r"O|[BIESLU](-\S+)?|[BI]_\S+")
COMMENT = re.compile(r"#(?!\S*\t)(?!\S* (\S+ )*(O|[BIESLU]-\S+)\s*$)|-DOCSTART-")
HEADER = re.compile(r"(\w*_)?(tag|label|ner|bio)s?", re.IGNORECASE)  # of the tags
FIELD = re.compile(r"#\s*(?P<key>[\w-]+)\s*[=:]\s*(?P<value>.*?)\s*$")  # such as "# intent = book"


class Layout(NamedTuple):
    separator: str
    names: list[str]  # of the columns of a line
    first_number: int | None  # where each line starts with its token's number, which is no column


def fields_of(line: str) -> list[str]:
    return re.split(r" *\t *" if "\t" in line.strip() else " +", line.strip())


def tag_column(sample: Sequence[str]) -> int | None:
    """Where the tags stand, last or first, if these lines are CoNLL."""
    rows = [fields_of(line) for line in sample if not COMMENT.match(line)]
    for column in (-1, 0):
        tags = [row[column] for row in rows if len(row) > 1 and " " not in "".join(row)]
        prefixed = sum(bool(TAG.fullmatch(tag)) for tag in tags) > 0.8 * len(rows)
        if "O" in tags and (prefixed or 2 * tags.count("O") > len(rows)):
            return column
    return None


def read(path: Path, reading: Reading) -> Dataset:
    return from_lines(Lines(path, reading.encoding), reading.column)


def from_lines(lines: Lines, column: str | None) -> Dataset:
    """A row for each sentence, with a list for each column of its lines."""
    sample = [line for line in sample_lines(lines) if not COMMENT.match(line)]
    if (tags := tag_column(sample)) is None:
        raise InputError(f"{lines.path}: expected a token and its BIO tag on each line")
    first = next(line for line in sample if fields_of(line)[tags] == "O")
    width, starts = max(2, len(fields_of(first))), [fields_of(line)[0] for line in sample]
    numbered = width > 2 and all(map(str.isdecimal, starts[1:]))  # the first may be a header
    names = [f"column {number}" for number in range(1 + numbered, width + 1)]
    names[tags], names[0 if tags else -1] = "tags", "tokens"
    first_number = (0 if "0" in starts else 1) if numbered else None
    layout = Layout("\t" if "\t" in first.strip() else " ", names, first_number)
    data = of_objects(lines.path, partial(sentences_of, lines, layout), column)
    writer = partial(write, lines=lines, layout=layout, width=len(data.names))
    data.writers = dict.fromkeys((*SUFFIXES, ".txt", suffix_of(lines.path)), writer)
    return data


def sentences_of(lines: Lines, layout: Layout) -> Iterator[tuple[int, dict[str, Any]]]:
    """Each with the number of its first token's line. A comment with a key gives a column."""
    skipped = int(layout.first_number is not None)
    width = skipped + len(layout.names)
    for filled, block in groupby(enumerate(lines, 1), key=lambda it: bool(it[1].strip())):
        comments, rows = dict[str, str](), dict[int, list[str]]()
        for number, line in block if filled else ():
            if COMMENT.match(line) and not rows:
                comments |= {field["key"]: field["value"]} if (field := FIELD.match(line)) else {}
            elif len(fields := fields_of(line)) != width:
                cause = f"expected {counted(width, 'column')}, found {len(fields)}"
                raise InputError.at(lines.path, number, cause)
            elif number > 1 or not HEADER.fullmatch(fields[skipped + layout.names.index("tags")]):
                rows[number] = fields[skipped:]
        if rows:
            columns = map(list, zip(*rows.values(), strict=True))
            yield min(rows), comments | dict(zip(layout.names, columns, strict=True))


def write(data: Dataset, out: Destination, lines: Lines, layout: Layout, width: int) -> None:
    """Each added sentence follows its original, with the comments that have a key."""

    def additions() -> Iterator[tuple[int, list[str]]]:
        for line, values, added in data.rows():
            row = {data.names[column]: it for column, it in values.items() if column < width}
            columns = [row.pop(name) for name in layout.names]
            if not added:
                last = line + len(columns[0]) - 1
                continue
            if (start := layout.first_number) is not None:
                columns.insert(0, [str(start + index) for index in range(len(columns[0]))])
            comments = [f"# {key} = {value}" for key, value in row.items()]
            yield last, ["", *comments, *map(layout.separator.join, zip(*columns, strict=True))]

    out.file.writelines(spliced(lines.as_typed(), additions()))
