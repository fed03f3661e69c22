"""Paraphrase pairs from a table or from two aligned files, with an account of every row."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import jsonl
from fairseq_paraphrase.formats.grid import Row
from fairseq_paraphrase.formats.headers import count_known
from fairseq_paraphrase.formats.labels import NO_LABEL, is_paraphrase
from fairseq_paraphrase.formats.layout import Layout, find_layout, repeats, usual_width
from fairseq_paraphrase.formats.table import read_table
from fairseq_paraphrase.formats.text import align, read_lines, tidy, without_blank_end


class Pair(NamedTuple):
    source: str
    target: str


@dataclass
class PairCorpus:
    layout: str  # how the input was understood, for the report
    unit: str = "pairs"
    pairs: list[Pair] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)  # where each pair starts
    skipped: dict[str, list[int]] = field(default_factory=lambda: defaultdict(list))  # by reason
    notes: list[str] = field(default_factory=list)

    def add(self, line: int, source: str, target: str) -> None:
        pair = Pair(tidy(source), tidy(target))
        if all(pair):
            self.pairs.append(pair)
            self.lines.append(line)
        else:
            self.skipped["one side is empty" if any(pair) else "empty row"].append(line)

    def describe_skipped(self) -> Iterator[str]:
        for reason, lines in self.skipped.items():
            where = ", ".join(map(str, lines[:5])) + (", ..." if len(lines) > 5 else "")
            yield f"skipped {len(lines):,}: {reason} (line {where})"


def read_aligned_pairs(source: Path, target: Path, encoding: str | None = None) -> PairCorpus:
    corpus = PairCorpus("two aligned files")
    # A blank last line must not make up for a missing one, which would shift the pairs before it.
    files = align([(p, without_blank_end(read_lines(p, encoding))) for p in (source, target)])
    for line, sides in enumerate(zip(*files, strict=True), 1):
        corpus.add(line, *sides)
    return corpus


def read_table_pairs(
    path: Path,
    columns: Sequence[str] | None = None,
    encoding: str | None = None,
    quoted: bool | None = None,
    use_labels: bool = True,  # to leave out the pairs that are marked as no paraphrases
    label: str | None = None,  # the column that marks them, if its name does not say so
) -> PairCorpus:
    table = read_table(path, encoding, quoted)
    if not table.filled:
        raise InputError(f"{path}: the file holds no text")
    layout = find_layout(path, table, columns, label if use_labels else NO_LABEL)
    corpus, header = PairCorpus(f"{table.description}, {layout.describe()}"), layout.header
    # Some programs leave out the empty cells at the end of a row.
    needed = 1 + max(layout.source, layout.targets[0], layout.label or 0)
    width = max(needed, header.width if header else usual_width(table.filled))

    for row in table.rows:
        if row is header:
            if not (columns or table.keys or count_known(row.cells)):
                corpus.skipped["taken for the header"].append(row.line)
        elif row.blank:
            corpus.skipped["empty row"].append(row.line)
        elif header and row.line < header.line:
            corpus.skipped["above the header"].append(row.line)
        elif header and repeats(row, header):
            corpus.skipped["repeats the header"].append(row.line)
        elif len(row.cells) < needed or row.width > width:
            cause = f"expected {width} columns, found {len(row.cells)} ({table.description})"
            raise InputError.at(path, row.line, cause)
        elif layout.label is None or is_paraphrase(path, row, layout.label):
            for target in targets_of(path, row, layout):
                corpus.add(row.line, row.cells[layout.source], target)
        else:
            corpus.skipped["labelled as not a paraphrase"].append(row.line)
    return corpus


def targets_of(path: Path, row: Row, layout: Layout) -> list[str]:
    """A row's paraphrases, from all its target columns and their lists; one empty one if none."""
    if isinstance(row.cells[layout.source], jsonl.Nested):
        raise InputError.at(path, row.line, f"{layout.name(layout.source)!r} is not a string")
    targets = []
    for column in (column for column in layout.targets if column < len(row.cells)):
        cell = row.cells[column]
        values = cell.value if isinstance(cell, jsonl.Nested) else [cell]
        if not isinstance(values, list) or not all(isinstance(it, str) for it in values):
            cause = f"{layout.name(column)!r} is neither a string nor a list of strings"
            raise InputError.at(path, row.line, cause)
        targets += [jsonl.to_cell(value) for value in values if value.strip()]
    return targets or [""]
