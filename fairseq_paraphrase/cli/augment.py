"""Add paraphrased rows to a data set, each with the labels of the row that it came from."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count, islice
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_paraphrase.cli import paraphrasing, shared
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.annotations import refuse_annotations
from fairseq_paraphrase.formats.dataset import Dataset, read_dataset
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.formats.writing import check_file, write_dataset

ADDED_COLUMNS = ("source_row", "paraphrase_number")
SUFFIXES = (".csv", ".tsv", ".jsonl", ".ndjson", ".txt")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or plain text")
    add("--out", type=Path, required=True, help="a .csv, .tsv, .jsonl or .txt file")
    add("--overwrite", action="store_true", help="replace a file that is there")
    add("--column", action="append", help="of the text, by name or number from 1; repeatable")
    add("--no-escape", action="store_true", help="leave text that a spreadsheet runs as a formula")
    paraphrasing.add_arguments(parser)
    shared.add_quoting(parser)


def run(args: argparse.Namespace) -> None:
    if args.out.suffix.lower() not in SUFFIXES:
        raise InputError(f"--out {args.out}: the name must end in .csv, .tsv, .jsonl or .txt")
    check_file("--out", args.out, [args.input], args.overwrite)
    data, *_ = columns = read_columns(args)
    for note in data.notes:
        print(f"{args.input}: {note}", file=sys.stderr)
    session, width = paraphrasing.Session(args), len(data.names)
    texts = [column.text_of(row) for row in data.rows for column in columns]
    # A paraphrase that another row has as its text would give that text a second label.
    originals, added = set(map(wording, texts)), 0

    def rows() -> Iterator[dict[int, Any]]:
        nonlocal added
        results = session.run(iter(texts))
        for number, row in enumerate(tqdm(data.rows, unit="row", disable=None, leave=False), 1):
            changes: list[dict[int, str]] = [{} for _ in range(args.n)]
            for column, found in zip(columns, islice(results, len(columns)), strict=True):
                new = (it.text for it in found if not it.unchanged)
                unseen = (text for text in new if wording(text) not in originals)
                for change, text in zip(changes, unseen, strict=False):
                    change[column.column] = text
            for rank, change in enumerate([{}, *filter(None, changes)]):
                added += rank > 0
                yield row | change | {width: number, width + 1: rank}
        next(results, None)  # so that the session ends

    names = [*data.names, *(unused_name(name, data.names) for name in ADDED_COLUMNS)]
    escaped = write_dataset(args.out, replace(data, names=names), rows(), not args.no_escape)
    print(f"Kept {counted(len(data.rows), 'row')} and added {added:,}. Wrote {args.out}")
    if len(columns) == 1 and (repeated := session.paraphrases - added) > 0:
        print(f"Left out {counted(repeated, 'paraphrase')} with the text of an original row.")
    if escaped:
        cells = counted(escaped, "cell")
        print(f"Escaped {cells} that a spreadsheet could run; --no-escape leaves them as typed.")
    session.report_shortfall()


def read_columns(args: argparse.Namespace) -> list[Dataset]:
    """The data set once for each column that is to be reworded."""
    quoted = shared.SWITCH[args.quoting]
    columns = [read_dataset(args.input, it, args.encoding, quoted) for it in args.column or [None]]
    if len({data.column for data in columns}) < len(columns):
        raise InputError(f"{args.input}: --column names one column twice")
    for data in columns:
        refuse_annotations(args.input, data)
    return columns


def unused_name(name: str, names: Sequence[str]) -> str:
    taken = {other.strip().lower() for other in names}
    options = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(option for option in options if option not in taken)
