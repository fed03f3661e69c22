"""Stock fconv's layer lists, such as ``[(512, 3)] * 9 + [(1024, 3)]``, read without ``eval``."""

import ast
from typing import Any

from fairseq_paraphrase.errors import InputError

MOST_LAYERS = 1000


def parse_literal(text: str) -> Any:
    """A Python literal, or lists of them joined by ``+`` and repeated by ``*``."""
    try:
        return value_of(ast.parse(text, mode="eval").body)
    except (SyntaxError, ValueError, TypeError, RecursionError):
        raise InputError(f"{text[:80]!r} is not a list of layers") from None


def value_of(node: ast.expr) -> Any:
    if not isinstance(node, ast.BinOp):
        return ast.literal_eval(node)
    left, right = value_of(node.left), value_of(node.right)
    if isinstance(node.op, ast.Add):
        return [*left, *right]
    if isinstance(node.op, ast.Mult) and isinstance(right, int) and len(left) * right < MOST_LAYERS:
        return left * right
    raise ValueError(node)
