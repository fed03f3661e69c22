"""Which columns of a table hold the sources, their paraphrases and the label."""

from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import labels
from fairseq_paraphrase.formats.grid import Row, first_row_as_header
from fairseq_paraphrase.formats.headers import (
    HEADER_SEARCH_ROWS,
    JUDGED_HEADERS,
    NOT_TEXT,
    PAIR_HEADERS,
    count_known,
    header_name,
)
from fairseq_paraphrase.formats.table import Table
from fairseq_paraphrase.formats.text import tidy

DIGITS = "0123456789"
CHOOSE = "use --columns SOURCE TARGET"


class Layout(NamedTuple):
    header: Row | None
    source: int
    targets: tuple[int, ...]
    label: int | None = None

    def body(self, rows: Sequence[Row]) -> list[Row]:
        """The rows below the header, without its repeats."""
        if (header := self.header) is None:
            return list(rows)
        return [row for row in rows if row.line > header.line and not repeats(row, header)]

    def name(self, column: int) -> str:
        cells = self.header.cells[column : column + 1] if self.header else []
        return tidy("".join(cells))[:60] or f"column {column + 1}"

    def describe(self) -> str:
        text = f"{self.name(self.source)} -> {', '.join(map(self.name, self.targets))}"
        text += "" if self.label is None else f" where {self.name(self.label)} is 1"
        return text if self.header else f"no header, {text}"


def header_names(row: Row) -> list[str]:
    return list(map(header_name, row.cells))


def repeats(row: Row, header: Row) -> bool:
    cells = zip(row.cells, header.cells, strict=False)
    same = all(header_name(cell) == header_name(name) for cell, name in cells)
    return same and row.width == header.width


def usual_width(rows: Sequence[Row]) -> int:
    return max(2, Counter(row.width for row in rows).most_common(1)[0][0])


def find_header(
    rows: Sequence[Row], wanted: Sequence[tuple[str, str]]
) -> tuple[Row, int, int] | None:
    """The first row with both names of a wanted pair, and where they stand in it."""
    for row in rows[:HEADER_SEARCH_ROWS]:
        names = header_names(row)
        for source, target in wanted:
            if source in names and target in names:
                return row, names.index(source), names.index(target)
    return None


def find_layout(
    path: Path, table: Table, columns: Sequence[str] | None, label: str | None
) -> Layout:
    rows = table.filled
    if columns:
        layout = chosen_layout(path, table, columns)
    elif named := named_layout(path, rows):
        layout = named
    else:
        header = table.keys or first_row_as_header(rows)
        width, line = header.width if header else usual_width(rows), max(rows[0].line, 1)
        if all(len(row.cells) == 1 for row in rows) or width == 1:
            cause = "one column only; separate pairs by a tab, or use --unpaired for plain text"
            raise InputError.at(path, line, f"{cause}, or --column TEXT if it has a header")
        if width > 2:
            cause = f"cannot tell which of {width} columns hold the pair; {CHOOSE}"
            raise InputError.at(path, line, f"{cause}, or --column TEXT to read one as plain text")
        layout = Layout(header, 0, (1,))
    refuse_labels_as_text(path, layout, layout.body(rows), chosen=bool(columns))
    return layout._replace(label=label_column(path, layout, rows, label))


def named_layout(path: Path, rows: Sequence[Row]) -> Layout | None:
    """From a header of known names. A target may be numbered, as in paraphrase_2."""
    for row in rows[:HEADER_SEARCH_ROWS]:
        names, found = header_names(row), []
        for source, target in (pair for pair in PAIR_HEADERS if pair[0] in names):
            stem = target.rstrip(DIGITS)
            targets = [
                index
                for index, name in enumerate(names)
                if name != source and name.rstrip(DIGITS) in (stem, f"{stem}s")
            ]
            body = Layout(row, 0, ()).body(rows) if targets else []
            texts = [it for it in targets if not labels.are_marks(labels.values_of(body, it))]
            if targets and (target in names or stem == target):
                if names.count(source) > 1:
                    raise InputError.at(path, row.line, f"two columns are named {source!r}")
                found.append(
                    (bool(texts), Layout(row, names.index(source), (*(texts or targets),)))
                )
        if not found:
            continue
        layouts = [layout for holds_text, layout in found if holds_text] or [found[0][1]]
        # Beside another name for the same text, "source" says where a row came from.
        rivals = {it.targets for it in layouts if names[it.source] != "source"}
        layouts = [it for it in layouts if names[it.source] != "source" or it.targets not in rivals]
        if len(layouts) > 1:
            readings = " or ".join(layout.describe() for layout in layouts[:2])
            raise InputError.at(path, max(row.line, 1), f"the pair may be {readings}; {CHOOSE}")
        return layouts[0]
    return None


def chosen_layout(path: Path, table: Table, columns: Sequence[str]) -> Layout:
    rows = table.filled
    if all(it.isdecimal() and 1 <= int(it) <= max(row.width for row in rows) for it in columns):
        known = (row for row in rows[:HEADER_SEARCH_ROWS] if count_known(row.cells) > 1)
        header = table.keys or next(known, None) or first_row_as_header(rows)
        source, target = (int(column) - 1 for column in columns)
    elif found := find_header(rows, [(header_name(columns[0]), header_name(columns[1]))]):
        header, source, target = found
    else:
        cause = f"no columns {columns[0]!r} and {columns[1]!r} among {rows[0].cells!r:.200}"
        raise InputError.at(path, max(rows[0].line, 1), cause)
    if source == target:
        raise InputError(f"--columns names column {source + 1} twice")
    return Layout(header, source, (target,))


def refuse_labels_as_text(path: Path, layout: Layout, body: Sequence[Row], chosen: bool) -> None:
    """A model would learn to turn sentences into labels. ``chosen`` columns get more trust."""
    for column, other in ((layout.targets[0], layout.source), (layout.source, layout.targets[0])):
        values, name = labels.values_of(body, column), layout.name(column)
        if labels.are_marks(values) and len(set(values)) > 1:
            finding = f"column {column + 1} holds only 0 and 1"
        elif not chosen and (
            header_name(name) in NOT_TEXT
            or labels.are_labels(values, labels.values_of(body, other))
        ):
            finding = f"{f'the column {name!r}' if layout.header else name} holds labels or ids"
        else:
            continue
        text = layout.name(other) if layout.header else str(other + 1)
        advice = f"use --column {f'{text!r}' if ' ' in text else text} to read the text alone"
        cause = f"{finding}, not paraphrases; {advice}, or --columns SOURCE TARGET to name a pair"
        raise InputError.at(path, body[0].line if body else 1, cause)


def label_column(path: Path, layout: Layout, rows: Sequence[Row], label: str | None) -> int | None:
    names = header_names(layout.header) if layout.header else []
    texts = (layout.source, *layout.targets)
    if label == labels.NO_LABEL:
        return None
    if label is not None:
        if label.isdecimal() and 1 <= int(label) <= max(row.width for row in rows):
            return int(label) - 1
        if header_name(label) not in names:
            raise InputError(
                f"{path}: --label {label}: no such column among {rows[0].cells!r:.200}"
            )
        return names.index(header_name(label))
    if layout.header:
        judged = any(set(pair) <= set(names) for pair in JUDGED_HEADERS)
        return labels.find_label(path, layout.header, layout.body(rows), texts, judged)
    for column in (it for it in range(usual_width(rows)) if it not in texts):
        labels.refuse_doubtful(path, str(column + 1), rows, column, "")
    return None
