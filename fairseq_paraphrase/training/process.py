"""Running the stock ``fairseq-train``, with its log in a file and its progress on the screen."""

import errno
import json
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Sequence
from pathlib import Path

from fairseq_paraphrase.errors import InputError

PROGRESS_LINES = 20
FULL_DISK = 2**20  # bytes


def run_fairseq_train(arguments: Sequence[str], log: Path, lock: Sequence[int] = ()) -> None:
    """``lock`` stays held for as long as the training lives, even if this process is killed."""
    try:
        follow(arguments, log, lock)
    except (InputError, OSError):
        if shutil.disk_usage(log.parent).free >= FULL_DISK:
            raise
        cause = os.strerror(errno.ENOSPC)  # which torch's own error does not say
        raise InputError(f"{log.parent}: {cause}; free some, and run it again") from None


def follow(arguments: Sequence[str], log: Path, lock: Sequence[int]) -> None:
    command = [sys.executable, "-m", "fairseq_cli.train", *arguments]
    progress, last = Progress(int(last_value(arguments, "--max-update"))), ""
    with (
        log.open("a", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            command,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env={"PYTHONWARNINGS": "ignore"} | os.environ,
            text=True,
            errors="replace",
            pass_fds=lock,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                file.write(line)
                progress.show(line)
                last = line.strip() or last
        except BaseException:
            process.kill()  # checkpoints are written aside and renamed, so the last one is whole
            raise
    if process.returncode:
        raise InputError(
            f"fairseq-train failed (status {process.returncode}): {last:.300}; see {log}"
        )


def last_value(arguments: Sequence[str], flag: str) -> str:
    parts = [part for argument in arguments for part in argument.split("=", 1)]
    return parts[len(parts) - parts[::-1].index(flag)]


class Progress:
    def __init__(self, updates: int) -> None:
        self.updates = updates
        self.shown: tuple[int, str | None] | None = None  # the last line's step and phase
        self.first: tuple[float, int] | None = None  # time and update of the first report

    def show(self, line: str) -> None:
        if "| WARNING | fairseq_paraphrase" in line and "are cut to" not in line:
            print(f"  warning: {line.rpartition(' | ')[2].strip()}", flush=True)
        elif report := line.partition("| train_inner | ")[2]:
            self.show_update(json.loads(report))

    def show_update(self, report: dict[str, str]) -> None:
        done, now = int(report["num_updates"]), time.monotonic()
        self.first = self.first or (now, done)
        if (step := (PROGRESS_LINES * done // self.updates, report.get("phase"))) != self.shown:
            self.shown, (then, before) = step, self.first
            text = f"  {100 * done // self.updates:3d}%  loss {float(report['loss']):.2f}"
            if done > before:
                text += (
                    f"  {(now - then) / (done - before) * (self.updates - done) / 60:.1f} min left"
                )
            print(f"{text}  {report.get('phase', '')}".rstrip(), flush=True)
