"""Telling glibc to keep freed memory. Our commands and tasks do this; importing us does not.

Otherwise every large tensor goes back to the kernel, and is paged in afresh at the next step.
"""

import ctypes
import os
import platform

TRIM_THRESHOLD, MMAP_MAX = -1, -4  # from malloc.h
MOST_KEPT = 2**31 - 1
IS_GLIBC = platform.libc_ver()[0] == "glibc"


def release_freed_memory() -> None:
    """Gives the heaps' free pages back. Between windows, that stops their gaps from adding up."""
    if IS_GLIBC:
        ctypes.CDLL(None).malloc_trim(0)


def keep_freed_memory() -> None:
    """Does nothing with another C library, or where the user has set glibc's own variables."""
    own = any(name.startswith("MALLOC_") and "ARENA" not in name for name in os.environ)
    if IS_GLIBC and not own:
        libc = ctypes.CDLL(None)
        libc.mallopt(MMAP_MAX, 0)
        libc.mallopt(TRIM_THRESHOLD, MOST_KEPT)
