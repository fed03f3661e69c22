"""Labels that point into a row's text, and so would be wrong for a paraphrase of it."""

import re
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import Dataset
from fairseq_paraphrase.formats.jsonl import Number, to_cell

TAG = re.compile(r"O|[BIESLU]-\S+")
OFFSET_KEYS = {"start", "startoffset", "startchar", "startpos", "answerstart", "begin"}


def has_offsets(value: Any, text: str) -> bool:
    """Whether a JSON value holds a span such as [17, 23, "CITY"] or {"start": 17}."""
    if isinstance(value, dict):
        named = any(key.lower().replace("_", "") in OFFSET_KEYS for key in value)
        return named or any(has_offsets(member, text) for member in value.values())
    if not isinstance(value, list):
        return False
    ends = [float(it) for it in value if isinstance(it, Number) and it.isdecimal()]
    is_span = len(value) == 3 and len(ends) == 2 and ends[0] < ends[1] <= len(text)
    return is_span or any(has_offsets(member, text) for member in value)


def has_tags(value: Any, text: str) -> bool:
    """Whether a value holds a BIO tag for each word of the text."""
    tags = list(map(to_cell, value)) if isinstance(value, list) else to_cell(value).split()
    return len(tags) == len(text.split()) > 1 and all(map(TAG.fullmatch, tags))


def refuse_annotations(path: Path, data: Dataset) -> None:
    for line, row in zip(data.lines, data.rows, strict=True):
        for column, value in row.items():
            for kind, holds in (
                ("character offsets", has_offsets),
                ("a tag for each word", has_tags),
            ):
                if column != data.column and holds(value, data.text_of(row)):
                    cause = (
                        f"{data.names[column]!r:.60} holds {kind}, which no paraphrase would fit"
                    )
                    raise InputError.at(path, line, f"{cause}; remove that column")
