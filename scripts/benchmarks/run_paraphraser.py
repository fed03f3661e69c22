"""One timed run of ``Paraphraser``, from text to text. Arguments: MODEL FILE BEAM."""

import json
import sys
import time
from pathlib import Path
from statistics import fmean

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer


def main(model: str, file: str, beam: str) -> None:
    paraphraser, lines = Paraphraser.load(model, check=False), read_lines(Path(file))
    paraphraser.paraphrase(lines[: len(lines) // 2], beam=1)  # gets the helpers started
    start = time.perf_counter()
    results = paraphraser.paraphrase(lines, beam=int(beam))
    rate = len(lines) / (time.perf_counter() - start)
    tokenizer = Tokenizer.load(Path(model) / FOLDER)
    length = fmean(len(tokenizer.encode(found[0].text).split()) + 1 for found in results)
    print(json.dumps({"rate": rate, "output_tokens": length}))


if __name__ == "__main__":
    main(*sys.argv[1:])
