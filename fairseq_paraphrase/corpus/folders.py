"""Folders that change whole or not at all, and folders that one run has to itself."""

import os
import shutil
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fairseq_paraphrase.errors import InputError


@contextmanager
def replacing_entries(out: Path, entries: Sequence[str]) -> Iterator[Path]:
    """A scratch folder, whose ``entries`` replace those of ``out`` once the block has ended.

    The first entry marks a whole result. It leaves first and arrives last, so that a mix of two
    results never opens.
    """
    try:
        with made_if_needed(out), tempfile.TemporaryDirectory(dir=out, prefix=".unfinished-") as it:
            new, old = Path(it) / "new", Path(it) / "old"
            new.mkdir()
            old.mkdir()
            yield new
            for path in filter(Path.is_file, new.rglob("*")):
                to_disk(path)
            leaving = [(out / name, old / name) for name in entries]
            arriving = [(new / name, out / name) for name in reversed(entries)]
            move_all([move for move in leaving + arriving if os.path.lexists(move[0])])
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None


def to_disk(path: str | Path) -> None:
    with open(path, "ab") as file:
        os.fsync(file.fileno())


def move_all(moves: Sequence[tuple[Path, Path]]) -> None:
    """Or none of them."""
    begun = 0
    try:
        for source, target in moves:
            begun += 1
            source.rename(target)
    except BaseException:
        for source, target in reversed(moves[:begun]):
            if not os.path.lexists(source):
                target.rename(source)
        raise


@contextmanager
def made_if_needed(folder: Path) -> Iterator[None]:
    """A folder that is made here is removed again if it stays empty."""
    is_new = not folder.exists()
    folder.mkdir(parents=True, exist_ok=True)
    try:
        yield
    finally:
        if is_new:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def working_in(folder: Path) -> Iterator[list[int]]:
    """Keeps other runs out. So does a child process that inherits the descriptors given here."""
    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is in the way, and is not a run that can resume")
    with made_if_needed(folder):
        if sys.platform == "win32":
            yield []
            return
        import fcntl

        descriptor = os.open(folder, os.O_RDONLY)
        try:
            try:
                fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
            except BlockingIOError:
                raise InputError(f"{folder}: another run is still working there") from None
            except OSError:  # some network file systems have no locks
                pass
            yield [descriptor]
        finally:
            os.close(descriptor)


def clear(folder: Path) -> None:
    for path in list(folder.iterdir()):
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
