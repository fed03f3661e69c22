"""The rows from which the gain of an augmentation is measured."""

from fairseq_paraphrase.augmenting.augmentation import Augmentation
from fairseq_paraphrase.augmenting.journal import Journal
from fairseq_paraphrase.errors import InputError


def check_comparable(train: Augmentation, test: Augmentation) -> None:
    """Before any work, since the report comes last."""
    train.require_label("--test")
    test.require_label("--test")
    if len(labels := {label for _, label in train.labelled()}) < 2:
        raise InputError(f"{train.data.path}: --test needs rows of two classes or more")
    if not any(label in labels for _, label in test.labelled()):
        raise InputError(f"{test.data.path}: has none of the labels of {train.data.path}")


def report(train: Augmentation, journal: Journal, test: Augmentation) -> str:
    from fairseq_paraphrase.evaluation.gain import gain_report  # slow to import

    added = []
    for row, entry in train.entries(journal):
        sources = {it.column: it.text for it in train.examples(row)}
        for found in entry.added if (label := train.columns.label_of(row)) else ():
            texts = sources | {it.column: it.text for it in found}
            added.append((" ".join(texts.values()), str(label), " ".join(sources.values())))
    return gain_report(list(train.labelled()), added, list(test.labelled()))
