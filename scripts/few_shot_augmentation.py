"""Does augmentation help a classifier that has 10, 50 or 200 examples of each class?"""

import argparse
import random
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path

import numpy as np
from scipy import stats
from tabulate import tabulate

from fairseq_paraphrase import Paraphraser, ShortfallWarning
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.evaluation.nb_svm import classify
from fairseq_paraphrase.formats.benchmarks import Example, read_examples

SIZES, SEEDS, ADDED = (10, 50, 200), range(1, 6), 2
NOISE = 0.1  # of the words are swapped, and as many deleted, as in Wei and Zou's EDA


def draw(examples: Sequence[Example], size: int, seed: int) -> list[Example]:
    """A class with fewer examples gives all that it has."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    labels = sorted({example.label for example in examples})
    return [it for label in labels for it in [e for e in shuffled if e.label == label][:size]]


def swapped_and_thinned(text: str, rng: random.Random) -> str:
    words = text.split()
    for _ in range(max(1, round(NOISE * len(words)))):
        first, second = rng.randrange(len(words)), rng.randrange(len(words))
        words[first], words[second] = words[second], words[first]
    return " ".join([word for word in words if rng.random() >= NOISE] or words)


def interval(values: np.ndarray, sign: str = "") -> str:
    half = stats.t.ppf(0.975, len(values) - 1) * stats.sem(values)
    return f"{values.mean():{sign}.1f} ± {half:.1f}"


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model")
    parser.add_argument("train", type=Path, help="such as TREC's train_5500.label")
    parser.add_argument("test", type=Path)
    args = parser.parse_args()
    train, test = (read_examples(path, None) for path in (args.train, args.test))
    texts = sorted({it.text for seed in SEEDS for it in draw(train, max(SIZES), seed)})
    warnings.simplefilter("ignore", ShortfallWarning)
    found = dict(
        zip(texts, Paraphraser.load(args.model, check=False).paraphrase(texts, ADDED), strict=True)
    )
    rng = random.Random(1)
    methods: dict[str, Callable[[str], list[str]]] = {
        "nothing": lambda text: [],
        "duplicates": lambda text: [text] * ADDED,
        "swaps and deletions": lambda text: [swapped_and_thinned(text, rng) for _ in range(ADDED)],
        "paraphrases": lambda text: [it.text for it in found[text] if not it.unchanged],
    }

    def accuracy(method: str, size: int, seed: int) -> float:
        given = draw(train, size, seed)
        whole = given + [it._replace(text=new) for it in given for new in methods[method](it.text)]
        sentences, labels = zip(*whole, strict=True)
        guesses = classify(sentences, labels, [it.text for it in test])
        return 100 * float(np.mean(guesses == [it.label for it in test]))

    runs = {m: np.array([[accuracy(m, n, seed) for seed in SEEDS] for n in SIZES]) for m in methods}
    rows = []
    for method, own in runs.items():
        pairs = [(new, text) for text in texts for new in methods[method](text)]
        overlap = pairs and bleu_from(
            bleu_statistics([a for a, _ in pairs], [[b for _, b in pairs]])
        )
        cells = [interval(it, "+") for it in own - runs["nothing"]] if pairs else map(interval, own)
        rows.append([method, *cells, f"{overlap:.1f}" if pairs else ""])
    print(tabulate(rows, ["added", *(f"{n} a class" for n in SIZES), "vs source"], "github"))
    print("\nAccuracy, and below it the gains, with 95% intervals over the seeds.")


if __name__ == "__main__":
    main()
