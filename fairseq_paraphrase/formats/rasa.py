"""Rasa's NLU data. PyYAML finds the examples, and new ones are spliced into the file's lines."""

import re
from bisect import bisect_right
from collections.abc import Iterator
from functools import partial
from itertools import accumulate
from pathlib import Path
from typing import Any, NamedTuple

import yaml

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.dataset import (
    Dataset,
    Destination,
    Reading,
    Record,
    Values,
    find_column,
)
from fairseq_paraphrase.formats.jsonl import to_json
from fairseq_paraphrase.formats.splicing import spliced
from fairseq_paraphrase.formats.text import Lines

SUFFIXES = (".yml", ".yaml")
NAMES, (TEXT, INTENT, ENTITIES) = ["text", "intent", "entities"], range(3)
# [text](entity), [text](entity:value), [text]{"entity": ...} and [text][{...}, {...}]
ENTITY = re.compile(r"\[([^\]]+)\](\([^)]+\)|\{[^}]+\}|\[.*?\])")
ITEM = re.compile(r"(\s*-\s*)(.*)")
BLOCK = "write the examples as a block below 'examples: |', or as a list of '- text:'"


class Example(NamedTuple):
    """An example, and the lines that a new one beside it has around its own text."""

    line: int
    intent: str
    marked: str  # with its annotations
    last_line: int
    before: str
    after: str = ""
    quoted: bool = False


def read(path: Path, reading: Reading) -> Dataset:
    typed = list(Lines(path, reading.encoding).as_typed())
    examples = {it.line: it for it in Document(path, typed).examples()}
    if not examples:
        raise InputError(f"{path}: is not Rasa's NLU data, with intents and examples below 'nlu:'")

    def rows() -> Iterator[Record]:
        for line, example in sorted(examples.items()):
            text, entities = unmarked(example.marked)
            yield Record(line, {TEXT: text, INTENT: example.intent, ENTITIES: entities})

    writers: Any = dict.fromkeys(SUFFIXES, partial(write, typed=typed, examples=examples))
    column = find_column(path, NAMES[:1], reading.column, "--column")
    return Dataset(path, NAMES, rows, column, writers=writers, can_hold=reads_back)


class Document:
    def __init__(self, path: Path, typed: list[str]) -> None:
        self.path, self.lines = path, [line.rstrip("\r\n") for line in typed]
        # PyYAML's own line numbers also count Unicode's line separators.
        self.text = "".join(f"{line}\n" for line in self.lines)
        self.starts = [0, *accumulate(len(line) + 1 for line in self.lines)]

    def line_at(self, index: int) -> int:
        return bisect_right(self.starts, index)

    def error(self, index: int, cause: str) -> InputError:
        return InputError.at(self.path, self.line_at(index), cause)

    def examples(self) -> Iterator[Example]:
        try:
            items = members(yaml.compose(self.text, yaml.SafeLoader)).get("nlu")
        except (yaml.YAMLError, RecursionError, ValueError) as error:
            mark = getattr(error, "problem_mark", None)
            cause = getattr(error, "problem", None) or str(error).splitlines()[0]
            index = mark.index if mark else getattr(error, "position", 0)
            raise self.error(index, f"is not valid YAML ({cause:.120})") from None
        for item in map(members, items.value if isinstance(items, yaml.SequenceNode) else ()):
            intent, node = item.get("intent"), item.get("examples")
            if not (isinstance(intent, yaml.ScalarNode) and node and node.value):
                continue
            if isinstance(node, yaml.SequenceNode) and not node.flow_style:
                yield from (self.with_metadata(intent.value, it) for it in node.value)
            elif getattr(node, "style", None) == "|":
                yield from self.in_block(intent.value, node)
            else:
                raise self.error(node.start_mark.index, BLOCK)

    def in_block(self, intent: str, node: yaml.Node) -> Iterator[Example]:
        """Like Rasa, this skips a line that has no dash."""
        first = self.line_at(node.start_mark.index) + 1
        for number, line in enumerate(node.value.split("\n"), first):
            if line.startswith("-") and (item := ITEM.fullmatch(self.lines[number - 1])):
                yield Example(number, intent, item[2].strip(), number, item[1])

    def with_metadata(self, intent: str, node: yaml.Node) -> Example:
        """A new example is a copy of this item with another text."""
        text = members(node).get("text")
        start = self.starts[self.line_at(node.start_mark.index) - 1]
        if not (isinstance(text, yaml.ScalarNode) and text.start_mark.index > start):
            raise self.error(node.start_mark.index, BLOCK)
        if not ITEM.match(self.lines[self.line_at(start) - 1]):
            start = self.text.rfind("\n", 0, self.text.rfind("-", 0, start)) + 1
        last_line = self.line_at(self.end_of(node) - 1)
        before = self.text[start : text.start_mark.index]
        after = self.text[self.end_of(text) : self.starts[last_line] - 1]
        if "&" in re.sub(r"""(["']).*?\1|#.*|\S&|&\s""", "", before + after):
            raise self.error(start, "an example with a YAML anchor cannot be copied")
        line = self.line_at(text.start_mark.index)
        return Example(line, intent, text.value.strip(), last_line, before, after, quoted=True)

    def end_of(self, node: yaml.Node) -> int:
        """Without the comments and empty lines that follow it."""
        if isinstance(node, yaml.CollectionNode) and not node.flow_style:
            last = node.value[-1]
            return self.end_of(last[1] if isinstance(last, tuple) else last)
        start = node.start_mark.index
        return start + len(self.text[start : node.end_mark.index].rstrip())


def members(node: yaml.Node | None) -> dict[str, Any]:
    pairs = node.value if isinstance(node, yaml.MappingNode) else ()
    return {key.value: value for key, value in pairs if isinstance(key, yaml.ScalarNode)}


def unmarked(marked: str) -> tuple[str, list[dict[str, Any]]]:
    """The plain text, and the place and the annotation of each entity."""
    text, *rest = ENTITY.split(marked)
    entities = []
    for words, annotation, between in zip(rest[::3], rest[1::3], rest[2::3], strict=True):
        place = {"start": len(text), "end": len(text + words)}
        entities.append(place | {"text": words, "annotation": annotation})
        text += words + between
    return text, entities


def marked(values: Values) -> str:
    text: str = values[TEXT]
    for it in sorted(values[ENTITIES], key=lambda it: -it["start"]):
        text = f"{text[: it['start']]}[{it['text']}]{it['annotation']}{text[it['end'] :]}"
    return text


def reads_back(values: Values) -> bool:
    """A bracket that has moved could make an annotation, or spoil one."""
    entities = sorted(values[ENTITIES], key=lambda it: it["start"])
    one_line = len(values[TEXT].splitlines()) == 1
    writable = not yaml.reader.Reader.NON_PRINTABLE.search(values[TEXT])
    return one_line and writable and unmarked(marked(values)) == (values[TEXT], entities)


def write(data: Dataset, out: Destination, typed: list[str], examples: dict[int, Example]) -> None:
    """Each new example follows its original."""

    def addition(row: Record) -> tuple[int, list[str]]:
        it, text = examples[row.line], marked(row.values)
        item = it.before + (to_json(text) if it.quoted else text) + it.after
        return it.last_line, item.split("\n")

    out.file.writelines(spliced(iter(typed), (addition(it) for it in data.rows() if it.added)))
