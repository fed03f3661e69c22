"""Give the check's verdict, log P(y|x) and log P(x|y) for each pair of a file."""

import argparse
import sys
from dataclasses import asdict
from pathlib import Path

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.jsonl import to_json
from fairseq_paraphrase.formats.pairs import read_table_pairs
from fairseq_paraphrase.formats.writing import escape_formula, write_quoted
from fairseq_paraphrase.paraphraser import WINDOW, load_engine

NUMBERS = ("forward", "backward", "forward_per_token", "backward_per_token")
VERDICT = ("meaning", "grammar", "accepted")


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("input", type=Path, metavar="FILE", help="pairs, in any layout that prepare reads")
    shared.add_model(parser)
    shared.add_check(parser)
    add("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="header names, or numbers from 1")
    add("--format", choices=["jsonl", "tsv"], default="jsonl", help="default: jsonl")
    shared.add_quoting(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    quoted = shared.SWITCH[args.quoting]
    corpus = read_table_pairs(args.input, args.columns, args.encoding, quoted, use_labels=False)
    for note in corpus.describe_skipped():
        print(f"{args.input}: {note}", file=sys.stderr)
    if not corpus.pairs:
        raise InputError(f"{args.input}: holds no pairs")
    engine = load_engine(args.model, args.device, prompt=args.prompt)
    from fairseq_paraphrase.scoring import score_pairs  # it needs torch

    for line, pair in zip(corpus.lines, corpus.pairs, strict=True):
        if cause := engine.too_long(pair):
            raise InputError.at(args.input, line, cause)

    if args.format == "tsv":
        write_quoted(
            sys.stdout, [["line", "source", "target", *NUMBERS, "discriminator", *VERDICT]], "\t"
        )
    for start in range(0, len(corpus.pairs), WINDOW):
        lines, pairs = corpus.lines[start : start + WINDOW], corpus.pairs[start : start + WINDOW]
        scores = score_pairs(engine, pairs, args.check, args.language)
        for line, pair, score in zip(lines, pairs, scores, strict=True):
            if args.format == "jsonl":
                print(to_json({"line": line, **pair._asdict(), **asdict(score)}))
                continue
            numbers = [str(getattr(score, name)) for name in NUMBERS]
            fake = " ".join(str(value) for _, value in score.discriminator or ())
            verdict = ["" if (it := getattr(score, name)) is None else str(it) for name in VERDICT]
            row = [str(line), *map(escape_formula, pair), *numbers, fake, *verdict]
            write_quoted(sys.stdout, [row], "\t")
