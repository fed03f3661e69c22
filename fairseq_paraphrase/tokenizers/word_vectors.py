"""fastText's ``.vec`` files, plain or compressed, read as a stream and only as far as needed."""

import bz2
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import numpy as np

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import stream_lines

COMMONEST_WORDS = 100_000  # as in the adversarial paper; the files list the commonest first
HEADER = re.compile(r"(\d{1,12}) (\d{1,6}) *")  # the number of words, and their width
OPENERS: dict[bytes, Any] = {b"\x1f\x8b": gzip.open, b"BZh": bz2.open, b"\xfd7zXZ": lzma.open}
DAMAGE = (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, RuntimeError)


def read_word_vectors(path: Path, count: int, lowercase: bool) -> dict[str, np.ndarray]:
    """The first ``count`` different words. Of several that differ only in case, the first."""
    vectors: dict[str, np.ndarray] = {}
    declared = width = rows = 0
    for number, line in enumerate(lines_of(path), 1):
        word, *fields = line.rstrip(" ").split(" ")
        if not fields and not word:
            continue
        if not width and (sizes := HEADER.fullmatch(line)):
            declared, width = map(int, sizes.groups())
            continue
        width, rows = width or len(fields), rows + 1
        try:
            vector = np.array(fields, dtype=np.float32)
        except ValueError:
            vector = np.empty(0, dtype=np.float32)
        if not 0 < len(vector) == width or not np.isfinite(vector).all():
            raise InputError.at(path, number, f"not a word and {width or 'its'} numbers")
        vectors.setdefault(word.lower() if lowercase else word, vector)
        if len(vectors) == count:
            return vectors
    if rows < max(declared, 1):
        raise InputError(f"{path}: ends after {rows:,} vectors of {declared or 1:,}")
    return vectors


def lines_of(path: Path) -> Iterator[str]:
    try:
        with ExitStack() as files:
            file: Any = files.enter_context(path.open("rb"))
            start = file.peek(8)
            if start.startswith(b"PK\x03\x04"):
                archive = files.enter_context(zipfile.ZipFile(file))
                if not (members := archive.infolist()):
                    raise InputError(f"{path}: the archive is empty")
                largest = max(members, key=lambda member: member.file_size)
                file = io.BufferedReader(archive.open(largest))
            elif opener := next(
                (f for magic, f in OPENERS.items() if start.startswith(magic)), None
            ):
                file = io.BufferedReader(opener(file))
            yield from stream_lines(files.enter_context(file), path, None)
    except DAMAGE as error:
        raise InputError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
