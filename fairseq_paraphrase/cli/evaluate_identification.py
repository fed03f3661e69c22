"""Measure how well a model's probabilities tell paraphrases from other pairs."""

import argparse
import json
from pathlib import Path

from tabulate import tabulate

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.benchmarks import read_rated_pairs, read_translations
from fairseq_paraphrase.paraphraser import load_engine

TITLES = {
    "mrpc": "MRPC, accuracy",
    "sts": "STS, Pearson",
    "ranking_total": "ranking, by total",
    "ranking_per_token": "ranking, per token",
}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    add, files = parser.add_argument, ("TRAIN", "TEST")
    add("--mrpc", type=Path, nargs=2, metavar=files, help="pairs labelled 1 or 0")
    add("--sts", type=Path, nargs=2, metavar=files, help="pairs with a similarity")
    add("--translations", type=Path, nargs="+", metavar="FILE", help="aligned files, to rank")
    add("--sentences", type=shared.number(int, 1), metavar="N", help="rank N of them, at random")
    add("--exact", action="store_true", help="no 8-bit products for a pretrained model on a CPU")
    shared.add_seed(parser, "of the ranking")
    shared.add_json(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    if not (args.mrpc or args.sts or args.translations):
        raise InputError("nothing to measure; give --mrpc, --sts or --translations")
    mrpc = [read_rated_pairs(path, args.encoding, binary=True) for path in args.mrpc or ()]
    sts = [read_rated_pairs(path, args.encoding, binary=False) for path in args.sts or ()]

    from fairseq_paraphrase.evaluation import identification  # scikit-learn is slow to import

    rows = []
    if args.translations:
        groups = read_translations(args.translations, args.encoding)
        try:
            rows = identification.ranking_pairs(groups, args.sentences, args.seed)
        except InputError as error:
            raise InputError(f"{args.translations[0]}: {error}") from None

    system, results = load_engine(args.model, args.device, args.exact, args.prompt), {}
    system.approximate_scores()
    if mrpc:
        results["mrpc"] = identification.classification_accuracy(system, *mrpc)
    if sts:
        results["sts"] = identification.similarity_correlation(system, *sts)
    if rows:
        results |= identification.ranking(system, rows)

    if args.json:
        print(json.dumps({**results, "ranked_sentences": len(rows)}, indent=2))
        return
    table = [(TITLES[name], row["model"], row["word_overlap"]) for name, row in results.items()]
    print(tabulate(table, headers=("", "model", "word overlap"), floatfmt=".1f"))
    if rows:
        print(f"\n{len(rows):,} sentences ranked, each against {len(rows[0]) - 1} others")
