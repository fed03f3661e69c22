"""Progress as a bar on a terminal, and as a line now and then in a log."""

import sys
import time
from collections.abc import Iterator

from tqdm import tqdm

SECONDS_BETWEEN_LINES = 30


def show_progress(steps: Iterator[int], done: int, total: int) -> None:
    """Go through ``steps``, each the number of rows that are done."""
    start, first = time.monotonic(), done
    shown = start
    with tqdm(total=total, initial=done, unit="row", disable=None, leave=False) as bar:
        for done in steps:
            bar.update(done - bar.n)
            if bar.disable and (now := time.monotonic()) - shown >= SECONDS_BETWEEN_LINES:
                left = tqdm.format_interval((now - start) * (total - done) / (done - first))
                print(f"{done:,} of {total:,} rows, {left} to go", file=sys.stderr, flush=True)
                shown = now
