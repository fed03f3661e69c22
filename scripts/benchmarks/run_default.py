"""One timed run of ``Paraphraser.load()``. Arguments: FILE OUT default|fast."""

import sys
from pathlib import Path

from benchmarks.rivals import timed
from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.formats.text import write_lines


def main(file: str, out: str, mode: str) -> None:
    results = timed(Paraphraser.load(fast=mode == "fast").paraphrase, file)
    write_lines(Path(out), (found[0].text for found in results))


if __name__ == "__main__":
    main(*sys.argv[1:])
