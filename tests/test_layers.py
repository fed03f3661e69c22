"""Imports run one way, down the table of docs/architecture.md."""

import ast
import re

from helpers import PACKAGE, ROOT

PAGE = ROOT / "docs" / "architecture.md"
# fairseq's --user-dir imports tasks/, which has to register everything else.
EXCEPTIONS = {("tasks/__init__.py", "plugin")}


def imported_parts(path):
    for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
        if isinstance(node, ast.Import | ast.ImportFrom):
            for alias in node.names:
                package, *rest = f"{getattr(node, 'module', '')}.{alias.name}".strip(".").split(".")
                if package == PACKAGE.name and rest != ["__version__"]:
                    yield rest[0]


def test_each_part_imports_only_those_listed_after_it():
    rows = re.findall(r"^\| (`.+?) \|", PAGE.read_text(encoding="utf-8"), re.MULTILINE)
    order = re.findall(r"`(\w+)(?:/|\.py)`", " ".join(rows))
    upward = set()
    for path in set(PACKAGE.rglob("*.py")) - set(PACKAGE.glob("__*")):
        name = path.relative_to(PACKAGE)
        allowed = order[order.index(name.parts[0].removesuffix(".py")) :]
        upward |= {(name.as_posix(), it) for it in imported_parts(path) if it not in allowed}
    assert upward == EXCEPTIONS
