"""Time this plugin against stock fairseq, CTranslate2 and vector-quantize-pytorch.

Needs the ``benchmark`` extra and an idle machine. docs/reference/performance.md has the method.
"""

import argparse
import json
import sys
import tempfile
from pathlib import Path

from benchmarks import decoding, measure, quantizer, scale, training
from benchmarks.bench import FULL, QUICK, Bench

from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.quiet import quietly

PARTS = {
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


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("--data", type=Path, required=True, metavar="DIR", help="prepared pairs, or Quora's file")
    add("--quick", action="store_true", help="a few minutes, and rough")
    add("--json", action="store_true", help="print one JSON object in place of the tables")
    add("--only", nargs="+", choices=PARTS, default=list(PARTS), metavar="PART", help="%(choices)s")
    add("--checkpoint", type=Path, help=f"a {training.ARCH} trained on DIR (default: train one)")
    return parser.parse_args()


def main() -> None:
    args = parse_arguments()
    with quietly():
        import fairseq_paraphrase.plugin  # noqa: F401

    with exit_on_input_error(), tempfile.TemporaryDirectory(prefix="benchmark-") as work:
        bench = Bench.set_up(args.data, Path(work), QUICK if args.quick else FULL, args.checkpoint)
        report = measure.Report(measure.machine())
        for name in (name for name in PARTS if name in args.only):
            print(f"{name}:", file=sys.stderr, flush=True)
            PARTS[name](bench, report)
    print(json.dumps(report.as_dict(), indent=2) if args.json else report)


if __name__ == "__main__":
    main()
