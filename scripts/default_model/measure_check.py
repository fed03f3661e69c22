"""The check's accuracy on pairs that people have labelled. It was trained on none of them.

Usage: python -m default_model.measure_check DATA [PAIRS]
"""

import csv
import random
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import fmean

import torch
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.formats.text import read_lines

PAWS_VALIDATION = 250  # the first rows, on which the check's base was chosen
Labelled = list[tuple[str, str, bool]]


def rows(path: Path) -> list[dict[str, str]]:
    return list(csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE))


def test_sets(data: Path) -> Iterator[tuple[str, str, Labelled]]:
    """Each with the score that it tests. Pairs on which the raters were torn are left out."""
    paws = rows(data / "paws/paws_wiki_dev.tsv")[PAWS_VALIDATION:]
    yield "PAWS", "meaning", [(it["sentence1"], it["sentence2"], it["label"] == "1") for it in paws]

    bank = rows(data / "judged/parabank_eval.tsv")
    for score, column, bad, good in (("meaning", "0_100", 60, 85), ("grammar", "0_2", 1.5, 2)):
        rated = [(it, float(it[f"{score}_{column}"])) for it in bank if it[f"{score}_{column}"]]
        clear = [(it, value >= good) for it, value in rated if not bad < value < good]
        yield "ParaBank", score, [(it["source"], it["candidate"], label) for it, label in clear]

    quality = rows(data / "judged/paraquality.tsv")
    for score, fault in (("meaning", "Semantic Error"), ("grammar", "Linguistic Error")):
        own = [it for it in quality if it["labels"] in ("Correct", fault)]
        labelled = [(it["source"], it["candidate"], it["labels"] == "Correct") for it in own]
        yield "ParaQuality", score, labelled

    cola = rows(data / "judged/cola_out_of_domain_dev.tsv")  # single sentences
    yield "CoLA", "grammar", [("", it["sentence"], it["acceptable"] == "1") for it in cola]


def main(data: Path, most: int) -> None:
    keep_freed_memory()
    check, table = ready.loaded(ready.ENGLISH, torch.device("cpu")), []
    for name, score, labelled in test_sets(data):
        drawn = random.Random(1).sample(labelled, min(most, len(labelled)))
        pairs = [(x, y) for x, y, _ in drawn]
        scores = [getattr(it, score) for it in check(pairs, check(pairs, [None] * len(pairs)))]
        labels, least = [label for *_, label in drawn], check.config[f"least_{score}"]
        passed = [
            100
            * fmean(it >= least for it, label in zip(scores, labels, strict=True) if label == kind)
            for kind in (True, False)
        ]
        table.append([name, score, len(drawn), roc_auc_score(labels, scores), *passed])
    headers = ["set", "score", "pairs", "AUC", "good ones passed %", "bad ones passed %"]
    print(tabulate(table, headers, "github", floatfmt=("", "", "", ".3f", ".0f", ".0f")))


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1000)
