"""Lines from a pipe or a terminal, in groups that end when the writer pauses."""

from collections.abc import Iterator
from queue import Empty, Queue
from threading import Thread

PAUSE = 0.1  # seconds
READ_AHEAD = 4096  # lines


def bursts(lines: Iterator[str]) -> Iterator[Iterator[str]]:
    """A writer that waits for an answer gets one, and a fast one still has its lines batched."""
    queue: Queue[str | Exception | None] = Queue(READ_AHEAD)
    ended = False

    def read() -> None:
        try:
            for line in lines:
                queue.put(line)
            queue.put(None)
        except Exception as error:  # it is raised in its place among the lines
            queue.put(error)

    def burst(item: str | Exception | None) -> Iterator[str]:
        nonlocal ended
        while isinstance(item, str):
            yield item
            try:
                item = queue.get(timeout=PAUSE)
            except Empty:
                return
        ended = True
        if item is not None:
            raise item

    Thread(target=read, daemon=True).start()
    while not ended:
        yield burst(queue.get())
