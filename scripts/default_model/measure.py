"""Usable and broken outputs for each kind of sentence in a file with the columns kind and text.

Usage: python -m default_model.measure FILE [--model MODEL] [--no-check] [-n 3] [--save FILE]
"""

import argparse
import time
import warnings
from dataclasses import astuple
from itertools import combinations, compress
from pathlib import Path
from statistics import fmean

from tabulate import tabulate

from fairseq_paraphrase import Paraphraser, ShortfallWarning
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.cli import shared
from fairseq_paraphrase.evaluation.usable import Grade, Judges, Shares, grades, is_clearly_changed
from fairseq_paraphrase.formats.text import read_lines, write_lines


def first_outputs(kinds: list[str], sources: list[str], outputs: list[str], judges: Judges) -> str:
    found, table = grades(sources, outputs, judges), []
    for kind in ["all", *dict.fromkeys(kinds)]:
        own = [kind in ("all", it) for it in kinds]
        texts = list(compress(sources, own)), list(compress(outputs, own))
        table.append([kind, *astuple(Shares.of(*texts, list(compress(found, own))))])
    copying = Shares.of(sources, sources, grades(sources, sources, judges))
    headers = ["", "usable %", "broken %", "too close %", "unchanged %", "BLEU-4 vs source"]
    return tabulate([*table, ["copy the input", *astuple(copying)]], headers, "github", ".1f")


def full_sets(sources: list[str], outputs: list[list[str]], n: int, judges: Judges) -> float:
    """The share of inputs with ``n`` usable outputs, of which every two clearly differ."""
    whole = [
        (source, own)
        for source, own in zip(sources, outputs, strict=True)
        if len(own) == n and all(is_clearly_changed(*it) for it in combinations([source, *own], 2))
    ]
    found = grades(
        [x for x, own in whole for _ in own], [y for _, own in whole for y in own], judges
    )
    usable = [set(found[start : start + n]) == {Grade.USABLE} for start in range(0, len(found), n)]
    return fmean(usable + [False] * (len(sources) - len(whole)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("file", type=Path)
    shared.add_model(parser)
    parser.add_argument("--no-check", dest="check", action="store_false")
    parser.add_argument("-n", type=int, default=1)
    parser.add_argument("--save", type=Path, help="write each input and its outputs here")
    args = parser.parse_args()
    keep_freed_memory()
    warnings.simplefilter("ignore", ShortfallWarning)
    kinds, sources = map(
        list, zip(*(it.split("\t") for it in read_lines(args.file)[1:]), strict=True)
    )

    model = Paraphraser.load(args.model, device=args.device, check=args.check)
    model.paraphrase("This sentence only has the check loaded.")
    start = time.perf_counter()
    outputs = [[it.text for it in found] for found in model.paraphrase(sources, args.n)]
    print(f"{len(sources) / (time.perf_counter() - start):.1f} inputs a second", flush=True)
    if args.save:
        write_lines(
            args.save, ("\t".join([x, *ys]) for x, ys in zip(sources, outputs, strict=True))
        )

    judges = Judges.load()
    if args.n == 1:
        print(first_outputs(kinds, sources, [own[0] for own in outputs], judges))
    else:
        share = full_sets(sources, outputs, args.n, judges)
        print(f"{share:.1%} of inputs have {args.n} usable and clearly different outputs")


if __name__ == "__main__":
    main()
