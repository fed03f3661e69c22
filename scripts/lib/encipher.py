"""Make a language whose translations are known: the same text, with most words enciphered.

It writes unpaired.{plain,cipher}, which share no sentence, and the parallel test.{plain,cipher}.
"""

import argparse
import codecs
import random
from collections import Counter
from pathlib import Path

import regex

from fairseq_paraphrase.cli.shared import number
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.formats.text import read_lines, tidy, wording, write_lines

WORD = regex.compile(r"[a-z]+")
TESTED = 500


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("text", type=Path, help="English, a sentence a line")
    parser.add_argument("out", type=Path)
    text = "encipher all words but every Nth, by frequency (default: %(default)s)"
    parser.add_argument("--keep", type=number(int, 2), default=3, metavar="N", help=text)
    args = parser.parse_args()

    lines = list({wording(it): tidy(it.lower()) for it in read_lines(args.text) if it}.values())
    if len(lines) < 3 * TESTED:
        raise InputError(f"{args.text}: needs {3 * TESTED:,} different sentences")
    random.Random(1).shuffle(lines)
    counts = Counter(word for line in lines for word in WORD.findall(line))
    kept = {word for word, _ in counts.most_common()[args.keep - 1 :: args.keep]}

    def cipher(line: str) -> str:
        return str(
            WORD.sub(lambda it: it[0] if it[0] in kept else codecs.encode(it[0], "rot13"), line)
        )

    test, rest = lines[:TESTED], lines[TESTED:]
    args.out.mkdir(parents=True, exist_ok=True)
    for name, plain, other in (("test", test, test), ("unpaired", rest[::2], rest[1::2])):
        write_lines(args.out / f"{name}.plain", plain)
        write_lines(args.out / f"{name}.cipher", map(cipher, other))
    print(f"{1 - sum(map(counts.__getitem__, kept)) / counts.total():.0%} of words are enciphered")


if __name__ == "__main__":
    main()
