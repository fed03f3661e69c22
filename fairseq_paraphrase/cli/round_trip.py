"""Make a paraphraser from two translators: into another language, and back."""

import argparse
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_paraphrase.cli import export
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import PIVOTS, Pinned, check_model_destination, is_on_hub

if TYPE_CHECKING:
    from fairseq_paraphrase.storage.stored_model import StoredModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "translates from your language: a fairseq checkpoint, or a hub name or folder"
    add("there", metavar="THERE", help=text)
    add("back", metavar="BACK", help="one that translates into it")
    text = "for hub models that need them, such as 'translate English to German: {}'"
    add("--prompts", type=checked_prompt, nargs=2, metavar=("THERE", "BACK"), help=text)
    export.add_destination(parser)
    add("--data", type=Path, nargs="+", metavar="DIR", help="the dictionaries of both, or of each")
    text = "sentencepiece models or BPE codes: one for all, or one for each language, or all four"
    add("--subwords", type=Path, nargs="+", metavar="FILE", help=text)
    text = "the models were trained on words split by Moses's rules for these, such as en de"
    add("--moses", nargs=2, metavar=("LANGUAGE", "PIVOT"), default=[None, None], help=text)
    parser.set_defaults(pivots=PIVOTS)


def run(args: argparse.Namespace) -> None:
    check_model_destination(args.out, args.overwrite)
    names = args.there, args.back
    files = [it for it in names if Path(it).is_file() or it.endswith(".pt")]
    if len(files) == 1:
        raise InputError(f"{files[0]}: is a checkpoint; give two of them, or two hub models")
    model = from_checkpoints(args) if files else from_transformers(args)
    there, back = (it if is_on_hub(it) and not files else Path(it).name for it in names)
    legs = f"there: {there}\nback: {back}\n{counted(args.pivots, 'pivot')}"
    export.write(model, {"Round trip": legs}, args)


def from_transformers(args: argparse.Namespace) -> "StoredModel":
    if args.data or args.subwords or any(args.moses) or args.half:
        raise InputError("--data, --subwords, --moses and --half are for fairseq checkpoints")
    models, prompts = [Pinned.of(args.there), Pinned.of(args.back)], args.prompts or [None, None]
    if (models[0], prompts[0]) == (models[1], prompts[1]):
        raise InputError(f"{args.back}: would translate the same way twice; give two --prompts")
    from fairseq_paraphrase.storage.stored_model import TRANSFORMERS, of_transformers  # needs torch

    networks = {
        name: {"arch": TRANSFORMERS, "model": it.name, "revision": it.revision, "prompt": prompt}
        for name, it, prompt in zip(("translator", "generator"), models, prompts, strict=True)
    }
    return of_transformers(args.out, networks, args.pivots)


def from_checkpoints(args: argparse.Namespace) -> "StoredModel":
    if args.prompts:
        raise InputError("--prompts is for hub models, and not for fairseq checkpoints")
    data, subwords = args.data or [None], args.subwords or [None]
    if len(data) > 2:
        raise InputError(f"--data takes one folder or two, not {len(data)}")
    if len(subwords) not in (1, 2, 4):
        raise InputError(f"--subwords takes one, two or four files, not {len(subwords)}")
    if len(subwords) < 4:
        subwords = [subwords[0], subwords[-1], subwords[-1], subwords[0]]
    with quietly():  # and slow to import
        from fairseq_paraphrase.storage.translators import Leg, read_round_trip

        there = Leg(Path(args.there), data[0], subwords[:2], args.moses)
        back = Leg(Path(args.back), data[-1], subwords[2:], args.moses[::-1])
        return read_round_trip(there, back, args.pivots)
