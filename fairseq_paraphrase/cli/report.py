"""Write one HTML page with systems' scores, training curves and outputs side by side."""

import argparse
from functools import partial
from pathlib import Path

from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.report.logs import read_validations
from fairseq_paraphrase.evaluation.report.marking import Verdicts
from fairseq_paraphrase.formats.writing import check_file, replacing
from fairseq_paraphrase.paraphraser import load_engine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    systems.add_source(parser)
    systems.add_systems(parser)
    systems.add_scoring(parser)
    add("--out", type=Path, required=True, metavar="HTML", help="the page to write")
    add("--overwrite", action="store_true", help="replace a page that is there")
    log = "what fairseq-train printed, for the curves; repeatable"
    add("--log", nargs=2, action="append", default=[], metavar=("NAME", "FILE"), help=log)
    add("--discriminator", metavar="MODEL", help="colour tokens by this model's discriminator")
    add("--examples", type=shared.number(int, 0), default=50, help="inputs to show (default: 50)")
    shared.add_seed(parser, "of the choice of examples")


def run(args: argparse.Namespace) -> None:
    files, log_files = (systems.named_files(f"--{it}", vars(args)[it]) for it in ("system", "log"))
    if args.out.suffix.lower() not in (".html", ".htm"):
        raise InputError(f"--out {args.out}: the name must end in .html")
    inputs = [args.source, *args.reference, *files.values(), *log_files.values()]
    check_file("--out", args.out, inputs, args.overwrite)
    sources, references, outputs = systems.read_aligned(args, list(files.values()))
    logs = {name: read_validations(path) for name, path in log_files.items()}
    meteor = systems.read_meteor(args)

    from fairseq_paraphrase.evaluation.report.page import render  # sacrebleu is slow to import

    page = render(
        sources,
        references,
        dict(zip(files, outputs, strict=True)),
        logs,
        alpha=args.alpha,
        meteor=meteor,
        examples=args.examples,
        seed=args.seed,
        judge=args.discriminator and partial(judge, args.discriminator),
    )
    with replacing(args.out) as file:
        file.write(page)
    print(f"Wrote {args.out}")


def judge(model: str, pairs: list[tuple[str, str]]) -> dict[tuple[str, str], Verdicts]:
    """A pair that is too long for the model stays without colour."""
    engine = load_engine(model, None)
    from fairseq_paraphrase.scoring import score_pairs  # it needs torch

    if engine.discriminator is None:
        raise InputError(f"--discriminator {model}: has no trained discriminator of tokens")
    pairs = [pair for pair in dict.fromkeys(pairs) if not engine.too_long(pair)]
    results = score_pairs(engine, pairs, check=False)
    return {pair: it.discriminator or () for pair, it in zip(pairs, results, strict=True)}
