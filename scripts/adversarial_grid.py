"""The comparisons of Vizcarra and Ochoa-Luna: train and test each cell, and write the tables.

Run it again to resume, or to add cells. docs/papers/results.md describes the grid.
"""

import argparse
import json
import shlex
import sys
from pathlib import Path

from grid import claims, tables, whole_rounds
from grid.cells import Split
from grid.recipes import CONTROL, SCALES, SYSTEMS

from fairseq_paraphrase.cli.shared import number
from fairseq_paraphrase.data.splits import PAPER_PLANS
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.formats.writing import replacing


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("scale", choices=SCALES)
    add("quora", type=Path, help="Quora's file of pairs")
    add("out", type=Path)
    add("--splits", nargs="+", choices=[*PAPER_PLANS, "all"], default=list(PAPER_PLANS))
    add("--systems", nargs="*", choices=SYSTEMS, default=list(SYSTEMS), help="none: tables only")
    add("--vectors", type=Path, metavar="VEC", help="fastText's (default: train some)")
    text = "also measure the objectives' time and gradient variance, on N batches"
    add("--claims", type=number(int, 2), metavar="N", help=text)
    text = "in place of the grid, give the systems whole rounds, once with each of N seeds"
    add("--whole-rounds", type=number(int, 1), metavar="N", help=text)
    add("--no-meteor", action="store_true", help="leave METEOR out")
    add("--fairseq", type=shlex.split, default=[], metavar="FLAGS", help="for every training run")
    return parser.parse_args()


@exit_on_input_error()
def main() -> None:
    args = parse_arguments()
    try:
        meteor = None if args.no_meteor else Meteor()
    except InputError as error:
        print(f"Leaving METEOR out. {error}", file=sys.stderr)
        meteor = None
    for name in args.splits:
        folder = args.out / args.scale / name
        split = Split(name, args.scale, args.quora, folder, args.vectors, args.fairseq)
        if args.whole_rounds:
            print(whole_rounds.table(split, args.systems, args.whole_rounds))
            continue
        for system in args.systems:
            split.run(system)
        if args.claims:
            names = [CONTROL, *(it for it, system in SYSTEMS.items() if system.objective)]
            measured = claims.measure(split, names, args.claims)
            with replacing(folder / "claims.json") as file:
                json.dump(measured, file, indent=2)
        text = tables.tables(split, meteor)
        with replacing(folder / "tables.md") as file:
            file.write(text)
        print(text)
        tables.write_pages(split)


if __name__ == "__main__":
    main()
