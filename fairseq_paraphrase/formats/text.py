"""Plain text files, and the one form in which sentences are stored and compared."""

import codecs
import gzip
import io
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import regex

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.encoding import detect_encoding

SWITCH = {"auto": None, "on": True, "off": False}  # the choices of --quoting and --detokenize
BOM = "\ufeff"
BYTE_ORDER_MARKS = (codecs.BOM_UTF8, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)
GZIP = b"\x1f\x8b"
LONGEST_LINE = 1_000_000  # characters; also of a field that spans lines
MOST_COLUMNS = 10_000  # each row is filled up to the widest
SAMPLE_BYTES = 2**24  # from which the encoding is told
BAD_BYTE = regex.compile(r"[\udc80-\udcff]")
PUNCTUATION_AND_SPACE = regex.compile(r"[\p{P}\s]+")


def tidy(sentence: str) -> str:
    """Compose accents and put the sentence on one line, with single spaces."""
    return " ".join(unicodedata.normalize("NFC", sentence).split())


def wording(sentence: str) -> str:
    """What is left of a sentence when case, spacing and punctuation are ignored."""
    return str(PUNCTUATION_AND_SPACE.sub("", tidy(sentence).casefold()))


class Lines:
    """A file's lines without their ends, read anew for each pass."""

    def __init__(self, path: Path, encoding: str | None) -> None:
        with opened(path) as data:
            self.path, self.encoding = path, encoding_of(data, path, encoding, seekable=True)

    def __iter__(self) -> Iterator[str]:
        with opened(self.path) as data:
            yield from decode_lines(data, self.path, self.encoding)

    def as_typed(self) -> Iterator[str]:
        """With their ends and UTF-8's byte order mark, and of any length."""
        with opened(self.path) as data:
            yield from decode_lines(data, self.path, self.encoding.removesuffix("-sig"), True)


def read_lines(path: Path, encoding: str | None = None) -> list[str]:
    """The file's lines without their ends."""
    try:
        with path.open("rb") as file:
            return list(stream_lines(file, path, encoding))
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None


def stream_lines(file: io.BufferedReader, name: Path, encoding: str | None) -> Iterator[str]:
    """Each line as soon as it has arrived."""
    with unpacked(file, name) as data:
        yield from decode_lines(data, name, encoding_of(data, name, encoding, file.seekable()))


@contextmanager
def opened(path: Path) -> Iterator[Any]:
    """The bytes that a file holds, whether it is compressed or not."""
    try:
        with path.open("rb") as file, unpacked(file, path) as data:
            yield data
    except OSError as error:
        raise InputError(f"{path}: {error.strerror or error}") from None


@contextmanager
def unpacked(file: io.BufferedReader, name: Path) -> Iterator[Any]:
    try:
        yield gzip.GzipFile(fileobj=file) if file.peek(2).startswith(GZIP) else file
    except (gzip.BadGzipFile, EOFError, zlib.error) as error:
        raise InputError(f"{name}: the compressed file is damaged ({error})") from None


def encoding_of(data: io.BufferedReader, name: Path, named: str | None, seekable: bool) -> str:
    """A byte order mark overrides the encoding that was named."""
    if named and not data.peek(3).startswith(BYTE_ORDER_MARKS):
        return named
    return detect_encoding(sample_of(data, seekable), name)


def sample_of(file: io.BufferedReader, seekable: bool) -> bytes:
    """The first lines, which stay unread. Of a pipe, only those that have arrived."""
    if seekable:
        start, sample = file.tell(), file.read(SAMPLE_BYTES)
        file.seek(start)
        if len(sample) < SAMPLE_BYTES:
            return sample
    else:
        sample = file.peek(SAMPLE_BYTES)
    return sample[: sample.rfind(b"\n") + 1] or sample


def decode_lines(
    file: io.BufferedReader, name: Path, encoding: str, as_typed: bool = False
) -> Iterator[str]:
    newline, most = ("", -1) if as_typed else (None, LONGEST_LINE + 1)
    try:
        # Not str.splitlines, which also breaks at form feeds and Unicode separators.
        text = io.TextIOWrapper(file, encoding, errors="surrogateescape", newline=newline)
    except LookupError:
        raise InputError(f"--encoding: {encoding!r} is not a text encoding") from None
    try:
        for number, line in enumerate(iter(lambda: text.readline(most), ""), 1):
            if "\0" in line:
                raise InputError.at(name, number, "holds a NUL byte, so this is not a text file")
            if len(line) == most and not line.endswith("\n"):
                raise InputError.at(name, number, f"is longer than {LONGEST_LINE:,} characters")
            if not line.isascii() and BAD_BYTE.search(line):
                cause = f"not {encoding} text; name the file's encoding, as in --encoding cp1250"
                raise InputError.at(name, number, cause)
            # Files that were joined end to end carry byte order marks on later lines too.
            yield line if as_typed else line.rstrip("\n").lstrip(BOM)
    except UnicodeError as error:
        raise InputError(f"{name}: not {encoding} text ({error})") from None
    finally:
        if not file.closed:
            text.detach()


def suffix_of(path: Path) -> str:
    """The ending that names the format: .csv for both a.CSV and a.csv.gz."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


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
