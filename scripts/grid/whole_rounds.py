"""The objectives after whole rounds from one pre-trained generator, over several seeds."""

from collections.abc import Sequence
from itertools import product
from pathlib import Path

import numpy as np
from tabulate import tabulate

from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.measures import HEADERS, scores_from
from fairseq_paraphrase.evaluation.scores import COPYING
from grid.cells import Split
from grid.recipes import SYSTEMS
from grid.tables import statistics_of


def table(split: Split, names: Sequence[str], count: int) -> str:
    """Each cell has the mean over the seeds, and their standard deviation."""
    seeds = range(1, count + 1)
    for seed, name in product(seeds, names):
        split.run(name, seed)

    def scores(outputs: Path) -> dict[str, float]:
        return scores_from(statistics_of(split.data() / "text", outputs, None).sum(0), IBLEU_ALPHA)

    copied = scores(split.text("test.src"))
    rows = [[COPYING, *(f"{it:.2f}" for it in copied.values())]]
    for name in names:
        runs = np.array([[*scores(split.outputs(name, seed)).values()] for seed in seeds])
        spreads = (
            [f" ± {it:.2f}" for it in runs.std(0, ddof=1)] if count > 1 else [""] * len(copied)
        )
        rows.append([SYSTEMS[name].label, *map("{:.2f}{}".format, runs.mean(0), spreads)])
    return tabulate(rows, ["", *map(HEADERS.get, copied)], "github", disable_numparse=True)
