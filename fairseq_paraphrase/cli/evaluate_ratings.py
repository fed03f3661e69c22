"""Read filled rating sheets back: means, agreement between raters, and paired t-tests."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.rating.key import QUESTIONS, Key
from fairseq_paraphrase.evaluation.rating.sheet import read_sheet


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("sheets", type=Path, nargs="+", metavar="SHEET", help="one filled sheet for each rater")
    add("--key", type=Path, required=True, metavar="JSON", help="as rating-sheet wrote it")
    shared.add_json(parser)
    shared.add_quoting(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    paths = [path.resolve() for path in args.sheets]
    if twice := next((it for it in args.sheets if paths.count(it.resolve()) > 1), None):
        raise InputError(f"{twice}: is given twice, and would agree with itself")
    key, quoted = Key.load(args.key), shared.SWITCH[args.quoting]
    sheets = [read_sheet(path, key, args.encoding, quoted) for path in args.sheets]

    from fairseq_paraphrase.evaluation.rating import summary  # scipy is slow to import

    results = {it: summary.summarise(key, sheets, it) for it in QUESTIONS[key.kind]}
    as_json = json.dumps(results, default=asdict, indent=2)
    print(as_json if args.json else summary.as_text(key, results))
