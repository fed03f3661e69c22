"""Freed memory goes back to the system, but not at every chance."""

import sys

import pytest
from helpers import run

from fairseq_paraphrase.allocator import is_glibc

PROGRAM = """
from fairseq_paraphrase.allocator import keep_freed_memory, release_freed_memory, resident_bytes
keep_freed_memory()
release_freed_memory()
start, blocks = resident_bytes(), [b"x" * 2**20 for _ in range(100)]
del blocks[:-1]
for megabytes in (150, 50):
    release_freed_memory(beyond=megabytes * 2**20)
    print(round((resident_bytes() - start) / 2**20, -2))
"""


@pytest.mark.skipif(not is_glibc(), reason="only glibc's allocator is set")
def test_gaps_are_given_back_only_beyond_the_limit():
    assert list(map(float, run(sys.executable, "-c", PROGRAM).stdout.split())) == [100, 0]
