"""The time that a run has left, and its stages on the screen and in its log."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

PROBE = 0.1  # seconds of work, which show how much of a core this process gets


class Deadline:
    def __init__(self, minutes: float, log: Path) -> None:
        self.start, self.seconds, self.log = time.monotonic(), 60 * minutes, log

    def left(self) -> float:
        return self.start + self.seconds - time.monotonic()

    @contextmanager
    def paused(self) -> Iterator[None]:
        before = time.monotonic()
        yield
        self.start += time.monotonic() - before

    def say(self, stage: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self.start), 60)
        print(line := f"[{minutes}:{seconds:02d}] {stage}", flush=True)
        with self.log.open("a", encoding="utf-8", errors="backslashreplace") as file:
            print(line, file=file)


def slowness() -> float:
    """The seconds that pass for each second of one core's work, as busy as the machine is now."""
    start, worked = time.monotonic(), time.thread_time()
    while time.thread_time() - worked < PROBE:
        pass
    return (time.monotonic() - start) / (time.thread_time() - worked)
