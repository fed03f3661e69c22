"""Sharing windows of input between this process and helper processes.

One thread in each of several processes beats several threads in one: a search's operations are too
small to split well, and the text around it is handled in Python. This process works too, so a short
input never waits for a helper to start, and a helper that fails costs only time. The maps of joblib
and loky offer neither, so loky gives only the pool.
"""

import logging
import multiprocessing
import os
import signal
import time
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Future
from threading import Thread
from typing import Any

from fairseq_paraphrase.allocator import collect_seldom, keep_freed_memory
from fairseq_paraphrase.threads import torch_threads

logger = logging.getLogger(__name__)

Work = Callable[[Any, Any], Any]  # of a window and a request

MOST_BY_DEFAULT = 8  # each holds torch and the model
IDLE_SECONDS = 60  # after which a helper ends; the next long input starts it again
IN_FLIGHT = 2  # windows per helper: one in work, and one waiting
# loky takes a helper that grows for a leak, and restarts it. Ours grow when they load the check.
NO_RESTART = {"LOKY_MAX_MEMORY_LEAK_SIZE": "1e18"}


class Workers:
    """``prepare`` runs once in each helper, and gives the function that does a window there."""

    def __init__(
        self,
        count: int | None = 1,
        prepare: Callable[[], Work] | None = None,
        cores_each: int = 1,  # where no count is given
    ) -> None:
        self.count, self.prepare, self.cores_each = count, prepare, cores_each
        self.pool: Any = None
        self.ready: Future[Any] | None = None  # done once a helper has loaded the model

    def map(self, work: Work, windows: Iterable[Any], request: Any) -> Iterator[Any]:
        """Each window's result, in order. Only a few windows are read ahead."""
        import torch

        threads = torch.get_num_threads()
        count = self.count or min(max(1, threads // self.cores_each), MOST_BY_DEFAULT)
        if count == 1 or multiprocessing.current_process().daemon:  # which may have no children
            yield from (work(window, request) for window in windows)
            return
        own_threads = max(1, threads // count)
        pending: deque[tuple[Any, Future[Any]]] = deque()

        def next_result() -> Any:
            error = pending[0][1].exception()  # waits; the window is pending until then
            window, future = pending.popleft()
            if error is None:
                return future.result()
            self.give_up(error)
            return work(window, request)

        try:
            for window, is_last in with_last_marked(windows):
                if self.ready is None and not is_last:  # a second window shows a long input
                    self.ready = self.submit(count - 1, own_threads, None, None)
                ready = self.ready
                if ready is not None and ready.done() and (error := ready.exception()):
                    self.give_up(error)
                helped = ready is not None and self.count != 1 and (bool(pending) or not is_last)
                free = sum(not it.done() for _, it in pending) < IN_FLIGHT * (count - 1)
                if helped and ready and ready.done() and free and not is_last:
                    future = self.submit(count - 1, own_threads, window, request)
                else:
                    with torch_threads(own_threads if helped else threads):
                        (future := Future()).set_result(work(window, request))
                pending.append((window, future))
                while pending and (pending[0][1].done() or len(pending) > 2 * IN_FLIGHT * count):
                    yield next_result()
            while pending:
                yield next_result()
        except Exception:  # as without helpers, what came before a bad line is delivered
            while pending:
                yield next_result()
            raise
        finally:  # after Ctrl-C or a closed pipe, Python's exit would wait for these
            if self.pool is not None and not all(it.done() for _, it in pending):
                self.pool.shutdown(kill_workers=True)
                self.pool = self.ready = None

    def submit(self, helpers: int, threads: int, window: Any, request: Any) -> "Future[Any]":
        try:
            if self.pool is None:
                # Unlike multiprocessing, loky neither forks torch nor reruns the caller's script.
                from loky import ProcessPoolExecutor

                self.pool = ProcessPoolExecutor(
                    helpers,
                    timeout=IDLE_SECONDS,
                    initializer=start_helper,
                    initargs=(os.getpid(),),
                    env={"OMP_NUM_THREADS": str(threads), "MKL_NUM_THREADS": str(threads)}
                    | NO_RESTART,
                )
            return self.pool.submit(help_with, self.prepare, window, request)
        except (OSError, RuntimeError, ImportError) as error:
            (failed := Future[Any]()).set_exception(error)
            return failed

    def give_up(self, error: BaseException) -> None:
        if self.count != 1:
            logger.warning("a helper process failed (%.200r); going on without helpers", error)
        self.count = 1


def with_last_marked(windows: Iterable[Any]) -> Iterator[tuple[Any, bool]]:
    """An error in reading comes after the windows before it."""
    held: list[Any] = []
    try:
        for window in windows:
            yield from ((earlier, False) for earlier in held)
            held = [window]
    except Exception:
        yield from ((earlier, True) for earlier in held)
        raise
    yield from ((earlier, True) for earlier in held)


def start_helper(parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to answer
    keep_freed_memory()
    collect_seldom()
    Thread(target=end_with_parent, args=(parent,), daemon=True).start()


def end_with_parent(parent: int) -> None:
    """A parent that is killed cannot end its helpers."""
    while os.getppid() == parent:
        time.sleep(1)
    os._exit(1)


prepared: list[Work] = []  # in a helper


def help_with(prepare: Callable[[], Work], window: Any, request: Any) -> Any:
    """Without a window this only gets the helper ready."""
    if not prepared:
        prepared.append(prepare())
    return None if window is None else prepared[0](window, request)
