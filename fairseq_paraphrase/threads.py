"""Sharing work between two threads of one process, and torch's own threads between them."""

import ctypes
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from threading import get_ident
from typing import Any

LEAST_SHARED = 16  # items, below which halves would make poor batches


def in_two_threads(work: Callable[[list[Any]], list[Any]], items: list[Any]) -> list[Any]:
    """Each thread takes every other item, and half of torch's threads.

    A large network's time goes to products that release the interpreter's lock. So this is nearly
    as fast as a second process, and needs no second copy of the weights.
    """
    import torch

    if (threads := torch.get_num_threads()) < 2 or len(items) < LEAST_SHARED:
        return work(items)
    results = list(items)
    with torch_threads(threads // 2), ThreadPoolExecutor(1) as pool:
        thread = ctypes.c_ulong(pool.submit(get_ident).result())
        other = pool.submit(work, items[1::2])
        try:
            results[::2] = work(items[::2])
            results[1::2] = other.result()
        finally:  # Ctrl-C reaches only this thread, and the pool would wait for the other
            if not other.cancel() and other.running():
                stop = ctypes.py_object(KeyboardInterrupt)
                ctypes.pythonapi.PyThreadState_SetAsyncExc(thread, stop)
    return results


@contextmanager
def torch_threads(count: int) -> Iterator[None]:
    import torch

    before = torch.get_num_threads()
    torch.set_num_threads(count)
    try:
        yield
    finally:
        torch.set_num_threads(before)
