"""What a trial showed: a table, a plain verdict, and a folder with the outputs and their report."""

import math
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from tabulate import tabulate

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.measures import HEADERS, scores_from, statistics
from fairseq_paraphrase.evaluation.report.logs import read_validations
from fairseq_paraphrase.evaluation.report.page import render
from fairseq_paraphrase.evaluation.scores import COPYING
from fairseq_paraphrase.evaluation.usable import Grade
from fairseq_paraphrase.formats.folders import made_if_needed
from fairseq_paraphrase.formats.text import wording, write_lines
from fairseq_paraphrase.formats.writing import replacing
from fairseq_paraphrase.training.trial import PAGE, START, TRAINED, Trial

EXAMPLES = 5
LEAST_USABLE, MOST_BROKEN = 50, 25  # per cent, for a model to be fit for use
FEW = 100  # sentences
TITLES = {"usable": "usable %", "broken": "broken %", "unchanged": "unchanged %"} | HEADERS
Row = dict[str, float]


def rows_of(trial: Trial, paired: bool) -> dict[str, Row]:
    """Plain text has no references, so of its scores only the overlap means anything."""
    rows, count = {}, len(trial.sources)
    for name, outputs in (trial.outputs | {COPYING: trial.sources}).items():
        kinds = (Grade.USABLE, Grade.BROKEN) if trial.grades else ()
        row = {it.value: 100 * trial.grades.get(name, []).count(it) / count for it in kinds}
        same = sum(wording(x) == wording(y) for x, y in zip(trial.sources, outputs, strict=True))
        sums = statistics(trial.sources, [trial.references], outputs, None).sum(axis=0)
        found = scores_from(sums, IBLEU_ALPHA)
        keys = ("bleu4", "source_bleu", "ibleu") if paired else ("source_bleu",)
        rows[name] = row | {"unchanged": 100 * same / count} | {it: found[it] for it in keys}
    return rows


def verdicts(rows: dict[str, Row], count: int) -> Iterator[str]:
    own = rows[TRAINED]
    usable = own.get("usable", 100 - own["unchanged"])
    if usable < LEAST_USABLE or own.get("broken", 0) > MOST_BROKEN:
        shares = (f"{own[it]:.0f}% {it}" for it in ("usable", "broken", "unchanged") if it in own)
        yield f"The model is UNFIT for use: its outputs are {', '.join(shares)}."
    for rival, name in ((START, "its start"), (COPYING, "copying the input")):
        for key, title in (("usable", "usable share"), ("ibleu", "iBLEU")):
            if key in own and rival in rows and own[key] < (theirs := rows[rival][key]):
                yield f"The model is WORSE than {name} in {title}: {own[key]:.1f} to {theirs:.1f}."
    if count < FEW:
        noise = 100 / math.sqrt(count)  # twice the standard error of a share, at most
        yield f"On so few sentences, a share can be off by {noise:.0f} points. Read the outputs."


def scores(trial: Trial, paired: bool) -> str:
    if not (count := len(trial.sources)):
        return "\n".join(trial.notes)
    rows = rows_of(trial, paired)
    cells = [[name, *row.values()] for name, row in rows.items()]
    table = tabulate(cells, ["", *map(TITLES.__getitem__, rows[TRAINED])], floatfmt=".1f")
    notes = [] if paired else ["Plain text has no references."]
    tested = f"The test had {counted(count, 'held-out sentence')}."
    return "\n".join([table, "", tested, *notes, *trial.notes, *verdicts(rows, count)])


def examples(trial: Trial) -> str:
    shown = zip(trial.sources[:EXAMPLES], trial.outputs.get(TRAINED, ()), strict=False)
    return "\n".join(f"{source}\n  -> {output}" for source, output in shown)


def write_report(trial: Trial, log: Path, folder: Path) -> None:
    """An earlier model's files go in any case, or they would pass for this one's."""
    texts = {"source": trial.sources, "reference": trial.references} | trial.outputs
    with made_if_needed(folder):
        for name in (*(f"{it}.txt" for it in ("source", "reference", TRAINED, START)), PAGE):
            (folder / name).unlink(missing_ok=True)
        if not trial.sources:
            return
        logs = {}
        with suppress(InputError):  # validation can be switched off
            logs[TRAINED] = read_validations(log)
        with replacing(folder / PAGE) as file:
            file.write(render(trial.sources, [trial.references], trial.outputs, logs))
        for name, lines in texts.items():
            write_lines(folder / f"{name}.txt", lines)
