"""What each column of a data set holds: text, a label, terms, tokens, tags or offsets."""

import re
from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from fairseq_paraphrase.augmenting.cells import is_list, items_of, parsed
from fairseq_paraphrase.augmenting.offsets import is_position, words_of
from fairseq_paraphrase.augmenting.tokens import OUTSIDE, PREFIXED
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import Dataset, Record, find_column
from fairseq_paraphrase.formats.headers import CLASS_HEADERS, TOKEN_HEADERS, header_name
from fairseq_paraphrase.formats.jsonl import to_cell
from fairseq_paraphrase.formats.labels import NO_LABEL

LABEL_HEADERS = ("label", *CLASS_HEADERS, "labels", "labeltext", "labelname", "intentname")
TAGS = {"tag", "tags", "labels", "slots", "pos", "lemmas"}  # words in the name of such a column
FAULTS = {
    "parallel": "a value for each token that is no BIO tag, which a paraphrase would lack",
    "one tag": "the tag of one token in each row, where a row must be a sentence",
    "marked": "the text again with markup, which would not be reworded",
    "unread": "offsets in a spelling that is neither JSON nor Python",
    "sentences": "the bounds of sentences, which would keep all of them as they are",
    "encoded": "the text as a model's tokens, which would not be reworded",
}
SPELLED_OFFSETS = re.compile(r"""^\[.*(["']start["']: ?\d|\d,? \d+,? ["'])|^\d+:\d+:[A-Za-z]{3}""")
OFFSET = re.compile(r"\d{1,9}(\.0)?")  # pandas makes floats of a column that has gaps


class Choice(NamedTuple):
    """The columns that the user names, each by its name or by its number from 1."""

    texts: Sequence[str] = ()
    label: str | None = None
    keep: Sequence[str] = ()

    @classmethod
    def of(cls, texts: Any, label: Any, keep: Any) -> "Choice":
        """From a program's arguments, which may be one name or several."""

        def names(given: Any) -> list[str]:
            return list(map(str, [given] if isinstance(given, str | int) else given or ()))

        return cls(names(texts), None if label is None else str(label), names(keep))


@dataclass
class Columns:
    texts: list[int]
    keep: list[int]
    label: int | None = None
    tokens: int | None = None  # which may be the column of text
    tags: list[int] = field(default_factory=list)
    offsets: list[int] = field(default_factory=list)  # of one number each, such as "start"

    def label_of(self, row: Record) -> str | None:
        return None if self.label is None else to_cell(row.values.get(self.label)).strip() or None


def find_columns(data: Dataset, choice: Choice) -> Columns:
    def named(name: str, flag: str) -> int:
        return find_column(data.path, data.names, name, flag)

    texts = [data.column, *(named(it, "--column") for it in choice.texts[1:])]
    if len(set(texts)) < len(texts):
        raise InputError(f"{data.path}: --column names one column twice")
    columns = Columns(texts, [named(it, "--keep-column") for it in choice.keep])
    names = list(map(header_name, data.names))
    usual = (i for i, it in enumerate(names) if it in TOKEN_HEADERS and i not in columns.keep)
    columns.tokens = next((it for it in usual if it in texts or holds_tokens(data, it)), None)
    find_annotations(data, columns)
    taken = (*texts, *columns.tags)
    if choice.label is None:
        usual = (i for name in LABEL_HEADERS for i, it in enumerate(names) if it == name)
        columns.label = next((it for it in usual if it not in taken), None)
    elif choice.label != NO_LABEL:
        if (label := named(choice.label, "--label")) in taken:
            raise InputError(f"--label {choice.label}: this column holds the text or its tags")
        columns.label = label
    return columns


def holds_tokens(data: Dataset, column: int) -> bool:
    """A column named "tokens" may hold their number, and one named "words" a few keywords."""
    votes = 0
    for row in data.rows():
        if words := "".join(map(to_cell, items_of(row.values.get(column)))):
            text = "".join(map(to_cell, items_of(row.values.get(data.column))))
            votes += 1 if len(words) > 0.9 * len(text) else -1
    return votes > 0


def find_annotations(data: Dataset, columns: Columns) -> None:
    """A column is what most of its cells look like. One that runs beside the words is refused."""
    seen: dict[int, Counter[str]] = defaultdict(Counter)
    first: dict[tuple[int, str], int] = {}  # the line where a column first looks so
    source = data.column if columns.tokens is None else columns.tokens
    for row in data.rows():
        text, words = to_cell(row.values.get(data.column)), len(items_of(row.values.get(source)))
        for column, cell in row.values.items():
            if column not in (*columns.texts, source):
                for look in looks(data.names[column], cell, text, words):
                    seen[column][look] += 1
                    first.setdefault((column, look), row.line)

    def most(column: int, look: str, of: str = "filled", share: float = 0.5) -> bool:
        return seen[column][look] > share * seen[column][of]

    offsets = [it for it in seen if most(it, "offset")]
    columns.offsets = offsets if any(seen[it]["no flag"] for it in offsets) else []
    columns.tags = [it for it in seen if most(it, "tags") and seen[it]["several tags"]]
    if columns.tags:
        columns.tokens = source
    for it in sorted(seen.keys() - columns.tags):
        sure = columns.tokens is not None or seen[it]["coded"] or words_of(data.names[it]) & TAGS
        faults = {
            "parallel": sure and most(it, "parallel", "long", 0.9),
            "one tag": most(it, "tags") and seen[it]["one tag"] and seen[it]["prefix"],
            "marked": most(it, "marked", share=0.2),
            **{look: seen[it][look] for look in ("unread", "sentences", "encoded")},
        }
        for look in (look for look, found in faults.items() if found):
            raise refusal(data, first[it, look], it, FAULTS[look])


def looks(name: str, cell: Any, text: str, words: int) -> list[str]:
    """What one cell looks like, beside a text of so many words."""
    if not (items := list(map(to_cell, items_of(cell)))):
        return []
    parts = re.findall(r"[^\s,|;]+", " ".join(items))
    prefixed = [it for it in parts if PREFIXED.fullmatch(it)]
    tags = len(prefixed) + parts.count(OUTSIDE) == len(parts)
    tags |= 2 * items.count(OUTSIDE) >= len(items) == words  # without prefixes
    found = {
        "filled": True,
        "coded": is_list(cell) or re.fullmatch(r"[A-Z\d\W_]+", "".join(items)),
        "unread": type(parsed(cell)) is str and SPELLED_OFFSETS.search(cell),
        "sentences": name == "sents",
        "encoded": name == "input_ids",
        "marked": words > 2 and type(parsed(cell)) is str and is_marked_copy(cell, text),
        "offset": is_position(name) and OFFSET.fullmatch(items[0]) and float(items[0]) <= len(text),
        "no flag": items[0] not in ("0", "1"),
        "tags": tags,
        "several tags": tags and len(parts) > 1 and (OUTSIDE in parts or len(items) == words),
        "one tag": items == [OUTSIDE],
        "prefix": any(len(it) > 2 for it in prefixed),
        "long": words > 2,
        "parallel": len(items) == words > 2,
    }
    return [look for look, holds in found.items() if holds]


def is_marked_copy(cell: str, text: str) -> bool:
    """Such as "wake me at [time : five]" beside "wake me at five"."""
    if len(cell) > 4 * len(text) or not re.search(r"\[.*\]|<.*>", cell):
        return False
    words = iter(re.findall(r"\w+", cell))
    return all(word in words for word in re.findall(r"\w+", text))


def refusal(data: Dataset, line: int, column: int, held: str) -> InputError:
    return data.error(
        line, f"{data.names[column]!r:.60} holds {held}; correct or remove that column"
    )
