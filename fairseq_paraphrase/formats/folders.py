"""Folders that change whole or not at all, and folders that one run has to itself."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.own_files import ANY_FILE, RESULT_FILE, WORK_FILE, files_in


def check_folder(out: Path, entries: Sequence[str], ours: bool, what: str, overwrite: bool) -> None:
    """Refuse to replace ``entries`` unless they are ``ours``, and then only on request."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")
    taken = [name for name in entries if (out / name).exists()]
    if taken and not ours:
        raise InputError(f"--out {out}: holds {taken[0]}, which this command did not write")
    if taken and not overwrite:
        raise InputError(f"--out {out}: already holds {what}; --overwrite replaces it")


@contextmanager
def replacing_entries(out: Path, entries: Sequence[str]) -> Iterator[Path]:
    """A scratch folder, whose ``entries`` replace those of ``out`` once the block has ended.

    The first entry marks a whole result. It leaves first and arrives last, so that a mix of two
    results never opens. Files that a user has put among the entries stay, so the folder cannot be
    swapped by one rename, as libraries for atomic writes do.
    """
    try:
        with made_if_needed(out), tempfile.TemporaryDirectory(dir=out, prefix=".unfinished-") as it:
            new, old = Path(it) / "new", Path(it) / "old"
            new.mkdir()
            old.mkdir()
            yield new
            leaving, arriving = [], []
            for entry in entries:
                written = [path.relative_to(new) for path in files_in(new, ANY_FILE, entry)]
                earlier = [path.relative_to(out) for path in files_in(out, RESULT_FILE, entry)]
                leaving += [*earlier, *(name for name in written if (out / name).is_file())]
                arriving += written
            for name in arriving:
                with (new / name).open("ab") as file:
                    os.fsync(file.fileno())
                (out / name).parent.mkdir(parents=True, exist_ok=True)
            moves = [(out / name, old / str(i)) for i, name in enumerate(dict.fromkeys(leaving))]
            move_all(moves + [(new / name, out / name) for name in reversed(arriving)])
            remove_emptied(out, leaving)
    except OSError as error:
        raise InputError(f"{out}: {error.strerror}") from None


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
    from filelock import lock_descriptor  # slow to import

    if folder.exists() and not folder.is_dir():
        raise InputError(f"{folder}: is in the way, and is not a run that can resume")
    with made_if_needed(folder):
        if sys.platform == "win32":  # which cannot open a folder
            yield []
            return
        descriptor = os.open(folder, os.O_RDONLY)
        try:
            with suppress(OSError):  # some network file systems have no locks
                if not lock_descriptor(descriptor, blocking=False):
                    raise InputError(f"{folder}: another run is still working there")
            yield [descriptor]
        finally:
            os.close(descriptor)


def clear(work: Path) -> None:
    """Remove what a run wrote into its work folder."""
    files = files_in(work, WORK_FILE)
    for path in files:
        path.unlink()
    remove_emptied(work, [path.relative_to(work) for path in files])


def remove_emptied(root: Path, removed: Sequence[Path]) -> None:
    """The folders below ``root`` that held nothing but the ``removed`` files."""
    for folder in sorted({it for name in removed for it in name.parents if it.name}, reverse=True):
        with suppress(OSError):
            (root / folder).rmdir()
