"""Write a blind, shuffled sheet on which people rate systems' outputs, and its key."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.rating.key import QUESTIONS
from fairseq_paraphrase.evaluation.rating.sheet import draw_sheet
from fairseq_paraphrase.formats.text import BOM
from fairseq_paraphrase.formats.writing import check_file, replacing, write_quoted

INSTRUCTIONS = {
    "scales": "For each row, give 1 (worst) to 5 (best) for relevance (the output means what the "
    "input means, and loses nothing), fluency (its grammar and wording are right) and diversity "
    "(it differs from the input in words and build).",
    "preference": "For each item, put an x under best beside the one best paraphrase of the input.",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    systems.add_source(parser)
    systems.add_systems(parser)
    add("--out", type=Path, required=True, metavar="CSV", help="the sheet, for the raters")
    add("--key", type=Path, required=True, metavar="JSON", help="the key, for you alone")
    add("--kind", choices=list(QUESTIONS), default="scales", help="default: scales from 1 to 5")
    add("--items", type=shared.number(int, 1), default=120, help="inputs to draw (default: 120)")
    shared.add_seed(parser, "of the draw and the order")
    add("--overwrite", action="store_true", help="replace a sheet and key that are there")


def run(args: argparse.Namespace) -> None:
    files = systems.named_files("--system", args.system)
    if args.kind == "preference" and len(files) < 2:
        raise InputError("--kind preference needs two systems or more")
    if args.out.suffix.lower() != ".csv":
        raise InputError(f"--out {args.out}: the name must end in .csv")
    for flag, path, other in (("--out", args.out, args.key), ("--key", args.key, args.out)):
        check_file(flag, path, [other, args.source, *files.values()], args.overwrite)
    sources, _, outputs = systems.read_aligned(args, list(files.values()))
    by_system = dict(zip(files, outputs, strict=True))
    rows, key = draw_sheet(sources, by_system, args.kind, args.items, args.seed)
    with replacing(args.out) as sheet, replacing(args.key) as file:
        sheet.write(BOM)  # or Excel reads it as cp1252
        write_quoted(sheet, rows, ",")
        sheet.flush()
        file.write(key.dumps())
    print(f"Wrote {rows[-1][1]} items in {len(rows) - 1} rows to {args.out}, and {args.key}")
    print(f"Give each rater a copy of the sheet, and tell them: {INSTRUCTIONS[args.kind]}")
