"""Paraphrase pairs from a table or from two aligned files, with an account of every row."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from operator import eq
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.corpus.table import Row, read_table
from fairseq_paraphrase.corpus.text import align, read_lines, tidy, without_blank_end, wording
from fairseq_paraphrase.errors import InputError

PAIR_HEADERS = (
    ("question1", "question2"),
    ("sentence1", "sentence2"),
    ("text1", "text2"),
    ("1string", "2string"),
    ("source", "target"),
    ("source", "reference"),
    ("source", "paraphrase"),
    ("src", "tgt"),
    ("input", "output"),
    ("text", "paraphrase"),
    ("sentence", "paraphrase"),
    ("original", "paraphrase"),
)
LABEL_HEADERS = ("isduplicate", "duplicate", "isparaphrase", "label", "labels", "quality")
LABEL_WORDS = {"true": "1", "yes": "1", "false": "0", "no": "0"}
HEADER_SEARCH_ROWS = 10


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


class Layout(NamedTuple):
    header: Row | None
    source: int
    target: int
    label: int | None

    @property
    def header_line(self) -> int:
        return self.header.line if self.header else 0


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
) -> PairCorpus:
    table = read_table(path, encoding, quoted)
    filled = [row for row in table.rows if not row.blank]
    if not filled:
        raise InputError(f"{path}: the file holds no text")
    layout = find_layout(path, filled, columns)
    layout = layout if use_labels else layout._replace(label=None)
    corpus = PairCorpus(f"{table.describe()}, {describe(layout)}")
    corpus.notes = check_layout(path, filled, layout)
    width = used_width(layout.header) if layout.header else usual_width(filled)
    names = header_names(layout.header) if layout.header else []

    for row in table.rows:
        if row.blank:
            corpus.skipped["empty row"].append(row.line)
        elif row.line < layout.header_line:
            corpus.skipped["above the header"].append(row.line)
        elif names and all(map(eq, map(header_name, row.cells), names)) and len(row.cells) >= width:
            if row.line > layout.header_line:
                corpus.skipped["repeats the header"].append(row.line)
        elif len(row.cells) < width or used_width(row) > width:
            cause = f"expected {width} columns, found {len(row.cells)} ({table.describe()})"
            raise InputError.at(path, row.line, cause)
        elif layout.label is None or is_paraphrase(path, row, layout.label):
            corpus.add(row.line, row.cells[layout.source], row.cells[layout.target])
        else:
            corpus.skipped["labelled as not a paraphrase"].append(row.line)
    return corpus


def used_width(row: Row) -> int:
    """The number of cells, without the empty ones that spreadsheets add on the right."""
    return max(number for number, cell in enumerate(row.cells, 1) if cell.strip())


def usual_width(rows: Sequence[Row]) -> int:
    return max(2, Counter(map(used_width, rows)).most_common(1)[0][0])


def header_name(cell: str) -> str:
    return wording(cell) if len(cell) < 60 else cell


def header_names(row: Row) -> list[str]:
    return list(map(header_name, row.cells))


def find_header(rows: Sequence[Row], wanted: Sequence[tuple[str, str]]) -> Layout | None:
    for row in rows[:HEADER_SEARCH_ROWS]:
        names = header_names(row)
        for source, target in wanted:
            if source in names and target in names:
                label = next((names.index(name) for name in LABEL_HEADERS if name in names), None)
                return Layout(row, names.index(source), names.index(target), label)
    return None


def find_layout(path: Path, rows: Sequence[Row], columns: Sequence[str] | None) -> Layout:
    first, width = rows[0], usual_width(rows)
    if columns and all(column.isdecimal() and 1 <= int(column) <= width for column in columns):
        layout = find_header(rows, PAIR_HEADERS) or Layout(None, 0, 1, None)
        return layout._replace(source=int(columns[0]) - 1, target=int(columns[1]) - 1)
    wanted = [(wording(columns[0]), wording(columns[1]))] if columns else PAIR_HEADERS
    if named := find_header(rows, wanted):
        return named

    if columns:
        cause = f"no columns {columns[0]!r} and {columns[1]!r} among {first.cells}"
    elif all(len(row.cells) == 1 for row in rows):
        cause = "one column only; separate pairs by a tab, or use --unpaired for plain text"
    elif width > 2:
        cause = f"cannot tell which of {width} columns hold the pair; use --columns SOURCE TARGET"
        cause += ", or --column TEXT to read one as plain text"
    else:
        return Layout(None, 0, 1, None)
    raise InputError.at(path, first.line, cause)


def check_layout(path: Path, rows: Sequence[Row], layout: Layout) -> list[str]:
    """Refuse labels in place of text, and give a note for labels that nothing reads."""
    if layout.source == layout.target:
        raise InputError(f"--columns names column {layout.source + 1} twice")
    body = [row.cells for row in rows if row.line > layout.header_line]
    notes = []
    for index, values in enumerate(zip(*body, strict=False)):
        if {value.strip() for value in values} != {"0", "1"}:
            continue
        finding = f"column {index + 1} holds only 0 and 1"
        if index in (layout.source, layout.target):
            raise InputError(f"{path}: {finding}, not text; use --columns SOURCE TARGET")
        if layout.label is None:
            notes.append(f"{finding}; to keep only its 1 rows, give it the header is_paraphrase")
    return notes


def describe(layout: Layout) -> str:
    if layout.header is None:
        return f"no header, column {layout.source + 1} -> column {layout.target + 1}"
    names = [tidy(cell) for cell in layout.header.cells]
    text = f"{names[layout.source]} -> {names[layout.target]}"
    return text if layout.label is None else f"{text} where {names[layout.label]} is 1"


def is_paraphrase(path: Path, row: Row, column: int) -> bool:
    value = row.cells[column].strip()
    with suppress(ValueError):
        if (number := float(LABEL_WORDS.get(value.lower(), value))) in (0, 1):
            return number == 1
    cause = f"the label is {value!r}; it must be 1 (a paraphrase) or 0, or its column renamed"
    raise InputError.at(path, row.line, cause)
