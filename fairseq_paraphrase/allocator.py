"""Settings of the allocators, which our commands and tasks make. Importing us does not."""

import atexit
import ctypes
import gc
import os
import platform
from functools import cache
from pathlib import Path

TRIM_THRESHOLD, MMAP_MAX = -1, -4  # from malloc.h
MOST_KEPT = 2**31 - 1
YOUNG_OBJECTS = 100_000  # between collections of garbage; Python's own limit is 700 or 2,000


@cache
def is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


class FreedMemory:
    """The heaps' gaps add up over a long input, and count once a tensor has touched them."""

    def __init__(self) -> None:
        self.needed = 0  # bytes that were resident after the last release

    def release(self, beyond: int = 0) -> None:
        """Gives the free pages back, if the process has grown that much since the last time."""
        if is_glibc() and (not beyond or resident_bytes() > self.needed + beyond):
            ctypes.CDLL(None).malloc_trim(0)
            self.needed = resident_bytes()


release_freed_memory = FreedMemory().release


def resident_bytes() -> int:
    return int(Path("/proc/self/statm").read_text().split()[1]) * os.sysconf("SC_PAGE_SIZE")


def keep_freed_memory() -> None:
    """Otherwise every large tensor goes back to the kernel, and is paged in afresh at each step.

    Does nothing with another C library, or where the user has set glibc's own variables.
    """
    own = any(name.startswith("MALLOC_") and "ARENA" not in name for name in os.environ)
    if is_glibc() and not own:
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_MAX, 0)
        libc.mallopt(TRIM_THRESHOLD, MOST_KEPT)


def collect_seldom() -> None:
    """torch brings so many objects that a full collection takes a fifth of a second."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)
