"""Progress as one changing line on a terminal, and as a line now and then in a log."""

import sys
import time
from collections.abc import Iterator
from threading import Event, Thread

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 30


def show_progress(steps: Iterator[int], first: int, total: int) -> None:
    """Go through ``steps``, each the number of rows that are done.

    Rows end in bursts, so a thread reports, and the rate is the one at the end of the last burst.
    """
    start, ended, terminal = time.monotonic(), Event(), sys.stderr.isatty()
    done, seconds = first, 0.0
    show = tqdm.status_printer(sys.stderr)

    def report() -> None:
        while not ended.wait(0.5 if terminal else SECONDS_BETWEEN_LINES):
            line = f"{done:,} of {total:,} rows"
            if done > first:
                line += f", {tqdm.format_interval(seconds * (total - done) / (done - first))} to go"
            if terminal:
                show(line)
            else:
                print(line, file=sys.stderr, flush=True)

    (reporter := Thread(target=report, daemon=True)).start()
    try:
        for step in steps:
            done, seconds = step, time.monotonic() - start
    finally:
        ended.set()
        reporter.join()
        if terminal:
            show("")
            print(end="\r", file=sys.stderr)
