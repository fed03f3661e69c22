"""Write one HTML page with systems' scores, training curves and outputs side by side."""

import argparse
import random
from itertools import chain
from pathlib import Path

from fairseq_paraphrase.cli import shared, systems
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.evaluation.report.logs import read_validations
from fairseq_paraphrase.evaluation.report.marking import Verdicts, marked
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

    chosen = random.Random(args.seed).sample(range(len(sources)), min(args.examples, len(sources)))
    columns = [[next(filter(None, own)) for own in zip(*references, strict=True)], *outputs]
    shown = {index: [(sources[index], it[index]) for it in columns] for index in sorted(chosen)}
    pairs = [pair for row in shown.values() for pair in row]
    verdicts = judge(args.discriminator, pairs) if args.discriminator else {}

    from fairseq_paraphrase.evaluation import measures, scores  # rouge-score is slow to import
    from fairseq_paraphrase.evaluation.report.page import Example, render

    *results, copying = (
        scores.resampled(measures.statistics(sources, references, lines, meteor), args.alpha)
        for lines in (*outputs, sources)
    )
    examples = [
        Example(index + 1, sources[index], [marked(y, x, verdicts.get((x, y), ())) for x, y in row])
        for index, row in shown.items()
    ]
    texts = chain(sources, *references, *outputs)
    signature = scores.signature_of(len(references), args.alpha, meteor, texts)
    method = f"{counted(len(sources), 'sentence')}; {signature}"
    by_system = zip(files, results, strict=True)
    page = render(dict(by_system), copying, method, logs, examples, judged=bool(verdicts))
    with replacing(args.out) as file:
        file.write(page.encode(errors="replace").decode())  # a name may hold a stray byte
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
