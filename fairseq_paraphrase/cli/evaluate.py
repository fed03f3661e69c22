"""Score paraphrases against references, beside the baseline that copies the input."""

import argparse
import json
from pathlib import Path

from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.meaning import Meaning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    systems.add_source(parser)
    outputs = f"the system's outputs: {systems.OUTPUTS}"
    add("--hypothesis", type=Path, required=True, metavar="FILE", help=outputs)
    systems.add_scoring(parser)
    add("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    add("--against", type=Path, metavar="FILE", help="another system's outputs, for a paired test")
    add("--meaning", action="store_true", help="add the meaning score; needs the meaning extra")
    shared.add_meaning_model(parser)
    shared.add_json(parser)


def run(args: argparse.Namespace) -> None:
    files = [args.hypothesis, *([args.against] if args.against else [])]
    sources, references, outputs = systems.read_aligned(args, files)
    meteor = systems.read_meteor(args)

    from fairseq_paraphrase.evaluation.scores import evaluate  # rouge-score is slow to import

    result = evaluate(
        sources,
        references,
        outputs[0],
        args.alpha,
        Meaning(args.meaning_model) if args.meaning else None,
        meteor=meteor,
        intervals=args.intervals,
        rival=outputs[1] if args.against else None,
    )
    print(json.dumps(result.to_json(), indent=2) if args.json else result)
