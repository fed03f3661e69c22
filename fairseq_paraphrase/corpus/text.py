"""Plain text files, and the one form in which sentences are stored and compared."""

import codecs
import io
import logging
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

import regex

from fairseq_paraphrase.errors import InputError, counted

logger = logging.getLogger(__name__)

BOM = "\ufeff"
LONGEST_LINE = 1_000_000  # characters; also of a field that spans lines
MOST_COLUMNS = 10_000  # each row is filled up to the widest
WESTERN = "cp1252"  # what spreadsheets on Western Windows save; it covers Latin-1
KEEP_BAD_BYTES = "fairseq_paraphrase.keep_bad_bytes"
BAD_BYTE = regex.compile(r"[\udc00-\udcff]")
FOREIGN_RUN = regex.compile(r"[\udcc0-\udcff][\udca1-\udcff]{3}")
PUNCTUATION_AND_SPACE = regex.compile(r"[\p{P}\s]+")


def tidy(sentence: str) -> str:
    """Compose accents and put the sentence on one line, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", sentence).split())


def wording(sentence: str) -> str:
    """What is left of a sentence when case, spacing and punctuation are ignored."""
    return str(PUNCTUATION_AND_SPACE.sub("", tidy(sentence).casefold()))


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """The file's lines without their ends."""
    try:
        with path.open("rb") as file:
            return list(stream_lines(file, path, encoding))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def stream_lines(file: io.BufferedReader, name: Path, encoding: str | None) -> Iterator[str]:
    """A byte order mark overrides ``encoding``. With neither, UTF-8 or else Western Windows."""
    start = file.peek(3)
    if start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        encoding = "utf-16"
    elif start.startswith(codecs.BOM_UTF8):
        encoding = "utf-8"
    try:
        # Not str.splitlines, which also breaks at form feeds and Unicode separators.
        text = io.TextIOWrapper(file, encoding or "utf-8", errors=KEEP_BAD_BYTES)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None

    settled = encoding  # by the first line that is not ASCII
    try:
        for number, line in enumerate(iter(lambda: text.readline(LONGEST_LINE + 1), ""), 1):
            if "\0" in line:
                cause = "holds a NUL byte: the file is binary, or needs --encoding utf-16-le"
                raise InputError.at(name, number, cause)
            if len(line) > LONGEST_LINE and not line.endswith("\n"):
                raise InputError.at(name, number, f"is longer than {LONGEST_LINE:,} characters")
            if not line.isascii():
                if settled is None:
                    settled = WESTERN if as_western(line) else "utf-8"
                    if settled == WESTERN:
                        logger.warning("%s is not UTF-8; reading it as %s", name, WESTERN)
                line = as_western(line) if settled == WESTERN and not encoding else line
                if not line or BAD_BYTE.search(line):
                    cause = f"not {settled} text; name the file's encoding, as in --encoding cp1250"
                    raise InputError.at(name, number, cause)
            # Files that were joined end to end carry byte order marks on later lines too.
            yield line.rstrip("\n").lstrip(BOM)
    except UnicodeError as error:
        raise InputError(f"{name}: not {encoding} text ({error})") from None
    finally:
        if not file.closed:
            text.detach()


def as_western(line: str) -> str:
    """A line that failed as UTF-8, read as cp1252; empty where that is not plausible.

    Other scripts give long runs of such bytes, and damaged UTF-8 has whole characters beside them.
    """
    if FOREIGN_RUN.search(line) or not BAD_BYTE.sub("", line).isascii():
        return ""
    try:
        return line.encode(errors="surrogateescape").decode(WESTERN)
    except UnicodeError:
        return ""


def keep_bad_bytes(error: UnicodeError) -> tuple[str, int]:
    """Like surrogateescape, which gives up on the bytes below 128 that UTF-16 can fail on."""
    if not isinstance(error, UnicodeDecodeError):
        raise error
    return "".join(chr(0xDC00 + byte) for byte in error.object[error.start : error.end]), error.end


codecs.register_error(KEEP_BAD_BYTES, keep_bad_bytes)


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
            found = counted(len(lines), "line")
            cause = f"has no partner in {path}, which has {found} against {needed:,}"
            raise InputError.at(longest, len(lines) + 1, cause)
    return [lines[:needed] for _, lines in files]


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8", newline="\n") as file:
        file.writelines(f"{line}\n" for line in lines)
