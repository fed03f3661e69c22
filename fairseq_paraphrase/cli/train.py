"""Train a paraphraser on pairs or on plain text, in a given time. Run it again to resume."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli import prepare, shared
from fairseq_paraphrase.training.training import DEFAULT_MINUTES, Training, train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    prepare.add_input_arguments(parser)
    add_run_arguments(parser)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add, minutes = parser.add_argument, shared.number(float, 0.1)
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add("--minutes", type=minutes, help=f"time for training (default: {DEFAULT_MINUTES:g})")
    add("--overwrite", action="store_true", help="start afresh, and replace a model that is there")
    add("--fairseq", default="", metavar="FLAGS", help="for fairseq-train: --fairseq='--lr 1e-3'")


def run(args: argparse.Namespace) -> None:
    train(shared.filled(Training, args))
