"""Drawing a blind sheet, and reading it back once a rater has filled it in."""

import hashlib
import random
from collections.abc import Mapping, Sequence
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.rating.key import QUESTIONS, Key, Option
from fairseq_paraphrase.formats.table import read_table
from fairseq_paraphrase.formats.writing import OPENING

ID = "id"
SCALE = ("1", "2", "3", "4", "5")
MARKED, UNMARKED = ("x", "1", "yes", "true", "\u2713"), ("", "0", "no", "false", "-")

Answers = dict[tuple[str, str], float]  # by row id and question


def as_shown(text: str) -> str:
    """Raters see the sheet in a spreadsheet, which would show "- item" as an error."""
    return f"'{text}" if OPENING.match(text) else text


def draw_sheet(
    sources: Sequence[str], outputs: Mapping[str, Sequence[str]], kind: str, items: int, seed: int
) -> tuple[list[list[str]], Key]:
    """The rows with their header, and the key. An item's outputs stand together, shuffled."""
    rng, options = random.Random(seed), {}
    rows = [[ID, "item", "input", "output", *QUESTIONS[kind]]]
    for item, index in enumerate(rng.sample(range(len(sources)), min(items, len(sources))), 1):
        writers: dict[str, list[str]] = {}
        for system, lines in outputs.items():
            writers.setdefault(lines[index], []).append(system)
        for text in rng.sample(sorted(writers), len(writers)):
            # The id says nothing of the system, and fits no other sheet's key. With its letter in
            # front, no spreadsheet takes it for a number.
            identity = ascii((seed, kind, index, sources[index], text)).encode()
            name = f"r{hashlib.sha256(identity).hexdigest()[:11]}"
            options[name] = Option(index + 1, writers[text])
            cells = [name, str(item), *map(as_shown, (sources[index], text))]
            rows.append(cells + [""] * len(QUESTIONS[kind]))
    return rows, Key(kind, list(outputs), options)


def read_sheet(path: Path, key: Key, encoding: str | None, quoted: bool | None) -> Answers:
    """Rows may be sorted anew or left out, and cells left blank."""
    answers: Answers = {}
    places: dict[str, int] = {}
    chosen: dict[int, str] = {}  # by source line
    for line, name, cells in answer_rows(path, QUESTIONS[key.kind], encoding, quoted):
        if name not in key.options:
            raise InputError.at(path, line, f"the id {name!r:.40} is not in the key")
        if places.setdefault(name, line) != line:
            raise InputError.at(path, line, f"repeats the id of line {places[name]}")
        for question, cell in cells.items():
            if key.kind == "scales" and cell:
                whole, _, decimals = cell.replace(",", ".").partition(".")
                if whole not in SCALE or decimals.strip("0"):
                    cause = f"{question} must be a whole number from 1 to 5: {cell!r:.40}"
                    raise InputError.at(path, line, cause)
                answers[name, question] = int(whole)
            elif key.kind == "preference" and cell not in UNMARKED:
                if cell not in MARKED:
                    raise InputError.at(path, line, f"{question} must be x or blank: {cell!r:.40}")
                if (first := chosen.setdefault(key.options[name].line, name)) != name:
                    cause = f"line {places[first]} is marked best for this item already"
                    raise InputError.at(path, line, cause)
    for name, option in key.options.items():
        if option.line in chosen:
            answers[name, "best"] = chosen[option.line] == name
    if not answers:
        raise InputError(f"{path}: nothing is filled in")
    return answers


def answer_rows(
    path: Path, questions: Sequence[str], encoding: str | None, quoted: bool | None
) -> list[tuple[int, str, dict[str, str]]]:
    """Each row's line, id and answers, in lower case."""
    table = read_table(path, encoding, quoted)
    rows = [
        (it.line, [cell.strip().lower() for cell in it.cells]) for it in table.rows if not it.blank
    ]
    wanted = (ID, *questions)
    start, header = next((row for row in rows if set(wanted) <= set(row[1])), (0, []))
    if not header:
        raise InputError(f"{path}: no header with the columns {', '.join(wanted)}")
    found = []
    for line, cells in rows:
        if any(cells[len(header) :]):
            raise InputError.at(path, line, f"has more than the header's {len(header)} columns")
        if line > start and cells != header:
            name, *answers = ((cells + [""] * len(header))[header.index(it)] for it in wanted)
            found.append((line, name, dict(zip(questions, answers, strict=True))))
    return found
