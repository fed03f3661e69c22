"""The ``fairseq-paraphrase`` command. Each subcommand has ``add_arguments`` and ``run``."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from fairseq_paraphrase import __version__
from fairseq_paraphrase.allocator import collect_seldom, keep_freed_memory
from fairseq_paraphrase.cli import (
    augment,
    compare,
    distill,
    evaluate,
    evaluate_augmentation,
    evaluate_generation,
    evaluate_identification,
    evaluate_ratings,
    export,
    generate,
    prepare,
    rating_sheet,
    report,
    round_trip,
    score,
    train,
)
from fairseq_paraphrase.errors import InputError, exit_on_input_error

COMMANDS = {
    "train": train,
    "generate": generate,
    "augment": augment,
    "score": score,
    "compare": compare,
    "prepare": prepare,
    "export": export,
    "round-trip": round_trip,
    "distill": distill,
    "evaluate": evaluate,
    "evaluate-identification": evaluate_identification,
    "evaluate-generation": evaluate_generation,
    "evaluate-augmentation": evaluate_augmentation,
    "rating-sheet": rating_sheet,
    "evaluate-ratings": evaluate_ratings,
    "report": report,
}


@exit_on_input_error()
def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="fairseq-paraphrase", description="Train a paraphraser, use it and measure it."
    )
    parser.add_argument("--version", action="version", version=f"%(prog)s {__version__}")
    subparsers = parser.add_subparsers(dest="command", required=True, metavar="COMMAND")
    for name, command in COMMANDS.items():
        command.add_arguments(
            subparsers.add_parser(
                name, help=command.__doc__, description=command.__doc__, allow_abbrev=False
            )
        )
    args = parser.parse_args(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        # Files and pipes get UTF-8 in any locale; a terminal gets what it can show.
        encoding = None if sys.stdout.isatty() else "utf-8"
        sys.stdout.reconfigure(encoding=encoding, errors="backslashreplace")
    keep_freed_memory()
    collect_seldom()
    try:
        COMMANDS[args.command].run(args)
        sys.stdout.flush()
    except KeyboardInterrupt:
        return 130
    except BrokenPipeError:  # the reader, such as head, has had enough
        end_output()
        return 141
    except OSError as error:
        end_output()
        raise InputError(f"{error.filename or args.command}: {error.strerror}") from None
    except MemoryError:
        raise InputError(f"{args.command}: out of memory") from None
    return 0


def end_output() -> None:
    """What cannot be written is dropped, or Python would try again at exit and complain."""
    try:
        sys.stdout.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
