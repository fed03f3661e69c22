"""Does ``augment`` help a slot tagger that has only a few examples of each intent?"""

import argparse
import csv
import random
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path

import numpy as np
from few_shot.draws import SEEDS, Remembering, Row, draw, interval, random_edit
from sklearn.feature_extraction import DictVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

from fairseq_paraphrase.augmenting.tokens import OUTSIDE, chunks
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.rewriting.ranking import overlap


def read(path: Path) -> list[Row]:
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t", quoting=csv.QUOTE_NONE))


def features(rows: Sequence[Row]) -> list[dict[str, str]]:
    """For each token: its ends, two words on each side, and the word pairs around it."""
    found = []
    for row in rows:
        words = ["", "", *row["tokens"].split(), "", ""]
        for i, word in enumerate(words[2:-2], 2):
            own = {"start": word[:3], "end": word[-3:], "digit": str(word[0].isdigit())}
            own |= {f"word {j}": words[i + j] for j in range(-2, 3)}
            found.append(own | {f"pair {j}": " ".join(words[i + j :][:2]) for j in range(-2, 2)})
    return found


def slot_f1(train: Sequence[Row], test: Sequence[Row]) -> float:
    """A slot counts only with its exact tokens and its kind."""
    tagger = make_pipeline(DictVectorizer(), LogisticRegression(C=10, max_iter=1000))
    tagger.fit(features(train), [tag for row in train for tag in row["tags"].split()])
    guesses = iter(tagger.predict(features(test)))
    right = total = 0
    for truth in (row["tags"].split() for row in test):
        sides = truth, [next(guesses) for _ in truth]
        wanted, given = ({(it, tags[it[0]][2:]) for it in chunks(tags)} for tags in sides)
        right, total = right + len(wanted & given), total + len(wanted) + len(given)
    return 200 * right / total


def edited(row: Row, rng: random.Random) -> Row:
    tagged = list(zip(row["tokens"].split(), row["tags"].split(), strict=True))
    tokens, tags = zip(*random_edit(tagged, rng, lambda it: it[1] == OUTSIDE), strict=True)
    return row | {"tokens": " ".join(tokens), "tags": " ".join(tags)}


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", help='a model, or "default"')
    parser.add_argument("train", type=Path, help="tab-separated tokens, tags and label")
    parser.add_argument("test", type=Path)
    parser.add_argument("--shots", type=int, default=10, help="rows an intent (default: 10)")
    parser.add_argument("-n", type=int, default=4, help="rows added for each (default: 4)")
    args = parser.parse_args()
    train, test = read(args.train), read(args.test)
    paraphraser, rng = Remembering(args.model), random.Random(1)
    before, scores, overlaps = [], defaultdict(list), defaultdict[str, list[float]](list)
    for seed in SEEDS:
        given = draw(train, args.shots, seed)
        found = [it for it in paraphraser.augment(given, args.n) if it["paraphrase_number"]]
        methods = {
            "duplicates": [(it, it) for it in given * args.n],
            "random swaps and deletions": [(edited(it, rng), it) for it in given * args.n],
            "paraphrases": [(it, given[it["source_row"] - 1]) for it in found],
        }
        before.append(slot_f1(given, test))
        for method, added in methods.items():
            scores[method].append(slot_f1(given + [new for new, _ in added], test) - before[-1])
            overlaps[method] += [100 * overlap(new["tokens"], it["tokens"]) for new, it in added]
    table = [["nothing", "0", interval(np.array(before)), ""]]
    for method, own in overlaps.items():
        gain = interval(np.array(scores[method]), "+")
        table.append([method, f"{len(own) / len(SEEDS):.0f}", gain, f"{np.mean(own):.0f}"])
    print(tabulate(table, ["added", "rows", "slot F1", "overlap"], "github", disable_numparse=True))
    print("\nF1, and below it the gains, with 95% intervals over the draws.")


if __name__ == "__main__":
    main()
