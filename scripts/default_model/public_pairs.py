"""Print a random draw of public pairs that pass the check.

Usage: python -m default_model.public_pairs COUNT FILE.tsv.gz...
"""

import random
import sys
from collections.abc import Sequence
from pathlib import Path

import torch

from default_model.written_pairs import LEAST_CHANGE, MOST_CHANGE
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.words import changed_share, numbers_in

MOST_WORDS = 30


def fits(source: str, target: str) -> bool:
    return (
        len(source.split()) <= MOST_WORDS
        and numbers_in(source) == numbers_in(target)
        and LEAST_CHANGE <= changed_share(source, target) <= MOST_CHANGE
    )


def main(count: int, files: Sequence[Path]) -> None:
    """``count`` pairs are checked, and each file gives its share of them."""
    keep_freed_memory()
    rows = [line.split("\t") for path in files for line in read_lines(path)[1:]]
    random.Random(1).shuffle(rows)
    pairs = [(source, target) for source, target, *_ in rows[: 10 * count] if fits(source, target)]
    verdicts = ready.check(pairs[:count], "en", torch.device("cpu"))
    for pair, verdict in zip(pairs, verdicts, strict=False):
        if verdict.accepted:
            print(*pair, sep="\t")


if __name__ == "__main__":
    main(int(sys.argv[1]), list(map(Path, sys.argv[2:])))
