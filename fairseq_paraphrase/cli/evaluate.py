"""Score paraphrases against references or by judges, beside the baseline that copies the input."""

import argparse
import json
from functools import reduce
from pathlib import Path
from typing import Any

from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation import usable

BASELINES = ("copy_baseline", "against")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    systems.add_source(parser)
    outputs = f"the system's outputs: {systems.OUTPUTS}"
    add("--hypothesis", type=Path, required=True, metavar="FILE", help=outputs)
    systems.add_scoring(parser, required=False)
    add("--intervals", action="store_true", help="add 95%% bootstrap intervals")
    add("--against", type=Path, metavar="FILE", help="another system's outputs, for a paired test")
    add("--meaning", action="store_true", help="add the cosine of sentence embeddings")
    shared.add_meaning_model(parser)
    add("--usable", action="store_true", help="add the shares of usable and of broken outputs")
    shared.add_judges(parser)
    shared.add_json(parser)


def run(args: argparse.Namespace) -> None:
    if not args.reference and not args.usable:
        raise InputError("give --reference, or --usable, which needs no references")
    if not args.reference and (args.intervals or args.meaning or args.meteor or args.meteor_jar):
        raise InputError("--intervals, --meaning and --meteor need --reference")
    files = [args.hypothesis, *([args.against] if args.against else [])]
    sources, references, outputs = systems.read_aligned(args, files)
    rival, meteor = outputs[1] if args.against else None, systems.read_meteor(args)
    judges = usable.Judges.load(args.meaning_judge, args.fluency_judge) if args.usable else None

    results: list[Any] = []
    if references:
        from fairseq_paraphrase.evaluation.scores import evaluate  # sacrebleu is slow to import

        meaning = Meaning(args.meaning_model) if args.meaning else None
        options = {"meteor": meteor, "intervals": args.intervals, "rival": rival}
        results.append(evaluate(sources, references, outputs[0], args.alpha, meaning, **options))
    if judges:
        results.append(usable.usability(sources, outputs[0], judges, rival))
    if args.json:
        print(json.dumps(reduce(joined, (it.to_json() for it in results)), indent=2))
    else:
        print(*results, sep="\n\n")


def joined(first: dict[str, Any], second: dict[str, Any]) -> dict[str, Any]:
    """Both reports as one, down to their baselines."""
    both = {**second, **first, "signature": f"{first['signature']}|{second['signature']}"}
    return both | {key: {**second[key], **first[key]} for key in BASELINES if key in first}
