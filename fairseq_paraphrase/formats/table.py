"""A whole table in memory, with every cell as text."""

from dataclasses import dataclass
from functools import cached_property, partial
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats import jsonl, parquet, workbook
from fairseq_paraphrase.formats.dataset import Objects, keys_of
from fairseq_paraphrase.formats.delimited import Delimited
from fairseq_paraphrase.formats.grid import Row
from fairseq_paraphrase.formats.text import Lines, read_lines, suffix_of

TABLES = (".csv", ".tsv", ".xlsx", ".parquet", *jsonl.SUFFIXES)
STRUCTURED = (".yml", ".yaml", ".xml", ".tmx", ".html", ".htm", ".conll", ".conllu", ".rtf")


@dataclass(frozen=True)
class Table:
    rows: list[Row]
    description: str
    keys: Row | None = None  # a header that is no line of the file, as in JSON

    @cached_property
    def filled(self) -> list[Row]:
        return [row for row in self.rows if not row.blank]


def read_table(path: Path, encoding: str | None = None, quoted: bool | None = None) -> Table:
    """With ``quoted=None`` the file's content decides on quoting."""
    if (suffix := suffix_of(path)) in jsonl.SUFFIXES:
        return of_keys(path, partial(jsonl.objects_of, Lines(path, encoding)), "JSON")
    if suffix == ".parquet":
        return of_keys(path, partial(parquet.objects_of, path), "Parquet")
    if suffix == ".xlsx":
        first = "".join(workbook.sheet_names(path)[:1])
        return Table(list(workbook.sheet_rows(path, first)), f"the sheet {first!r}")
    refuse_structured(path)
    table = Delimited(path, read_lines(path, encoding), quoted)
    return Table(list(table.rows()), table.describe())


def of_keys(path: Path, objects: Objects, description: str) -> Table:
    keys = Row(0, keys_of(path, objects))
    body = [Row(n, [jsonl.to_cell(it.get(key)) for key in keys.cells]) for n, it in objects()]
    return Table([keys, *body], description, keys)


def refuse_structured(path: Path) -> None:
    """Its markup would be taken for text."""
    if (suffix := suffix_of(path)) in STRUCTURED:
        cause = f"{suffix} files are not read; save the text as CSV, JSON Lines or plain text"
        raise InputError(f"{path}: {cause}")
