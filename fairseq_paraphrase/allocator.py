"""Settings of the allocators, which our commands and tasks make. Importing us does not."""

import atexit
import ctypes
import gc
import os
import platform

TRIM_THRESHOLD, MMAP_MAX, MXFAST = -1, -4, 1  # from malloc.h
MOST_KEPT = 2**31 - 1
YOUNG_OBJECTS = 100_000  # between collections of garbage; Python's own limit is 700 or 2,000


def is_glibc() -> bool:
    return platform.libc_ver()[0] == "glibc"


def release_freed_memory() -> None:
    """Gives the heaps' free pages back. Between windows, that stops their gaps from adding up."""
    if is_glibc():
        ctypes.CDLL(None).malloc_trim(0)


def keep_freed_memory() -> None:
    """Otherwise every large tensor goes back to the kernel, and is paged in afresh at each step.

    Does nothing with another C library, or where the user has set glibc's own variables.
    """
    own = any(name.startswith("MALLOC_") and "ARENA" not in name for name in os.environ)
    if is_glibc() and not own:
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_MAX, 0)
        libc.mallopt(TRIM_THRESHOLD, MOST_KEPT)
        libc.mallopt(MXFAST, 0)  # small chunks in fast bins would keep large gaps from merging


def collect_seldom() -> None:
    """torch brings so many objects that a full collection takes a fifth of a second."""
    gc.set_threshold(YOUNG_OBJECTS)
    atexit.register(gc.freeze)
