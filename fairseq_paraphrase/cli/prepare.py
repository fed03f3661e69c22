"""Turn paraphrase pairs or plain text into train, validation and test sets for fairseq."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli.shared import (
    add_detokenize,
    add_encoding,
    add_quoting,
    add_seed,
    filled,
)
from fairseq_paraphrase.data.splits import (
    PAPER_PLANS,
)
from fairseq_paraphrase.tokenizers.representations import REPRESENTATIONS
from fairseq_paraphrase.training.preparing import Preparation, prepare


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_input_arguments(parser)
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="DIR", help="where to write")
    add("--overwrite", action="store_true", help="replace data prepared there before")
    text = "two files of plain text, a language each, for --task unsupervised_translation"
    add("--two-languages", action="store_true", help=text)


def add_input_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "inputs",
        type=Path,
        nargs="+",
        metavar="FILE",
        help="a CSV, TSV or JSON Lines file of pairs, two aligned files, or plain text",
    )
    add("--unpaired", action="store_true", help="all the files are plain text, a sentence a line")
    text = "default: use all pairs, and keep those that share a sentence in one set"
    add("--split", choices=["all", "random", *PAPER_PLANS], default="all", help=text)
    add_seed(parser, "of the split and of training")
    add_token_arguments(parser)
    add("--tokenizer", type=Path, metavar="DIR", help="reuse that of prepared data or a model")
    add("--columns", nargs=2, metavar=("SOURCE", "TARGET"), help="header names, or numbers from 1")
    add("--column", help="read this one column of a table as plain text")
    text = "the column that marks paraphrases with 1 or true; none keeps every row"
    add("--label", metavar="COLUMN", help=text)
    add_quoting(parser)
    add_detokenize(parser)
    add_encoding(parser)


def add_token_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--tokens", choices=list(REPRESENTATIONS), help="default: sentencepiece")
    text = "for --tokens or --two-languages: a hub name, folder, .vec or codes file"
    add("--pretrained", metavar="NAME", help=text)
    add("--vocab-size", type=int, metavar="N", help="most subwords (default: to suit the data)")
    add("--lowercase", action="store_true", help="lowercase all text, now and when generating")


def run(args: argparse.Namespace) -> None:
    prepare(filled(Preparation, args), args.two_languages)
