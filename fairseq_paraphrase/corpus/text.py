"""Plain text files, and the one form in which sentences are stored and compared."""

import codecs
import io
import unicodedata
from collections.abc import Iterable, Sequence
from pathlib import Path

import regex

from fairseq_paraphrase.errors import InputError

BOM = "\ufeff"
PUNCTUATION_AND_SPACE = regex.compile(r"[\p{P}\s]+")


def tidy(sentence: str) -> str:
    """Compose accents and put the sentence on one line, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", sentence).split())


def wording(sentence: str) -> str:
    """What is left of a sentence when case, spacing and punctuation are ignored."""
    return str(PUNCTUATION_AND_SPACE.sub("", tidy(sentence).casefold()))


def read_lines(path: Path, encoding: str = "utf-8") -> list[str]:
    """The file's lines without their ends. A byte order mark overrides ``encoding``."""
    try:
        data = path.read_bytes()
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif data.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    try:
        text = data.decode(encoding)
    except UnicodeDecodeError as error:
        line = data[: error.start].decode(encoding, "replace").count("\n") + 1
        cause = f"not {encoding} text; name the file's encoding, as in --encoding cp1252"
        raise InputError.at(path, line, cause) from None
    except (LookupError, UnicodeError):
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None

    # Not str.splitlines, which also breaks at form feeds and Unicode separators inside a sentence.
    # Files that were joined end to end carry byte order marks at the start of later lines too.
    lines = [line.rstrip("\n").lstrip(BOM) for line in io.StringIO(text, newline=None)]
    for number, content in enumerate(lines, 1):
        if "\0" in content:
            cause = "holds a NUL byte: the file is binary, or needs --encoding utf-16-le"
            raise InputError.at(path, number, cause)
    return lines


def without_blank_end(lines: list[str]) -> list[str]:
    return lines[: max((number for number, line in enumerate(lines, 1) if line.strip()), default=0)]


def align(files: Sequence[tuple[Path, list[str]]]) -> list[list[str]]:
    """The lines of files that must match one for one, blank lines at their ends aside."""
    lengths = [len(without_blank_end(lines)) for _, lines in files]
    needed = max(lengths)
    longest, _ = files[lengths.index(needed)]
    if needed == 0:
        raise InputError(f"{longest}: the file holds no text")
    for path, lines in files:
        if len(lines) < needed:
            cause = f"has no partner in {path}, which has {len(lines)} lines against {needed}"
            raise InputError.at(longest, len(lines) + 1, cause)
    return [lines[:needed] for _, lines in files]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
