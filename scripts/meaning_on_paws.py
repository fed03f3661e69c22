"""What the meaning score misses, on pairs that share their words and may not share their sense."""

import argparse
from pathlib import Path

import numpy as np
from sklearn.metrics import roc_auc_score
from tabulate import tabulate

from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.formats.benchmarks import read_rated_pairs

THRESHOLDS = (0.85, 0.9, 0.95)


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("pairs", type=Path, help="PAWS, or another table of pairs labelled 0 or 1")
    pairs = read_rated_pairs(parser.parse_args().pairs, None, binary=True)
    firsts, seconds, labels = zip(*pairs, strict=True)
    cosines, same = np.array(Meaning()(firsts, seconds)), np.array(labels) == 1
    rows = [
        [f"{len(own):,} {name}", own.mean(), *((own >= it).mean() for it in THRESHOLDS)]
        for name, own in (("paraphrases", cosines[same]), ("others", cosines[~same]))
    ]
    print(tabulate(rows, ["", "mean", *(f"pass {it}" for it in THRESHOLDS)], floatfmt=".3f"))
    print(f"\nArea under the ROC curve: {roc_auc_score(same, cosines):.3f}")


if __name__ == "__main__":
    main()
