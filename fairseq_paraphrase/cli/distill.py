"""Train a fast student on a paraphraser's outputs for plain text. Run it again to resume."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli import paraphrasing, prepare, shared, train
from fairseq_paraphrase.training.distilling import Distillation, distill
from fairseq_paraphrase.training.plan import Training


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("inputs", type=Path, nargs="+", metavar="FILE", help="plain text, a sentence a line")
    paraphrasing.add_arguments(parser)
    text = "learn from the model's plain samples, not from what generate gives; 0 is greedy"
    add("--temperature", type=shared.number(float, 0, 100), help=text)
    add("--sentences", type=shared.number(int, 1), metavar="N", help="use only the first N")
    shared.add_detokenize(parser)
    train.add_run_arguments(parser)
    prepare.add_token_arguments(parser)


def run(args: argparse.Namespace) -> None:
    # The flags for reading are about the plain text, and not about the student's pairs.
    student = shared.filled(Training, args, detokenize="auto", encoding=None)
    request = paraphrasing.request_of(args)
    distill(shared.filled(Distillation, args, request=request, student=student))
