"""The ``fairseq-paraphrase`` command. Each subcommand has ``add_arguments`` and ``run``."""

import argparse
import io
import sys
from collections.abc import Sequence

from fairseq_paraphrase import __version__
from fairseq_paraphrase.cli import evaluate, prepare
from fairseq_paraphrase.errors import InputError, exit_on_input_error

COMMANDS = {"prepare": prepare, "evaluate": evaluate}


@exit_on_input_error()
def main(argv: Sequence[str] | None = None) -> int:
    parser = argparse.ArgumentParser(
        prog="fairseq-paraphrase", description="Prepare data for a paraphraser and measure it."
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
        sys.stdout.reconfigure(errors="backslashreplace")  # file and column names, in any locale
    try:
        COMMANDS[args.command].run(args)
    except KeyboardInterrupt:
        return 130
    except OSError as error:
        raise InputError(f"{error.filename or args.command}: {error.strerror}") from None
    return 0
