"""Delimited files: which separator, whether quotes are syntax or text, and the rows."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from itertools import chain, islice, zip_longest
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.grid import Row, narrow
from fairseq_paraphrase.formats.headers import HEADER_SEARCH_ROWS, SAMPLE_ROWS, count_known
from fairseq_paraphrase.formats.text import LONGEST_LINE, suffix_of

SEPARATORS = {"\t": "tab", ",": "comma", ";": "semicolon", "|": "bar"}
SEPARATOR_HINT = re.compile(r'"?sep=([\t,;|])"?')  # a first line that Excel understands
QUOTED_FIELD = re.compile(r'"(?:[^"]|"")*"')


class Delimited:
    """It goes through ``lines`` several times. With ``quoted=None`` they decide on quoting."""

    def __init__(self, path: Path, lines: Iterable[str], quoted: bool | None) -> None:
        self.path, self.source, self.skip_spaces = path, lines, True
        self.declared = SEPARATOR_HINT.fullmatch(next(iter(lines), ""))
        if not (sample := sample_lines(self.lines())):
            raise InputError(f"{path}: the file holds no text")
        self.separator = self.declared[1] if self.declared else find_separator(path, sample)
        self.quoted = (self.separator != "\t" or self.uses_quoting()) if quoted is None else quoted
        self.skip_spaces = self.quoted and self.has_spaces_before_quotes()
        if quoted is None and self.quoted and self.separator == "\t":
            self.refuse_swallowed_rows()

    def describe(self) -> str:
        return f"{SEPARATORS[self.separator]}-separated, quoting {'on' if self.quoted else 'off'}"

    def lines(self) -> Iterator[str]:
        return chain([""], islice(self.source, 1, None)) if self.declared else iter(self.source)

    def rows(self) -> Iterator[Row]:
        rows = self.parse_quoted(self.skip_spaces) if self.quoted else self.parse_plain()
        return (narrow(self.path, row) for row in rows)

    def parse_plain(self) -> Iterator[Row]:
        return (Row(n, line.split(self.separator)) for n, line in enumerate(self.lines(), 1))

    def parse_quoted(self, skip_spaces: bool) -> Iterator[Row]:
        ended = (f"{line}\n" for line in self.lines())
        rows = csv.reader(
            ended, delimiter=self.separator, skipinitialspace=skip_spaces, strict=True
        )
        while True:
            # The limit is global, so it is raised only while a row is read.
            start, usual_limit = rows.line_num + 1, csv.field_size_limit(LONGEST_LINE)
            try:
                cells = next(rows, None)
            except csv.Error as error:
                fault = f"broken quoting ({error})".replace("\t", "\\t")
                if "field limit" in fault:
                    fault = f"a quoted field is longer than {LONGEST_LINE:,} characters"
                cause = f"{fault}; if quote marks are plain text here, use --quoting off"
                raise InputError.at(self.path, start, cause) from None
            finally:
                csv.field_size_limit(usual_limit)
            if cells is None:
                return
            yield Row(start, cells)

    def has_spaces_before_quotes(self) -> bool:
        """Spaces after a separator are text, unless they stand before a quoted field."""

        def stripped(skip_spaces: bool) -> Iterator[list[str]]:
            return ([it.lstrip(" ") for it in row.cells] for row in self.parse_quoted(skip_spaces))

        with suppress(InputError):
            return any(a != b for a, b in zip_longest(stripped(True), stripped(False)))
        return True

    def uses_quoting(self) -> bool:
        """Spreadsheets write tab-separated files with CSV's quoting, and most corpora do not."""
        widths, whole = set(), Counter[bool]()
        for cells in (row.cells for row in self.parse_plain() if not row.blank):
            widths.add(len(cells))
            whole.update(bool(QUOTED_FIELD.fullmatch(cell)) for cell in cells if '"' in cell)
        if not whole or len(widths) == 1:
            return bool(whole) and not whole[False]
        with suppress(InputError):  # quoted line breaks would explain the uneven lines
            return sum(1 for _ in self.parse_quoted(skip_spaces=True)) > 0
        return whole[True] > whole[False]

    def refuse_swallowed_rows(self) -> None:
        """A row that spans lines which all have a row's tabs may be the work of stray quotes."""
        lines = self.lines()
        for row in self.rows():
            span = list(islice(lines, 1 + sum(cell.count("\n") for cell in row.cells)))
            tabs = [line.count("\t") for line in span if line.strip()]
            if len(tabs) > 1 and min(tabs) >= max(len(row.cells) - 1, 1):
                cause = (
                    f"a quote mark joins {len(span)} lines that each look like a row; "
                    "use --quoting off if they are rows, or --quoting on if they are one"
                )
                raise InputError.at(self.path, row.line, cause)


def sample_lines(lines: Iterable[str]) -> list[str]:
    return list(islice(filter(str.strip, lines), SAMPLE_ROWS))


def has_tabs(lines: Sequence[str]) -> bool:
    """Whether most lines have a tab that is no indent."""
    return 2 * sum("\t" in line.lstrip() for line in lines) >= len(lines)


def split_line(line: str, separator: str) -> list[str]:
    return next(csv.reader([line[:100_000]], delimiter=separator, skipinitialspace=True))


def find_separator(path: Path, sample: Sequence[str]) -> str:
    """The one between a header's known names, or else the one that gives the most even rows."""
    usual = "," if suffix_of(path) == ".csv" else "\t"
    if has_tabs(sample):
        return "\t"
    for line in sample[:HEADER_SEARCH_ROWS]:
        for separator in SEPARATORS:
            if len(cells := split_line(line, separator)) > 1 and count_known(cells):
                return separator
    if count_known(sample[:1]):  # the header of a single column
        return usual

    def even_rows(separator: str) -> int:
        widths = Counter(len(split_line(line, separator)) for line in sample)
        return max((count for width, count in widths.items() if width > 1), default=0)

    best, second, *_ = sorted(SEPARATORS, key=even_rows, reverse=True)
    if even_rows(best) == even_rows(second) > 0:
        raise InputError(
            f"{path}: both {best!r} and {second!r} could separate the columns; "
            f"say which in a new first line, such as sep={second}"
        )
    return best if even_rows(best) else usual


def is_prose(sample: Sequence[str]) -> bool:
    """True unless their tabs or a header of known names make these lines a table."""
    if not sample or SEPARATOR_HINT.fullmatch(sample[0]) or has_tabs(sample):
        return False
    rows = (split_line(line, it) for line in sample[:HEADER_SEARCH_ROWS] for it in SEPARATORS)
    terse = (cells for cells in rows if all(len(cell.split()) <= 3 for cell in cells))
    return not any(count_known(cells) > 1 for cells in terse)
