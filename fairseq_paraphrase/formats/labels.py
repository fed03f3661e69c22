"""Columns that say something about a pair: which one tells paraphrases from other pairs."""

import math
from collections.abc import Sequence
from pathlib import Path

import regex

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.grid import Row
from fairseq_paraphrase.formats.headers import CLASS_HEADERS, ID_HEADERS, header_name

NO_LABEL = "none"  # as the value of --label
VERDICT_HEADERS = ("isduplicate", "duplicate", "isparaphrase", "paraphrase")
JUDGED_VERDICT_HEADERS = (*VERDICT_HEADERS, "label", "labels", "quality")
RATING_HEADER = regex.compile("label|score|similarity|relatedness|rating|quality")
MATCHES = ("paraphrase", "duplicate", "equivalent")
MARKS = {
    **dict.fromkeys(("true", "yes", *MATCHES), 1.0),
    **dict.fromkeys(("false", "no", *(no + it for no in ("not", "non") for it in MATCHES)), 0.0),
}
NLI_LABELS = ("contradiction", "neutral", "entailment", "notentailment")
CODE = regex.compile(r"[\w.:/+-]+", regex.ASCII)
SHORT_PHRASE = regex.compile(r"(\S+ ){0,2}\S*\w")


def as_number(cell: str) -> float:
    """True and its like are 1, false and its like are 0, and any other word is NaN."""
    try:
        return float(cell.replace(",", ".").rstrip("% "))
    except ValueError:
        return MARKS.get(header_name(cell), math.nan)


def values_of(rows: Sequence[Row], column: int) -> list[str]:
    """The column's cells that are not empty."""
    return [cell.strip() for row in rows for cell in row.cells[column : column + 1] if cell.strip()]


def are_marks(values: Sequence[str]) -> bool:
    return bool(values) and all(as_number(value) in (0, 1) for value in values)


def are_labels(values: Sequence[str], texts: Sequence[str]) -> bool:
    """Whether a column holds numbers, codes or a few recurring phrases, beside real ``texts``."""
    if len(values) < 3:
        return False
    if not any(math.isnan(as_number(value)) for value in values):
        return True
    if all(map(CODE.fullmatch, values)):
        return 2 * sum(not SHORT_PHRASE.fullmatch(text) for text in texts) > len(texts) and not all(
            map(CODE.fullmatch, texts)
        )
    recurring = 2 * len(set(values)) <= len(values) and all(map(SHORT_PHRASE.fullmatch, values))
    return recurring and 2 * sum(map(len, values)) <= sum(map(len, texts))


def find_label(
    path: Path, header: Row, body: Sequence[Row], texts: Sequence[int], judged: bool
) -> int | None:
    """The column that marks paraphrases. One that might do so, and might not, is refused."""
    others = {i: header_name(cell) for i, cell in enumerate(header.cells) if i not in texts}
    for wanted in JUDGED_VERDICT_HEADERS if judged else VERDICT_HEADERS:
        for index in (index for index, name in others.items() if name == wanted):
            if values_of(body, index):
                return index
    for index, name in others.items():
        if name and name not in (*CLASS_HEADERS, *ID_HEADERS) and not name.endswith("id"):
            refuse_doubtful(path, repr(header.cells[index].strip()), body, index, name)
    return None


def refuse_doubtful(path: Path, title: str, body: Sequence[Row], column: int, name: str) -> None:
    """Stop at the first row that this column may be calling no paraphrase."""
    values = set(values_of(body, column))
    if are_marks(list(values)):
        doubtful = {value for value in values if as_number(value) == 0}
    elif RATING_HEADER.search(name):
        numbers = {value for value in values if not math.isnan(as_number(value))}
        doubtful = {min(numbers, key=as_number)} if numbers else set()
    else:
        doubtful = set()
    if {"contradiction", "entailment"} & set(map(header_name, values)):
        doubtful |= {value for value in values if header_name(value) in NLI_LABELS}
    for row in body if doubtful else ():
        if found := doubtful.intersection(values_of([row], column)):
            keep = f"--label {column + 1} to keep the rows marked 1 or true"
            advice = f"use {keep}, or" if are_marks(list(values)) else "remove such rows, and use"
            cause = (
                f"the column {title:.60} holds {found.pop()!r:.40}, which may mean that this is no "
                f"paraphrase; {advice} --label {NO_LABEL} to keep every row"
            )
            raise InputError.at(path, row.line, cause)


def is_paraphrase(path: Path, row: Row, column: int) -> bool:
    value = row.cells[column].strip()
    if (number := as_number(value)) in (0, 1):
        return number == 1
    cause = (
        f"the label is {value!r:.40}; column {column + 1} must hold 1 (a paraphrase) or 0, "
        f"or use --label {NO_LABEL} to keep every row"
    )
    raise InputError.at(path, row.line, cause)
