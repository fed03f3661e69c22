"""Errors that are the user's to fix, and how they are shown."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

# What reading JSON can raise when the file is missing, cut, or not shaped as expected.
MISREADINGS = (OSError, ValueError, LookupError, TypeError, AttributeError, RecursionError)


class InputError(Exception):
    """A file or flag cannot be used. The message names it and says why."""

    @classmethod
    def at(cls, path: Path, line: int, cause: str) -> "InputError":
        return cls(f"{path}, line {line}: {cause}")


def counted(number: int, noun: str) -> str:
    """For messages: "1 line", "2,000 lines"."""
    return f"{number:,} {noun}{'s' * (number != 1)}"


def first_line(error: BaseException) -> str:
    """Of a library's message, which may go on for a page."""
    return str(error).strip().partition("\n")[0]


@contextmanager
def exit_on_input_error() -> Iterator[None]:
    """End the program with one line and no traceback. Also usable as a decorator."""
    try:
        yield
    except InputError as error:
        raise SystemExit(f"fairseq-paraphrase: error: {error}") from None


def check_format_version(what: object, found: int, supported: int) -> None:
    if found > supported:
        raise InputError(
            f"{what} has format version {found}, and this release reads up to {supported}; "
            "upgrade fairseq-paraphrase"
        )
