"""Finding the paraphrases of a data set's rows. ``Outcome`` then puts them among those rows."""

from collections import Counter
from collections.abc import Callable, Iterator
from itertools import islice, repeat, tee, zip_longest

from fairseq_paraphrase.annotated import Span
from fairseq_paraphrase.augmenting import balance
from fairseq_paraphrase.augmenting.cells import terms_of
from fairseq_paraphrase.augmenting.columns import Choice, find_columns, refusal
from fairseq_paraphrase.augmenting.example import Example, added_row
from fairseq_paraphrase.augmenting.journal import Entry, Found, Journal, Texts, text_set
from fairseq_paraphrase.augmenting.offsets import cuts_word
from fairseq_paraphrase.checks.labels import Classes
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import Dataset, Record, Values
from fairseq_paraphrase.results import Paraphrases
from fairseq_paraphrase.rewriting.request import Request, Wanted

Reword = Callable[[Iterator[Wanted], Request], Iterator[Paraphrases]]


class Augmentation:
    """Making one goes through the data, and refuses what cannot be carried before any work."""

    def __init__(self, data: Dataset, choice: Choice, balanced: bool = False) -> None:
        self.data, self.columns, self.balanced = data, find_columns(data, choice), balanced
        self.rows, self.sizes = 0, Counter[balance.Label]()
        doubts: Counter[int] = Counter()  # by column, the spans that cut a word less the others
        lines: dict[int, int] = {}
        for row in data.rows():
            self.rows += 1
            for example in self.examples(row):
                for column, place in example.places:
                    doubts[column] += 1 if (cuts := cuts_word(example.text, place)) else -1
                    lines = {column: row.line} | lines if cuts else lines
                    if column == self.columns.label and choice.label is None:  # as in doccano
                        self.columns.label = None
            self.sizes[self.columns.label_of(row) if balanced else None] += 1
        for column in +doubts:
            cause = "offsets that mostly cut through words, so they do not count characters from 0"
            raise refusal(data, lines[column], column, cause)
        self.pointing = list(doubts)
        if balanced:
            self.require_label("--balance")
        self.missing = balance.missing_rows(self.sizes)

    def require_label(self, flag: str) -> None:
        if self.columns.label is None:
            raise InputError(
                f"{self.data.path}: {flag} needs classes; name their column by --label"
            )

    def describe(self) -> str:
        """How the columns were understood."""
        columns = self.columns
        labels = [] if columns.label is None else [columns.label]
        roles = {"text": columns.texts, "labels": labels, "tags": columns.tags}
        roles["offsets"] = self.pointing
        named = {role: [repr(self.data.names[i]) for i in own] for role, own in roles.items()}
        found = (f"{role} in {' and '.join(names)}" for role, names in named.items() if names)
        return ", ".join([counted(self.rows, "row"), *found])

    def examples(self, row: Record) -> list[Example]:
        return [Example(self.data, self.columns, row, it) for it in self.columns.texts]

    def labelled(self) -> Iterator[tuple[str, str]]:
        """Each row's text with its label."""
        for row in self.data.rows():
            text = " ".join(it.text for it in self.examples(row))
            if (label := self.columns.label_of(row)) and text.strip():
                yield text, label

    def run(self, reword: Reword, request: Request, journal: Journal) -> Iterator[int]:
        """Fill the journal. Gives the number of rows that are done, at first and after each."""
        if self.columns.label is not None and len(self.columns.texts) == 1:
            request = request._replace(classes=Classes.of(self.labelled()))
        with text_set() as texts:
            for row in self.data.rows():
                for example in self.examples(row):
                    texts.add(example.text)
            for entry in journal.replay():
                for found in (it for added in entry.added for it in added):
                    texts.add(found.text)
            yield journal.rows
            rows = islice(
                zip(self.data.rows(), self.asks(request.n), strict=False), journal.rows, None
            )
            ahead, behind = tee((self.examples(row), n) for row, n in rows)
            results = reword((self.wanted(it, n) for own, n in ahead for it in own), request)
            for examples, n in behind:
                own = list(islice(results, len(examples)))
                journal.append(self.entry(journal.rows + 1, n, examples, own, texts))
                yield journal.rows
            next(results, None)  # so that the helper processes are done with

    def asks(self, most: int) -> Iterator[int]:
        if not self.balanced:
            return repeat(most)
        labels = map(self.columns.label_of, self.data.rows())
        return (min(it, most) for it in balance.shares(labels, self.sizes, self.missing))

    def wanted(self, example: Example, n: int) -> Wanted:
        row, cells = example.row, map(example.row.values.get, self.columns.keep)
        keep = tuple(term for cell in cells for term in terms_of(cell, example.text))
        return Wanted(example.annotated, n, self.columns.label_of(row), keep)

    def entry(
        self, number: int, n: int, examples: list[Example], found: list[Paraphrases], texts: Texts
    ) -> Entry:
        """A text that the data set has already could get a second label, so it is left out."""
        columns, repeated = [], 0
        for example, results in zip(examples, found, strict=True):
            paraphrases = (
                Found(example.column, it.text, [span[:2] for span in it.spans], it.meaning)
                for it in results
                if not it.unchanged
            )
            fitting = [it for it in paraphrases if self.values_of(example.row, [it])]
            columns.append([it for it in fitting if texts.add(it.text)])
            repeated += len(fitting) - len(columns[-1])
        asked = n if any(it.text.strip() for it in examples) else 0
        added = [list(filter(None, row)) for row in zip_longest(*columns)]
        return Entry(number, asked, repeated, added)

    def values_of(self, row: Record, paraphrases: list[Found]) -> Values | None:
        """None where the row's annotations or its file cannot hold a paraphrase."""
        changes: Values = {}
        for column, text, spans, _ in paraphrases:
            example = Example(self.data, self.columns, row, column)
            if (own := example.reworded(text, [Span(*it) for it in spans])) is None:
                return None
            changes |= own
        values = added_row(self.data, row, changes)
        return values if self.data.can_hold(values) else None
