"""Fine-tune the default model on a few pairs, and score it beside its start and beside copying.

Usage: python scripts/measure_fine_tuning.py PAIRS COUNT ORDINARY OUT [--updates N]

PAIRS is a TSV file with a header, perhaps gzipped: Quora's duplicates, or one with the columns
source, target and group. ORDINARY has a header, and sentences of other kinds in its last column.
All outputs are those of generate, with the check. Run it again to resume.
"""

import argparse
import gzip
import os
import random
import subprocess
import sys
from pathlib import Path

from fairseq_paraphrase.data.splits import linked_clusters
from fairseq_paraphrase.formats.pairs import Pair
from fairseq_paraphrase.formats.text import read_lines, write_lines

HELD_OUT = {"test": 250, "valid": 150}  # The second set is for choosing settings.
ORDINARY = 100


def read_groups(path: Path) -> list[list[Pair]]:
    """Pairs that share a group or a sentence are together."""
    with (gzip.open if path.suffix == ".gz" else open)(path, "rt", encoding="utf-8") as file:
        header, *lines = (line.rstrip("\n").split("\t") for line in file)
    rows = [dict(zip(header, line, strict=True)) for line in lines]
    sides = ("source", "target") if "group" in header else ("question1", "question2")
    pairs = [Pair(*(row[side] for side in sides)) for row in rows]
    links = [Pair(row[sides[0]], row["group"]) for row in rows if "group" in row]
    clusters = linked_clusters(pairs + links)
    return [[pairs[it] for it in cluster if it < len(pairs)] for cluster in clusters]


def write_sets(args: argparse.Namespace) -> None:
    """Each set is a uniform draw of pairs from a third of the groups."""
    rng, groups = random.Random(1), read_groups(args.pairs)
    rng.shuffle(groups)
    for third, (name, size) in enumerate({**HELD_OUT, "train": args.count}.items()):
        pairs = rng.sample([pair for group in groups[third::3] for pair in group], size)
        write_lines(args.out / f"{name}.src", (it.source for it in pairs))
        write_lines(args.out / f"{name}.tgt", (it.target for it in pairs))
    sentences = [line.split("\t")[-1] for line in read_lines(args.ordinary)[1:]]
    write_lines(args.out / "ordinary.src", random.Random(1).sample(sentences, ORDINARY))


def command(*arguments: object) -> str:
    line = [sys.executable, "-m", "fairseq_paraphrase", *map(str, arguments)]
    return subprocess.run(line, check=True, stdout=subprocess.PIPE, encoding="utf-8").stdout


def outputs(out: Path, name: str, system: str, *flags: object) -> Path:
    if not (path := out / f"{name}.{system}").exists():
        text = command("generate", "--input", out / f"{name}.src", *flags)
        path.write_text(text, encoding="utf-8")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for name, kind in (("pairs", Path), ("count", int), ("ordinary", Path), ("out", Path)):
        parser.add_argument(name, type=kind)
    parser.add_argument("--updates", type=int, help="in place of the ten minutes")
    args = parser.parse_args()
    out, model = args.out, args.out / "model"
    out.mkdir(parents=True, exist_ok=True)
    write_sets(args)

    if not model.exists():
        counted = ["--minutes", 600, f"--fairseq=--max-update {args.updates}"]
        flags = ["--from", "default", *(counted if args.updates else ["--minutes", 10])]
        print(command("train", out / "train.src", out / "train.tgt", "--out", model, *flags))
        print(f"That took {sum(os.times()[2:4]) / 60:.1f} minutes of CPU time.")
    measures = {"test": ["--reference", out / "test.tgt"], "ordinary": ["--usable"]}
    for name, flags in measures.items():
        files = ["--hypothesis", outputs(out, name, "tuned", "--model", model)]
        files += ["--against", outputs(out, name, "start")]
        print(command("evaluate", "--source", out / f"{name}.src", *files, *flags))


if __name__ == "__main__":
    main()
