"""The training text of scripts/train_lm1b.sh, without any sentence that is later tested on.

It writes lm1b.en, parallel.{en,de}, unpaired.{en,de} and test.{en,de}. docs/papers/results.md
describes the folders that it reads.
"""

import argparse
import gzip
import random
import zipfile
from collections.abc import Iterable, Iterator
from pathlib import Path

from fairseq_paraphrase.data.splits import take_whole_clusters
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.formats.pairs import Pair
from fairseq_paraphrase.formats.sentences import stream_sentences
from fairseq_paraphrase.formats.text import read_lines, tidy, wording
from fairseq_paraphrase.formats.writing import replacing

LANGUAGES = ("en", "de")
TEST = "ende/wmt/newstest2017"


def lines_of(path: Path) -> list[str]:
    if path.suffix == ".gz":
        return gzip.decompress(path.read_bytes()).decode().removesuffix("\n").split("\n")
    return read_lines(path)


def aligned(english: Path) -> Iterator[Pair]:
    stem, _, end = english.name.rpartition(".en")
    sides = lines_of(english), lines_of(german := english.with_name(f"{stem}.de{end}"))
    if len(sides[0]) != len(sides[1]):
        raise InputError(f"{english} has {len(sides[0])} lines, and {german} {len(sides[1])}")
    return map(Pair, *(map(tidy, side) for side in sides))


def small_corpus(ende: Path) -> Iterator[Pair]:
    for path in sorted([*ende.glob("wmt/*.en"), *ende.glob("multi30k/*.en.gz")]):
        yield from aligned(path)
    with zipfile.ZipFile(ende / "tatoeba" / "deu-eng.zip") as archive:
        rows = (line.split("\t") for line in archive.read("deu.txt").decode().split("\n") if line)
        yield from (Pair(tidy(row[0]), tidy(row[1])) for row in rows)


def write(path: Path, lines: Iterable[str], held_out: set[str]) -> None:
    kept = dropped = 0
    with replacing(path) as file:
        for line in lines:
            if wording(line) in held_out:
                dropped += 1
            else:
                kept += bool(file.write(f"{line}\n"))
    print(f"{path}: {kept:,} lines" + f", and {dropped:,} left out" * bool(dropped))


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scale", choices=["small", "paper"])
    parser.add_argument("data", type=Path)
    parser.add_argument("out", type=Path)
    args = parser.parse_args()
    data, out = args.data, args.out

    test = list(aligned(data / f"{TEST}.en"))
    if not (references := sorted(data.glob("multiref/*.en"))):
        raise InputError(f"{data / 'multiref'}: holds no .en file")
    tested = [*stream_sentences(references), *(side for pair in test for side in pair)]
    held_out = set(map(wording, tested)) | {""}

    small = args.scale == "small"
    found = small_corpus(data / "ende") if small else aligned(data / "wmt17" / "train.en")
    pairs = [pair for pair in found if held_out.isdisjoint(map(wording, pair))]
    unpaired: list[Iterable[str]]
    if small:  # pairs that share a sentence stay together, so no sentence meets a translation
        first, second = take_whole_clusters(pairs, len(pairs) // 2, random.Random(1))
        unpaired = [dict.fromkeys(x for x, _ in first), dict.fromkeys(y for _, y in second)]
    else:
        unpaired = [stream_sentences(sorted(data.glob(f"newscrawl/*.{it}"))) for it in LANGUAGES]
    for side, language in enumerate(LANGUAGES):
        write(out / f"test.{language}", (pair[side] for pair in test), set())
        write(out / f"parallel.{language}", (pair[side] for pair in pairs), set())
        write(out / f"unpaired.{language}", unpaired[side], held_out)
    write(out / "lm1b.en", stream_sentences(sorted(data.glob("lm1b/*"))), held_out)


if __name__ == "__main__":
    main()
