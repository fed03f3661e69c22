"""JSON Lines and JSON arrays, with every number kept as it was typed."""

import base64
import json
import math
import re
from collections.abc import Iterable, Iterator
from functools import partial
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import (
    Dataset,
    Destination,
    Reading,
    of_objects,
    refuse_repeated_names,
)
from fairseq_paraphrase.formats.text import BOM, Lines

SUFFIXES = (".jsonl", ".ndjson", ".json")
# Some programs also end lines at these.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}
ARRAY = re.compile(r'\s*\[(?!\s*")')  # a list that starts with a string is one of spaCy's pairs
AFTER_ITEM = re.compile(r"\s*,?\s*")
Entries = Iterator[tuple[int, Any]]  # values, each with its line


class Number(str):
    """The spelling of a JSON number: 1.10 stays 1.10, and a long id keeps all its digits."""


class Nested(str):
    """The spelling of a JSON list or object, as the cell of a table."""

    value: Any


def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
    if len(found := dict(members)) < len(members):
        raise ValueError("a key occurs twice")
    return found


DECODER = json.JSONDecoder(
    parse_int=Number, parse_float=Number, parse_constant=Number, object_pairs_hook=without_repeats
)


def read(path: Path, reading: Reading) -> Dataset:
    lines = Lines(path, reading.encoding)
    data = of_objects(path, partial(objects_of, lines), reading.column)
    pairs = len(data.names) if isinstance(next(entries_of(lines))[1], list) else 0
    data.writers = dict.fromkeys(SUFFIXES, partial(write, pairs=pairs))
    data.writers[".json"] = partial(write, pairs=pairs, array=is_array(lines))
    return data


def is_array(lines: Lines) -> bool:
    start = ""
    for line in lines.as_typed():
        if len(start := start + line.lstrip(BOM).strip()) > 1:
            break
    return bool(ARRAY.match(start))


def objects_of(lines: Lines) -> Entries:
    """One of spaCy's pairs, such as ["a text", {"entities": []}], counts as an object too."""
    for line, value in entries_of(lines):
        match value:
            case dict():
                yield line, value
            case [str(text), dict(annotations)] if "text" not in annotations:
                yield line, {"text": text, **annotations}
            case _:
                cause = f"expected a JSON object for each row, and found {to_json(value):.40}"
                raise InputError.at(lines.path, line, cause)


def entries_of(lines: Lines) -> Entries:
    return array_items(lines) if is_array(lines) else line_items(lines)


def line_items(lines: Lines) -> Entries:
    for number, line in enumerate(lines, 1):
        try:
            yield from [(number, DECODER.decode(line))] if line.strip() else ()
        except (ValueError, RecursionError) as error:
            cause = f"expected one JSON object a line, or an array ({getattr(error, 'msg', error)})"
            raise InputError.at(lines.path, number, cause) from None


def array_items(lines: Lines) -> Entries:
    """An array is held in memory as text."""
    text = "".join(lines.as_typed()).lstrip(BOM).rstrip()
    line, counted, place = 1, 0, text.index("[") + 1
    try:
        while (place := AFTER_ITEM.match(text, place).end()) < len(text) - 1:  # type: ignore[union-attr]
            line, counted = line + text.count("\n", counted, place), place
            value, place = DECODER.raw_decode(text, place)
            yield line, value
        if text[place:] != "]":
            raise ValueError("it does not end")
    except (ValueError, RecursionError) as error:
        cause = f"expected one JSON array of objects ({getattr(error, 'msg', error)})"
        raise InputError.at(lines.path, getattr(error, "lineno", line), cause) from None


def write(data: Dataset, out: Destination, array: bool = False, pairs: int = 0) -> None:
    """spaCy's ``pairs`` get only that many columns, as it refuses keys that it does not know."""

    def items() -> Iterable[str]:
        for _, values, _ in data.rows():
            row = {data.names[i]: value for i, value in values.items() if not pairs or i < pairs}
            yield to_json([row.pop("text", ""), row] if pairs else row)

    refuse_repeated_names(data, out)
    if array:
        out.file.writelines(f"{',' if n else '['}\n  {item}" for n, item in enumerate(items()))
        out.file.write("\n]\n")
    else:
        out.file.writelines(f"{item}\n" for item in items())


def to_json(value: Any) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(str(k))}: {to_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_json, value)) + "]"
    if isinstance(value, float) and math.isnan(value):
        return "null"
    text = json.dumps(value, ensure_ascii=False, default=to_cell).translate(LINE_BREAKS)
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair has no UTF-8


def to_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list | tuple | dict):
        cell = Nested(to_json(value))
        cell.value = value
        return cell
    if isinstance(value, bytes):
        return base64.b64encode(value).decode()
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return ""
    return to_json(value) if isinstance(value, int | float) else str(value)
