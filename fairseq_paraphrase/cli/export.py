"""Make a model folder from a training checkpoint, or a folder for transformers from either."""

import argparse
import json
from collections.abc import Mapping
from pathlib import Path
from typing import TYPE_CHECKING

from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import (
    MOST_PIVOTS,
    PIVOTS,
    check_model_destination,
    find_model,
)
from fairseq_paraphrase.storage.prepared import describe_prepared
from fairseq_paraphrase.tuning import Tuning, tuning_with

if TYPE_CHECKING:
    from fairseq_paraphrase.storage.stored_model import StoredModel


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    text = "a .pt file from fairseq-train; for --format transformers, also a model folder"
    add("checkpoint", type=Path, metavar="CHECKPOINT", help=text)
    text = "transformers: a whole BART or T5 for AutoModelForSeq2SeqLM (default: ours)"
    add("--format", choices=["ours", "transformers"], default="ours", help=text)
    add_destination(parser)
    add("--data", type=Path, metavar="DIR", help="the training data, if it has moved")
    others = "more checkpoints of the same run, whose weights are averaged in"
    text = "take the settings of searching and ranking from this JSON file's tuning"
    add("--tuning", type=Path, metavar="FILE", help=text)
    add("--average", type=Path, nargs="+", default=[], metavar="CHECKPOINT", help=others)


def add_destination(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--out", type=Path, required=True, metavar="MODEL", help="the folder to write")
    add("--half", action="store_true", help="store the weights in 16 bits, at half the size")
    text = f"for a round trip: translations that each paraphrase draws on (default: {PIVOTS})"
    add("--pivots", type=shared.number(int, 1, MOST_PIVOTS), metavar="K", help=text)
    add("--overwrite", action="store_true", help="replace a model that is there")


def run(args: argparse.Namespace) -> None:
    if args.format == "transformers":
        return for_transformers(args)
    check_model_destination(args.out, args.overwrite)
    model, sections = from_checkpoints(args)
    if args.tuning:
        try:
            model.own_tuning = dict(json.loads(args.tuning.read_text("utf-8-sig"))["tuning"])
            tuning_with(model.own_tuning, Tuning())
        except (ValueError, TypeError, KeyError, InputError) as error:
            raise InputError(f'{args.tuning}: has no usable "tuning" ({error})') from None
    if args.pivots:
        if model.round_trip is None:
            raise InputError(f"--pivots is for round trips, and {args.checkpoint} is none")
        model.round_trip = model.round_trip._replace(pivots=args.pivots)
    return write(model, sections, args)


def from_checkpoints(args: argparse.Namespace) -> tuple["StoredModel", dict[str, str]]:
    with quietly():  # and slow to import
        from fairseq_paraphrase.storage import card, checkpoint
        from fairseq_paraphrase.storage.checkpoint_file import read_state

        state = read_state(args.checkpoint)
        if args.average:
            checkpoint.average_into(state["model"], args.average)
        model = checkpoint.read_checkpoint(args.checkpoint, state, args.data)
    data = describe_prepared(args.data or Path(state["cfg"]["task"]["data"]))
    return model, card.checkpoint_sections(state, data)


def for_transformers(args: argparse.Namespace) -> None:
    is_folder = args.checkpoint.is_dir()
    if args.tuning or args.pivots or (is_folder and (args.average or args.data)):
        raise InputError(
            "--tuning and --pivots are for our format, and --average and --data for checkpoints"
        )
    from fairseq_paraphrase.storage.for_transformers import write_for_transformers  # needs torch
    from fairseq_paraphrase.storage.stored_model import read_folder

    model = read_folder(find_model(args.checkpoint)) if is_folder else from_checkpoints(args)[0]
    write_for_transformers(model, args.out, args.half, args.overwrite)
    print(f"Wrote {args.out}")


def write(model: "StoredModel", sections: Mapping[str, str], args: argparse.Namespace) -> None:
    from fairseq_paraphrase.generators.native.loading import engine_of
    from fairseq_paraphrase.storage import card, stored_model

    if args.half:
        model.weights = stored_model.halved(model.weights)
    with quietly():
        engine_of(model, "cpu")  # what cannot be opened is not written
    stored_model.write_folder(model, card.model_card(model, sections), args.out, args.overwrite)
    print(f"Wrote {args.out}")
