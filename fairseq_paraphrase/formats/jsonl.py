"""JSON Lines, with every number kept as it was typed."""

import json
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import MOST_COLUMNS, read_lines

SUFFIXES = (".jsonl", ".ndjson", ".json")
# Some programs also end lines at these.
LINE_BREAKS = {code: f"\\u{code:04x}" for code in (0x85, 0x2028, 0x2029)}


class Number(str):
    """The spelling of a JSON number: 1.10 stays 1.10, and a long id keeps all its digits."""


class Nested(str):
    """The spelling of a JSON list or object, as the cell of a table."""

    value: Any


def read_objects(path: Path, encoding: str | None = None) -> list[tuple[int, dict[str, Any]]]:
    """Each object with its line number."""

    def without_repeats(members: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(members)) < len(members):
            raise ValueError("a key occurs twice")
        return found

    decoder = json.JSONDecoder(
        parse_int=Number,
        parse_float=Number,
        parse_constant=Number,
        object_pairs_hook=without_repeats,
    )
    objects: list[tuple[int, dict[str, Any]]] = []
    for number, line in enumerate(read_lines(path, encoding), 1):
        if not line.strip():
            continue
        if line.lstrip().startswith("[") and not objects:
            raise InputError.at(path, number, "holds a JSON array; save one JSON object a line")
        try:
            if not isinstance(value := decoder.decode(line), dict):
                raise ValueError("another kind of value")
        except (ValueError, RecursionError) as error:
            cause = f"expected one JSON object a line ({getattr(error, 'msg', error)})"
            raise InputError.at(path, number, cause) from None
        objects.append((number, value))
    if not objects:
        raise InputError(f"{path}: the file holds no text")
    return objects


def keys_of(path: Path, objects: list[tuple[int, dict[str, Any]]]) -> list[str]:
    """All keys, in the order in which they first occur."""
    found: dict[str, Any] = {}
    for line, members in objects:
        found |= members
        if len(found) > MOST_COLUMNS:
            raise InputError.at(
                path, line, f"the file has more than {MOST_COLUMNS:,} different keys"
            )
    return list(found)


def to_json(value: Any) -> str:
    if isinstance(value, Number):
        return value
    if isinstance(value, dict):
        return "{" + ", ".join(f"{to_json(k)}: {to_json(v)}" for k, v in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(to_json, value)) + "]"
    text = json.dumps(value, ensure_ascii=False).translate(LINE_BREAKS)
    return text.encode(errors="backslashreplace").decode()  # half a surrogate pair has no UTF-8


def to_cell(value: Any) -> str:
    if isinstance(value, str):
        return value.encode(errors="replace").decode()
    if isinstance(value, list | dict):
        cell = Nested(to_json(value))
        cell.value = value
        return cell
    return "" if value is None else to_json(value)
