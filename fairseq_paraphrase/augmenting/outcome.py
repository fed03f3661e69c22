"""A data set with its new rows, and an account of them."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import count

from fairseq_paraphrase.augmenting import balance
from fairseq_paraphrase.augmenting.augmentation import Augmentation
from fairseq_paraphrase.augmenting.journal import Entry, Journal
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import Dataset, Record

ADDED_COLUMNS = ("source_row", "paraphrase_number", "meaning")


class Outcome:
    """Of a job whose journal is full."""

    def __init__(self, job: Augmentation, journal: Journal) -> None:
        self.job, self.journal, self.label_of = job, journal, job.columns.label_of
        self.repeated = 0  # paraphrases left out because the data set had their text
        self.asked = self.short = self.unchanged = 0  # rows: all, with too few, and with none
        self.kept = Counter[tuple[balance.Label, int]]()  # added rows, by class and rank
        for row, (_, asked, repeated, added) in self.found():
            self.repeated += repeated
            self.asked += asked > 0
            self.short += len(added) < asked
            self.unchanged += asked > 0 and not added
            self.kept.update(self.ranks(row, len(added)))
        if job.balanced:
            self.kept = balance.quotas(self.kept, job.missing)

    def found(self) -> Iterator[tuple[Record, Entry]]:
        return zip(self.job.data.rows(), self.journal.replay(), strict=True)

    def ranks(self, row: Record, added: int) -> list[tuple[balance.Label, int]]:
        return [(self.label_of(row) if self.job.balanced else None, it) for it in range(added)]

    def entries(self) -> Iterator[tuple[Record, Entry]]:
        """Each row with what is added to it. Balancing keeps only as many as a class lacks."""
        left = self.kept.copy()
        for row, entry in self.found():
            left.subtract(ranks := self.ranks(row, len(entry.added)))
            kept = [it for rank, it in zip(ranks, entry.added, strict=True) if left[rank] >= 0]
            yield row, entry._replace(added=kept)

    def dataset(self, scored: bool) -> Dataset:
        """Every row, followed by its paraphrases. Only ``scored`` ones get a column for meaning."""
        names = self.job.data.names

        def rows() -> Iterator[Record]:
            for row, entry in self.entries():
                for rank, found in enumerate([[], *entry.added]):
                    scores = (round(it.meaning, 4) for it in found if it.meaning is not None)
                    more = [entry.number, rank, min(scores, default=None)][: 2 + scored]
                    values = (found and self.job.values_of(row, found)) or row.values
                    yield Record(row.line, values | dict(enumerate(more, len(names))), rank > 0)

        more_names = [unused_name(it, names) for it in ADDED_COLUMNS[: 2 + scored]]
        return replace(self.job.data, names=[*names, *more_names], rows=rows)

    def shortfall(self, n: int) -> str:
        """Empty if there is none."""
        if not self.job.balanced:
            rows, wanted = counted(self.asked, "row"), counted(n, "paraphrase")
            fewer = f"{self.short:,} of {rows} got fewer than {wanted}; {self.unchanged:,} got none"
            return fewer if self.short else ""
        lacking = self.job.missing - Counter(label for label, _ in self.kept.elements())
        most = [f"{label!r:.40} by {rows:,}" for label, rows in lacking.most_common(3)]
        more = [f"and {len(lacking) - 3:,} more"] if len(lacking) > 3 else []
        return ", ".join(["classes stay too small", *most, *more]) if lacking else ""

    def gain(self, test: Augmentation) -> str:
        """The report of whether the new rows help a classifier on the rows of ``test``."""
        from fairseq_paraphrase.evaluation.gain import gain_report  # slow to import

        added = []
        for row, entry in self.entries():
            sources = {it.column: it.text for it in self.job.examples(row)}
            for found in entry.added if (label := self.label_of(row)) else ():
                texts = sources | {it.column: it.text for it in found}
                added.append((" ".join(texts.values()), str(label), " ".join(sources.values())))
        return gain_report(list(self.job.labelled()), added, list(test.labelled()))


def check_comparable(train: Augmentation, test: Augmentation) -> None:
    """Before any work, since the report of the gain comes last."""
    train.require_label("--test")
    test.require_label("--test")
    if len(labels := {label for _, label in train.labelled()}) < 2:
        raise InputError(f"{train.data.path}: --test needs rows of two classes or more")
    if not any(label in labels for _, label in test.labelled()):
        raise InputError(f"{test.data.path}: has none of the labels of {train.data.path}")


def unused_name(name: str, names: list[str]) -> str:
    taken = {other.strip().lower() for other in names}
    options = (name if number == 1 else f"{name}_{number}" for number in count(1))
    return next(option for option in options if option not in taken)
