"""Does ``augment`` help two classifiers that have only a few examples of each class?"""

import argparse
import random
import sys
from collections import defaultdict
from pathlib import Path

import numpy as np
from few_shot.draws import SEEDS, Remembering, draw, interval, random_edit
from tabulate import tabulate

from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.evaluation.gain import CLASSIFIERS, Classifiers
from fairseq_paraphrase.formats.benchmarks import read_examples
from fairseq_paraphrase.rewriting.ranking import overlap


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help='a model, or "default"')
    parser.add_argument("train", type=Path, help="a table of text and label, or TREC's format")
    parser.add_argument("test", type=Path)
    parser.add_argument("--shots", type=int, nargs="+", default=[10, 50, 200], help="rows a class")
    parser.add_argument(
        "--pool", type=int, help="draw from only so many rows a class, to save time"
    )
    parser.add_argument("-n", type=int, default=2, help="rows added for each (default: 2)")
    args = parser.parse_args()
    train = [it._asdict() for it in read_examples(args.train, None)]
    train = draw(train, args.pool, seed=0) if args.pool else train
    classifiers = Classifiers([(it.text, it.label) for it in read_examples(args.test, None)])
    paraphraser, rng = Remembering(args.model), random.Random(1)
    for size in args.shots:
        scores, overlaps = defaultdict(list), defaultdict[str, list[float]](list)
        for seed in SEEDS:
            given = draw(train, size, seed)
            found = [it for it in paraphraser.augment(given, args.n) if it["paraphrase_number"]]
            copies = given * args.n
            methods = {
                "nothing": [],
                "duplicates": [(it["text"], it) for it in copies],
                "random swaps and deletions": [
                    (" ".join(random_edit(it["text"].split(), rng)), it) for it in copies
                ],
                "paraphrases": [(it["text"], given[it["source_row"] - 1]) for it in found],
            }
            for method, added in methods.items():
                rows = [(it["text"], it["label"]) for it in given]
                right = classifiers.right(rows + [(text, it["label"]) for text, it in added])
                scores[method].append(right.mean(axis=1))
                overlaps[method] += [100 * overlap(text, it["text"]) for text, it in added]
                print(size, seed, method, len(added), scores[method][-1].round(1), file=sys.stderr)
        before = np.array(scores.pop("nothing"))
        table = [["nothing", "0", *map(interval, before.T), ""]]
        for method, after in scores.items():
            gains = (interval(it, "+") for it in (np.array(after) - before).T)
            own = overlaps[method]
            table.append([method, f"{len(own) / len(SEEDS):.0f}", *gains, f"{np.mean(own):.0f}"])
        headers = [f"added to {size} a class", "rows", *CLASSIFIERS, "overlap"]
        print(tabulate(table, headers, "github", disable_numparse=True), end="\n\n", flush=True)
    print("Accuracy, and below it the gains, with 95% intervals over the draws.")


if __name__ == "__main__":
    main()
