"""Fine-tune a paraphraser or train a new one, in a given time. Run it again to resume."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli import prepare, shared
from fairseq_paraphrase.training.api import LEAST_MINUTES
from fairseq_paraphrase.training.plan import DEFAULT_MINUTES, Training
from fairseq_paraphrase.training.training import train


def add_arguments(parser: argparse.ArgumentParser) -> None:
    prepare.add_input_arguments(parser)
    add_run_arguments(parser)
    text = "a model folder, a BART or T5, 'default' or 'scratch' (English pairs get the default)"
    parser.add_argument("--from", dest="start", metavar="MODEL", help=text)
    shared.add_prompt(parser)
    text = "test the model without the check, and its download"
    parser.add_argument("--no-check", dest="check", action="store_false", help=text)


def add_run_arguments(parser: argparse.ArgumentParser) -> None:
    add, minutes = parser.add_argument, shared.number(float, LEAST_MINUTES)
    add("--out", type=Path, required=True, metavar="MODEL", help="the model folder to write")
    add(
        "--minutes",
        type=minutes,
        help=f"time for training and testing (default: {DEFAULT_MINUTES:g})",
    )
    add("--overwrite", action="store_true", help="start afresh, and replace a model that is there")
    add("--fairseq", default="", metavar="FLAGS", help="for fairseq-train: --fairseq='--lr 1e-3'")
    text = "test the model without the judges of the usable share, and their download"
    add("--no-judges", dest="judges", action="store_false", help=text)


def run(args: argparse.Namespace) -> None:
    train(shared.filled(Training, args))
