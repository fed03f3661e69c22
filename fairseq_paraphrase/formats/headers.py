"""The names that people give to columns, and which row of a table holds them."""

from collections.abc import Sequence

import regex

from fairseq_paraphrase.formats.text import wording

HEADER_SEARCH_ROWS = 10
SAMPLE_ROWS = 200
# Names are compared without case, spacing and punctuation.
TEXT_HEADERS = ("text", "sentence", "utterance", "question", "query")
TOKEN_HEADERS = ("tokens", "words")
# Corpora with these headers hold pairs that are no paraphrases too, and "label" tells which.
JUDGED_HEADERS = (
    ("question1", "question2"),
    ("sentence1", "sentence2"),
    ("text1", "text2"),
    ("1string", "2string"),
)
PAIR_HEADERS = (
    *JUDGED_HEADERS,
    ("source", "target"),
    ("source", "reference"),
    ("src", "tgt"),
    ("input", "output"),
    *((name, "paraphrase") for name in (*TEXT_HEADERS, "original", "input", "source")),
)
CLASS_HEADERS = ("intent", "category", "class", "sentiment", "topic", "tag", "tags", "group")
ID_HEADERS = ("id", "idx", "index")
NOT_TEXT = (*CLASS_HEADERS, *ID_HEADERS, "label", "labels", "score")
KNOWN = {*TEXT_HEADERS, *NOT_TEXT, *(name for pair in PAIR_HEADERS for name in pair)}
NAME = regex.compile(r"\p{L}[\w-]{0,29}")


def header_name(cell: str) -> str:
    return wording(cell) if len(cell) < 60 else cell


def count_known(cells: Sequence[str]) -> int:
    names = (header_name(cell) for cell in cells if not cell.rstrip().endswith((".", "?", "!")))
    return len(KNOWN.intersection(names))


def is_name(cell: str) -> bool:
    """One bare word, or two such as "Original text"."""
    words = cell.split()
    bare = all(map(NAME.fullmatch, words))
    return bare and (len(words) == 1 or (len(words) == 2 and count_known(words) > 0))


def is_header(cells: Sequence[str], below: Sequence[Sequence[str]]) -> bool:
    """Whether a first row names its columns, with words that the rows below do not repeat."""

    def only_names(row: Sequence[str]) -> bool:
        return all(is_name(cell) for cell in row if cell.strip())

    others = [row for row in below[:SAMPLE_ROWS] if row != cells]
    fresh = [
        cell
        for index, cell in enumerate(cells)
        if not any(cell.strip() and cell in row[index : index + 1] for row in others)
    ]
    if count_known(fresh):
        return True
    unlike_the_rest = bool(others) and not any(map(only_names, others))
    return only_names(cells) and len(fresh) == len(cells) and unlike_the_rest
