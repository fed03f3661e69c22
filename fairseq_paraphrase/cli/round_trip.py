"""Make a paraphraser from two translation checkpoints: into another language, and back."""

import argparse
from pathlib import Path

from fairseq_paraphrase.cli import export
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import PIVOTS, check_model_destination


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("there", type=Path, metavar="THERE", help="a checkpoint that translates from your language")
    add("back", type=Path, metavar="BACK", help="one that translates into it")
    export.add_destination(parser)
    add("--data", type=Path, nargs="+", metavar="DIR", help="the dictionaries of both, or of each")
    text = "sentencepiece models or BPE codes: one for all, or one for each language, or all four"
    add("--subwords", type=Path, nargs="+", metavar="FILE", help=text)
    text = "the models were trained on words split by Moses's rules for these, such as en de"
    add("--moses", nargs=2, metavar=("LANGUAGE", "PIVOT"), default=[None, None], help=text)
    parser.set_defaults(pivots=PIVOTS)


def run(args: argparse.Namespace) -> None:
    data, subwords = args.data or [None], args.subwords or [None]
    if len(data) > 2:
        raise InputError(f"--data takes one folder or two, not {len(data)}")
    if len(subwords) not in (1, 2, 4):
        raise InputError(f"--subwords takes one, two or four files, not {len(subwords)}")
    if len(subwords) < 4:
        subwords = [subwords[0], subwords[-1], subwords[-1], subwords[0]]
    check_model_destination(args.out, args.overwrite)
    with quietly():  # and slow to import
        from fairseq_paraphrase.storage.translators import Leg, read_round_trip

        there = Leg(args.there, data[0], subwords[:2], args.moses)
        back = Leg(args.back, data[-1], subwords[2:], args.moses[::-1])
        model = read_round_trip(there, back, args.pivots)
    legs = f"there: {args.there.name}\nback: {args.back.name}\n{args.pivots} pivots"
    export.write(model, {"Round trip": legs}, args)
