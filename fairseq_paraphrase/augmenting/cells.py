"""Lists and objects in cells, which a table holds in the spelling of JSON or of Python."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from fairseq_paraphrase.formats.jsonl import DECODER, to_cell, to_json

OPENING = re.compile(r"""\s*[\[({]\s*[\[({'"\d\])}]""")


def parsed(cell: Any) -> Any:
    """The list or object that a cell spells, or else the cell."""
    if type(cell) is not str or not OPENING.match(cell):
        return cell
    with suppress(ValueError, RecursionError):
        return DECODER.decode(cell)
    with suppress(ValueError, SyntaxError, TypeError, RecursionError), warnings.catch_warnings():
        warnings.simplefilter("ignore")
        value = ast.literal_eval(cell.strip())
        # Python would read numpy's ['a' 'b'] as one word.
        if isinstance(value, list | tuple | dict) and not re.search(r"""['"]\s+['"]\w""", cell):
            return value
    return cell


def spelled_like(cell: Any, value: Any) -> Any:
    """A new list or object for the place of ``cell``."""
    if not isinstance(cell, str):
        return value
    if parsed(cell) is cell:
        return " ".join(value)
    with suppress(ValueError):
        json.loads(cell)
        return to_json(value)
    return repr(value)


def items_of(cell: Any) -> list[Any]:
    """Those of a list, or the words of anything else."""
    value = parsed(cell)
    return list(value) if isinstance(value, list | tuple) else to_cell(cell).split()


def is_list(cell: Any) -> bool:
    return isinstance(parsed(cell), list | tuple)


def terms_of(cell: Any, text: str) -> list[str]:
    """One term, terms between commas, semicolons or bars, or the values of a list or object."""
    if isinstance(value := parsed(cell), list | tuple | dict):
        items = value.values() if isinstance(value, dict) else value
        return [term for item in items for term in terms_of(item, text)]
    whole = to_cell(cell).strip()
    terms = [whole] if whole.casefold() in text.casefold() else re.split(r"[,;|\n]", whole)
    return [term.strip() for term in terms if term.strip()]
