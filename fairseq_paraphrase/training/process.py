"""Running the stock ``fairseq-train``, with its log in a file and its progress on the screen."""

import errno
import json
import math
import os
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.training import child
from fairseq_paraphrase.training.recipe import PHASE_FLAGS, Speed, last_value

PROGRESS_LINES = 20
FULL_DISK = 2**20  # bytes
SPEED = "seconds per update, and updates per epoch: "
STOPPED = "Stopping training due to cumulative_training_time"
NEWS = {  # by what fairseq logs, where there are no updates to show
    "| fairseq_cli.train | task: ": "the model is loaded",
    "| fairseq_cli.train | begin validation": "validating",
    STOPPED: "the time for training is over",
}

Show = Callable[[str], None]  # is given each line that the child writes


def run_fairseq_train(arguments: Sequence[str], log: Path, lock: Sequence[int] = ()) -> None:
    run_module(["fairseq_cli.train", *arguments], Progress(arguments).show, log, lock)


def time_updates(arguments: Sequence[str], log: Path, lock: Sequence[int] = ()) -> Speed:
    lines: list[str] = []
    run_module(["fairseq_paraphrase.training.speed", *arguments], lines.append, log, lock)
    for line in lines:
        if SPEED in line:
            return Speed(*json.loads(line.partition(SPEED)[2]))
    print("".join(lines), end="")  # The flags only asked for fairseq's help.
    raise SystemExit


def run_module(command: Sequence[str], show: Show, log: Path, lock: Sequence[int]) -> None:
    """The child ends with this process, and holds ``lock`` until it can write no more."""
    try:
        follow(command, show, log, lock)
    except (InputError, OSError):
        if shutil.disk_usage(log.parent).free >= FULL_DISK:
            raise
        cause = os.strerror(errno.ENOSPC)  # which torch's own error does not say
        raise InputError(f"{log.parent}: {cause}; free some, and run it again") from None


def follow(command: Sequence[str], show: Show, log: Path, lock: Sequence[int]) -> None:
    environment, last = {"PYTHONWARNINGS": "ignore"} | os.environ, ""
    # The schedule is for this machine alone, even inside a job that spans several.
    environment.pop("WORLD_SIZE", None)
    with (
        log.open("a", encoding="utf-8", buffering=1) as file,
        subprocess.Popen(
            [sys.executable, child.__file__, *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            env=environment,
            text=True,
            errors="replace",
            pass_fds=lock,
        ) as process,
    ):
        try:
            for line in process.stdout or ():
                file.write(line)
                show(line)
                last = line.strip() or last
            process.wait()  # Leaving this block closes the child's input, which would end it.
        except BaseException:
            process.kill()  # checkpoints are written aside and renamed, so the last one is whole
            raise
    if process.returncode:
        cause = last.rpartition(": error: ")[2]
        raise InputError(
            f"fairseq-train failed (status {process.returncode}): {cause:.300}; see {log}"
        )


class Progress:
    """A run ends at its last update, its last epoch or its time, whichever comes first."""

    def __init__(self, arguments: Sequence[str]) -> None:
        def limit(*flags: str) -> float:
            return sum(float(last_value(arguments, it) or 0) for it in flags) or math.inf

        self.updates, self.seconds = limit("--max-update"), 3600 * limit("--stop-time-hours")
        self.epochs = limit(*PHASE_FLAGS, "--adversarial-rounds")  # a round is two epochs
        self.shown: tuple[int, str | None] | None = None  # the last line's step and phase
        self.first: tuple[float, float] | None = None  # time and share done of the first report

    def show(self, line: str) -> None:
        if "| WARNING | fairseq_paraphrase" in line and "are cut to" not in line:
            print(f"  warning: {line.rpartition(' | ')[2].strip()}", flush=True)
        elif news := next((text for sign, text in NEWS.items() if sign in line), None):
            print(f"  {news}", flush=True)
        elif report := line.partition("| train_inner | ")[2]:
            self.show_update(json.loads(report))

    def show_update(self, report: dict[str, str]) -> None:
        limits = {"num_updates": self.updates, "update": self.epochs, "wall": self.seconds}
        done = min(1.0, max(float(report[key]) / most for key, most in limits.items()))
        now = time.monotonic()
        self.first = self.first or (now, done)
        if (step := (int(PROGRESS_LINES * done), report.get("phase"))) != self.shown:
            self.shown, (then, before) = step, self.first
            text = f"  {done:4.0%}  loss {float(report['loss']):.2f}"
            if done > before:
                text += f"  {(now - then) / (done - before) * (1 - done) / 60:.1f} min left"
            print(f"{text}  {report.get('phase', '')}".rstrip(), flush=True)
