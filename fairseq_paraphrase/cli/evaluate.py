"""Score paraphrases against references, beside the baseline that copies the input."""

import argparse
import json
from pathlib import Path

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.corpus.outputs import read_outputs
from fairseq_paraphrase.corpus.text import align, read_lines, tidy
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.meaning import Meaning


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--source", type=Path, required=True, metavar="FILE", help="the inputs, one a line")
    add(
        "--reference",
        type=Path,
        required=True,
        nargs="+",
        action="extend",
        metavar="FILE",
        help="true paraphrases; give several files for several references",
    )
    add(
        "--hypothesis",
        type=Path,
        required=True,
        metavar="FILE",
        help="the system's outputs: one a line, or as fairseq-generate printed them",
    )
    add("--alpha", type=float, default=IBLEU_ALPHA, help=f"of iBLEU (default: {IBLEU_ALPHA})")
    add("--meaning", action="store_true", help="add the meaning score; needs the meaning extra")
    shared.add_meaning_model(parser)
    shared.add_json(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if not 0 <= args.alpha <= 1:
        raise InputError(f"--alpha must be from 0 to 1: {args.alpha}")
    files = [(path, read_lines(path, args.encoding)) for path in (args.source, *args.reference)]
    files.append((args.hypothesis, read_outputs(args.hypothesis, args.encoding)))
    sources, *references, hypotheses = ([tidy(line) for line in lines] for lines in align(files))

    # An empty output is a result. An empty source or reference shifts or skews the scores.
    for line, (source, *targets) in enumerate(zip(sources, *references, strict=True), 1):
        if not source:
            raise InputError.at(args.source, line, "the source is empty")
        if not any(targets):
            raise InputError.at(args.reference[0], line, "the reference is empty")

    from fairseq_paraphrase.evaluation.scores import evaluate  # rouge-score is slow to import

    meaning = Meaning(args.meaning_model) if args.meaning else None
    result = evaluate(sources, references, hypotheses, args.alpha, meaning)
    print(json.dumps(result.to_json(), indent=2) if args.json else result)
