"""Whether added rows help two quick classifiers on held-out rows."""

from collections.abc import Sequence

import numpy as np
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from tabulate import tabulate

from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.evaluation.bootstrap import Z
from fairseq_paraphrase.formats.text import wording
from fairseq_paraphrase.rewriting.ranking import overlap
from fairseq_paraphrase.words import spaced

Labelled = tuple[str, str]  # a text and its label
Added = tuple[str, str, str]  # a text, its label, and the text that it was made from

CLASSIFIERS = ("TF-IDF", "embeddings")
STRENGTH = 10.0  # C; scikit-learn's default of 1 underfits vectors of length 1


class Classifiers:
    """Logistic regression on words and word pairs, and on frozen sentence embeddings."""

    def __init__(self, test: Sequence[Labelled]) -> None:
        self.texts, self.truth = zip(*test, strict=True)
        self.encoder, self.vectors = Meaning(), dict[str, np.ndarray]()

    def embedded(self, texts: Sequence[str]) -> np.ndarray:
        new = [text for text in dict.fromkeys(texts) if text not in self.vectors]
        self.vectors.update(zip(new, self.encoder.vectors(new), strict=True))
        return np.stack([self.vectors[text] for text in texts])

    def right(self, train: Sequence[Labelled]) -> np.ndarray:
        """100 where a classifier gets a test row right, and else 0 (classifiers x rows)."""
        texts, labels = zip(*train, strict=True)
        words = TfidfVectorizer(ngram_range=(1, 2), sublinear_tf=True, token_pattern=r"\w+")
        sparse = make_pipeline(words, LogisticRegression(C=STRENGTH, max_iter=1000))
        dense = LogisticRegression(C=STRENGTH, max_iter=1000)
        guesses = [
            sparse.fit(map(spaced, texts), labels).predict(map(spaced, self.texts)),
            dense.fit(self.embedded(texts), labels).predict(self.embedded(self.texts)),
        ]
        return 100.0 * (np.array(guesses) == self.truth)


def half_width(values: np.ndarray) -> float:
    """Of the 95% interval of the mean."""
    return Z * float(values.std() / np.sqrt(len(values)))


def gain_report(
    originals: Sequence[Labelled], added: Sequence[Added], test: Sequence[Labelled]
) -> str:
    """Accuracy without the added rows, with copies of their sources, and with those rows."""
    classifiers = Classifiers(test)
    before = classifiers.right(originals)
    copied = classifiers.right([*originals, *((source, label) for _, label, source in added)])
    after = classifiers.right([*originals, *((text, label) for text, label, _ in added)])

    def changes(right: np.ndarray) -> list[str]:
        pairs = zip(right, right - before, strict=True)
        return [f"{it.mean():.1f} ({d.mean():+.1f} ± {half_width(d):.1f})" for it, d in pairs]

    size = len(originals) + len(added)
    bleu = 100 * np.mean([overlap(text, source) for text, _, source in added] or [1.0])
    rows = [
        ["nothing", len(originals), *(f"{it.mean():.1f} ± {half_width(it):.1f}" for it in before)],
        ["duplicates", size, *changes(copied), "100"],
        ["paraphrases", size, *changes(after), f"{bleu:.0f}"],
    ]
    lines = [
        f"Accuracy on {counted(len(test), 'held-out row')}, with 95% intervals:",
        tabulate(rows, ["added", "rows", *CLASSIFIERS, "overlap"], disable_numparse=True),
        *map(verdict, CLASSIFIERS, after - before, after - copied),
    ]
    known = {wording(text) for text, *_ in (*originals, *added)}
    if seen := sum(wording(text) in known for text, _ in test):
        lines.append(f"The training data has the text of {counted(seen, 'held-out row')}.")
    return "\n".join(lines)


def verdict(classifier: str, gain: np.ndarray, over_copies: np.ndarray) -> str:
    if abs(gain.mean()) <= half_width(gain):
        return f"{classifier}: the change is within the noise."
    if gain.mean() < 0:
        return f"{classifier}: the paraphrases do harm."
    if over_copies.mean() <= half_width(over_copies):
        return f"{classifier}: the paraphrases help, but not clearly more than duplicates."
    return f"{classifier}: the paraphrases help."
