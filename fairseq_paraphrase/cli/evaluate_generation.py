"""Score samples at the temperature that gives a set overlap with the input."""

import argparse
import json
from pathlib import Path

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.generation import TOLERANCE, calibrate, pairs_of_like_length
from fairseq_paraphrase.formats.benchmarks import read_translations
from fairseq_paraphrase.paraphraser import load_engine

EXAMPLES = 3


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    add, bleu, ratio = parser.add_argument, shared.number(float, 0, 100), shared.number(float, 1)
    add("--translations", type=Path, nargs="+", required=True, metavar="FILE", help="aligned files")
    add("--source-bleu", type=bleu, default=20.9, help="overlap to aim for (default: 20.9)")
    add("--length-ratio", type=ratio, default=1.2, help="pairs stay under it (default: 1.2)")
    shared.add_seed(parser, "of the samples")
    shared.add_json(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    groups = read_translations(args.translations, args.encoding)
    if not (pairs := pairs_of_like_length(groups, args.length_ratio)):
        raise InputError(f"{args.translations[0]}: no pair is under the length ratio")
    sources, references = zip(*pairs, strict=True)
    trial = calibrate(
        load_engine(args.model, args.device, prompt=args.prompt),
        sources,
        args.source_bleu,
        args.seed,
    )
    reached = abs(trial.source_bleu - args.source_bleu) <= TOLERANCE

    from fairseq_paraphrase.evaluation.scores import evaluate  # sacrebleu is slow to import

    result = evaluate(sources, [references], trial.outputs, IBLEU_ALPHA)
    examples = list(zip(sources, trial.outputs, strict=True))[:EXAMPLES]
    if args.json:
        search = {"temperature": trial.temperature, "target_reached": reached, "examples": examples}
        print(json.dumps(result.to_json() | search, indent=2))
        return
    print(f"{result}\n\nTemperature {trial.temperature:g}")
    if not reached:
        print(f"No temperature gave an overlap of {args.source_bleu:g}; this one came closest.")
    for source, output in examples:
        print(f"\n  {source}\n    -> {output}")
