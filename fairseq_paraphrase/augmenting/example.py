"""One text of a row with all that points into it, and the cells that a paraphrase changes."""

from collections.abc import Callable, Sequence
from typing import Any

from fairseq_paraphrase.annotated import AnnotatedText, Span
from fairseq_paraphrase.augmenting import offsets, tokens
from fairseq_paraphrase.augmenting.cells import items_of, parsed, spelled_like
from fairseq_paraphrase.augmenting.columns import OFFSET, Columns, refusal
from fairseq_paraphrase.augmenting.offsets import Place, Unfit
from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.dataset import Dataset, Record, Values
from fairseq_paraphrase.formats.jsonl import to_cell

# Prodigy takes a task with the hashes of another for a duplicate, and makes those that are missing.
HASHES = ("_input_hash", "_task_hash")


class Example:
    """Making one refuses the annotations that cannot be carried."""

    def __init__(self, data: Dataset, columns: Columns, row: Record, column: int) -> None:
        self.data, self.columns, self.row, self.column = data, columns, row, column
        self.is_tokens = column == columns.tokens
        self.words = [] if columns.tokens is None else items_of(row.values.get(columns.tokens))
        if self.is_tokens:
            self.words = list(map(to_cell, self.words))
        self.text = tokens.joined(self.words) if self.is_tokens else data.text_of(row, column)
        self.tokens = self.find_tokens()
        self.tags = {it: self.tags_in(it) for it in columns.tags}
        self.places: list[tuple[int, Place]] = []  # each with its column
        self.moved_offsets(self.note_place)
        spans = [Span(place.start, place.end) for _, place in self.places]
        for chunk in (it for tags in self.tags.values() for it in tokens.chunks(tags)):
            spans.append(Span(self.tokens[chunk[0]].start, self.tokens[chunk[-1]].end))
        if len(columns.texts) > 1 and (spans or self.tokens):
            cause = "with tokens, tags or offsets, only one column can be reworded"
            raise data.error(row.line, cause)
        self.annotated = AnnotatedText(self.text, tuple(spans))

    def refusal(self, column: int, held: object) -> InputError:
        return refusal(self.data, self.row.line, column, str(held))

    def find_tokens(self) -> list[tokens.Token]:
        if (column := self.columns.tokens) is None or not self.words:
            return []
        for word in (it for it in self.words if type(it) is not str):
            if not (
                isinstance(word, dict)
                and all(offsets.is_whole(word.get(it)) for it in ("start", "end"))
            ):
                raise self.refusal(column, "tokens that are neither words nor offsets")
            if others := word.keys() - tokens.TOKEN_KEYS:
                raise self.refusal(column, f"tokens with {min(others)!r:.40}, which new ones lack")
        found = tokens.located(self.words, self.text)
        if found is None or any(it.start == it.end for it in found):
            raise self.refusal(column, "tokens that are empty or do not spell the text")
        return found

    def tags_in(self, column: int) -> list[str]:
        tags = list(map(to_cell, items_of(self.row.values.get(column))))
        if tags and len(tags) != len(self.tokens):
            found = f"{counted(len(tags), 'tag')} for {counted(len(self.tokens), 'token')}"
            raise self.refusal(column, found)
        return tags

    def note_place(self, column: int, place: Place) -> tuple[int, int]:
        if self.is_tokens or (place.token_numbers and not self.tokens):
            raise Unfit("positions among tokens, which can be moved only beside character offsets")
        if not place.start < place.end <= len(self.text):
            size = counted(len(self.text), "character")
            raise Unfit(f"the offsets {place.start} to {place.end}, in a text of {size}")
        self.places.append((column, place))
        return place.start, 0

    def moved_offsets(self, move: Callable[[int, Place], tuple[int, int]]) -> Values:
        """The cells that hold offsets, with each span where ``move`` puts it."""
        names, cells, columns = self.data.names, self.row.values, self.columns
        others = {i: it for i, it in cells.items() if i not in (*columns.texts, columns.tokens)}
        if names[self.column] == "question" and "context" in names:  # as in SQuAD
            others = {i: it for i, it in others.items() if not names[i].startswith("answer")}
        changes, column, pointing = {}, 0, set()

        def move_here(place: Place) -> tuple[int, int]:
            pointing.add(column)
            return move(column, place)

        try:
            for column, cell in others.items():
                value = offsets.moved(parsed(cell), names[column], self.text, move_here)
                if column in pointing:
                    changes[column] = spelled_like(cell, value)
            flat = {i: to_cell(others.get(i)).strip() for i in columns.offsets}
            edges = {names[i]: int(float(it)) for i, it in flat.items() if OFFSET.fullmatch(it)}
            column = min(flat, default=0)
            for name, edge in offsets.moved_members(edges, self.text, move_here).items():
                changes[names.index(name)] = type(cells[names.index(name)])(edge)
        except Unfit as unfit:
            raise self.refusal(column, unfit) from None
        return changes

    def reworded(self, text: str, spans: Sequence[Span]) -> Values | None:
        """The cells that change, or None if the annotations would then mean other things."""
        cells, changes = self.row.values, dict[int, Any]({self.column: text})
        new: list[tokens.Token] = []
        if self.tokens and (column := self.columns.tokens) is not None:
            style = tokens.style_of(self.annotated, self.tokens) if self.is_tokens else tokens.APART
            new = tokens.retokenized(self.annotated, self.tokens, text, spans, style)
            words: list[Any] = [text[it.start : it.end] for it in new]
            if isinstance(like := self.words[0], dict):
                words = [tokens.described(like, text, it, index) for index, it in enumerate(new)]
            changes[column] = spelled_like(cells[column], words)
        for column, old in ((column, old) for column, old in self.tags.items() if old):
            tags = [tokens.OUTSIDE if it.source is None else old[it.source] for it in new]
            if len(tokens.chunks(tags)) != len(tokens.chunks(old)):  # two entities have met
                return None
            changes[column] = spelled_like(cells[column], tags)
        starts = (span.start for span in spans)

        def move(_: int, place: Place) -> tuple[int, int]:
            start = next(starts)
            before = sum(it.end <= place.start for it in self.tokens)
            return start, sum(it.end <= start for it in new) - before

        return changes | self.moved_offsets(move)


def added_row(data: Dataset, row: Record, changes: Values) -> Values:
    return {i: it for i, it in (row.values | changes).items() if data.names[i] not in HASHES}
