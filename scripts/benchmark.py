"""Time this plugin against transformers, CTranslate2, stock fairseq and vector-quantize-pytorch.

Needs the ``benchmark`` extra and an idle machine. docs/reference/performance.md has the method.
"""

import argparse
import json
import sys
import tempfile
import time
from pathlib import Path

from benchmarks import decoding, fine_tuning, measure, quantizer, scale, training, usable
from benchmarks.bench import FULL, ORDINARY, QUICK, Bench

from fairseq_paraphrase.cli.shared import number
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.quiet import quietly

PARTS = {
    "usable": usable.compare,
    "finetune": fine_tuning.compare,
    "train": training.speed,
    "loss": training.loss_at_equal_updates,
    "round": training.adversarial_round,
    "decode": decoding.greedy,
    "beam": decoding.beam,
    "quality": decoding.cost_of_approximations,
    "quantizer": quantizer.compare,
    "start": scale.cold_start,
    "scale": scale.growth,
    "files": scale.large_files,
}
SLOW = ("loss", "round", "beam", "quantizer", "scale", "files")  # --quick has no time for these


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="prepared pairs, or Quora's file")
    add("--sentences", type=Path, metavar="FILE", help=f"ordinary English (default: {ORDINARY})")
    add("--turns", type=number(int, 1), metavar="N", help="runs of each contender")
    add("--quick", action="store_true", help=f"one short turn, without {', '.join(SLOW)}")
    add("--json", action="store_true", help="print one JSON object in place of the tables")
    add("--only", nargs="+", choices=PARTS, metavar="PART", help="%(choices)s")
    add("--checkpoint", type=Path, help=f"a {training.ARCH} trained on DIR (default: train one)")
    return parser.parse_args()


def chosen_parts(args: argparse.Namespace, bench: Bench) -> list[str]:
    parts = args.only or [it for it in PARTS if not (args.quick and it in SLOW)]
    if "usable" in parts and bench.sentences is None:
        if args.only:
            raise InputError("the part usable needs --sentences")
        print("Leaving out the part usable, which needs --sentences.", file=sys.stderr)
        parts.remove("usable")
    return [it for it in PARTS if it in parts]


def main() -> None:
    args = parse_arguments()
    with quietly():
        import fairseq_paraphrase.plugin  # noqa: F401

    with exit_on_input_error(), tempfile.TemporaryDirectory(prefix="benchmark-") as work:
        sizes = QUICK if args.quick else FULL
        sizes = sizes._replace(turns=args.turns or sizes.turns)
        bench = Bench.set_up(args.data, Path(work), sizes, args.checkpoint, args.sentences)
        report = measure.Report(measure.machine())
        for name in chosen_parts(args, bench):
            print(f"{time.strftime('%X')} {name}:", file=sys.stderr, flush=True)
            PARTS[name](bench, report)
    print(json.dumps(report.as_dict(), indent=2) if args.json else report)


if __name__ == "__main__":
    main()
