"""Add paraphrased rows to a data set, each with the labels of the row that it came from."""

import argparse
import sys
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from pathlib import Path
from typing import Any

from tqdm import tqdm

from fairseq_paraphrase.cli import paraphrasing, shared
from fairseq_paraphrase.corpus.dataset import read_dataset
from fairseq_paraphrase.corpus.writing import check_output, write_dataset
from fairseq_paraphrase.errors import counted

ADDED_COLUMNS = ("source_row", "paraphrase_number")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="FILE", help="CSV, TSV, JSON Lines or plain text")
    add("--out", type=Path, required=True, help="a .csv, .tsv, .jsonl or .txt file")
    add("--column", help="of the text: its name, or its number if there is no header")
    add("--no-escape", action="store_true", help="leave text that a spreadsheet runs as a formula")
    paraphrasing.add_arguments(parser)
    shared.add_quoting(parser)


def run(args: argparse.Namespace) -> None:
    check_output(args.out, args.input)
    data = read_dataset(args.input, args.column, args.encoding, shared.SWITCH[args.quoting])
    for note in data.notes:
        print(f"{args.input}: {note}", file=sys.stderr)
    session, width = paraphrasing.Session(args), len(data.names)

    def rows() -> Iterator[dict[int, Any]]:
        results = session.run(map(data.text_of, data.rows))
        progress = tqdm(results, total=len(data.rows), unit="row", disable=None, leave=False)
        for number, (row, found) in enumerate(zip(data.rows, progress, strict=True), 1):
            texts = [{data.column: result.text} for result in found if not result.unchanged]
            for rank, text in enumerate([{}, *texts]):
                yield row | text | {width: number, width + 1: rank}

    names = [*data.names, *(unused_name(name, data.names) for name in ADDED_COLUMNS)]
    write_dataset(args.out, replace(data, names=names), rows(), escape=not args.no_escape)
    kept = counted(len(data.rows), "row")
    print(f"Kept {kept} and added {session.paraphrases:,}. Wrote {args.out}")
    session.report_shortfall()


def unused_name(name: str, names: Sequence[str]) -> str:
    taken = {other.strip().lower() for other in names}
    options = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(option for option in options if option not in taken)
