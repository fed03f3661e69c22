"""Measure whether doubling a classifier's training set with paraphrases helps it."""

import argparse
import json
from dataclasses import asdict
from pathlib import Path

from tabulate import tabulate

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.benchmarks import read_examples
from fairseq_paraphrase.paraphraser import load_engine


def add_arguments(parser: argparse.ArgumentParser) -> None:
    shared.add_model(parser)
    add, temperature = parser.add_argument, shared.number(float, 0, 100)
    add("--train", type=Path, required=True, metavar="FILE", help="labelled sentences to double")
    add("--test", type=Path, required=True, metavar="FILE", help="labelled sentences to classify")
    add("--seeds", type=shared.number(int, 1), default=5, help="sets of samples (default: 5)")
    add("--temperature", type=temperature, default=1.0, help="0 is greedy (default: 1)")
    shared.add_json(parser)
    shared.add_encoding(parser)


def run(args: argparse.Namespace) -> None:
    train, test = (read_examples(path, args.encoding) for path in (args.train, args.test))
    if unknown := {example.label for example in test} - {example.label for example in train}:
        raise InputError(f"{args.test}: the label {min(unknown)!r} is not in {args.train}")

    from fairseq_paraphrase.evaluation.augmentation import compare  # scikit-learn is slow to import

    system = load_engine(args.model, args.device, prompt=args.prompt)
    outcomes = compare(system, train, test, args.seeds, args.temperature)
    if args.json:
        print(json.dumps(outcomes, default=asdict, indent=2))
        return
    rows = []
    for name, it in outcomes.items():
        verdict = "within noise" if it.within_noise else "better" if it.gain > 0 else "worse"
        accuracy = f"{it.accuracy:.2f} +- {it.accuracy_spread:.2f}"
        rows.append([name, accuracy, f"{it.f1:.2f} +- {it.f1_spread:.2f}"])
        if it.source_bleu is not None:
            rows[-1] += [f"{it.source_bleu:.1f}", f"{it.gain:+.2f} +- {it.noise:.2f}, {verdict}"]
    headers = ("added", "accuracy", "F1", "vs source", "gain, 95% interval")
    print(tabulate([[*row, "", ""][:5] for row in rows], headers=headers, disable_numparse=True))
    print(f"\n{len(train):,} training and {len(test):,} test sentences; {args.seeds} seeds")
