"""The grid's tables beside the paper's, its report pages, and its rating sheet."""

import json
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np
from tabulate import tabulate

from fairseq_paraphrase.cli import main as command
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.measures import HEADERS, statistics
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.evaluation.scores import COPYING, from_statistics, signature_of
from fairseq_paraphrase.formats.outputs import read_outputs
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.formats.writing import replacing
from grid.cells import Split
from grid.recipes import CONTROL, SYSTEMS

# Tables 3 to 6 of Vizcarra and Ochoa-Luna, by split and label.
PAPER = json.loads(Path(__file__).with_name("paper.json").read_text(encoding="utf-8"))
CLAIMS = {
    "generator": "generator, s a batch",
    "discriminator": "discriminator, s a batch",
    "total": "gradient variance",
    "within_batches": "of it, within a batch",
}


def label_of(split: Split, name: str) -> str:
    own_vectors = (split.folder / "trained.vec").exists() and SYSTEMS[name].tokens == "fasttext"
    return SYSTEMS[name].label + own_vectors * " trained on the training text"


@cache
def statistics_of(folder: Path, outputs: Path, meteor: Meteor | None) -> np.ndarray:
    """Those of the sources and of the control serve every row."""
    sources, references = (read_lines(folder / f"test.{side}") for side in ("src", "tgt"))
    return statistics(sources, [references], read_outputs(outputs), meteor)


def scores_of(split: Split, name: str, meteor: Meteor | None) -> dict[str, Any]:
    """Scored again only if METEOR or the control has come since."""
    path, control = split.outputs(name).with_name("scores.json"), split.outputs(CONTROL)
    tested = name != CONTROL and control.exists()
    scores = json.loads(path.read_text(encoding="utf-8")) if path.exists() else {}
    if not scores or (meteor and "meteor" not in scores) or (tested and "against" not in scores):
        text, copies = split.data() / "text", split.text("test.src")
        own, copied = (statistics_of(text, it, meteor) for it in (split.outputs(name), copies))
        rival = statistics_of(text, control, meteor) if tested else None
        signature = signature_of(1, IBLEU_ALPHA, meteor)
        result = from_statistics(own, copied, rival, IBLEU_ALPHA, signature)
        with replacing(path) as file:
            json.dump(scores := result.to_json(), file, indent=2)
    return dict(scores)


def row(label: str, ours: dict[str, Any], quoted: dict[str, float]) -> list[str]:
    def cell(key: str) -> str:
        mark = "*" * (ours.get("p_values", {}).get(key, 1) < 0.05)
        own = f"{ours[key]:.2f}{mark}" if key in ours else ""
        return f"{own} ({quoted[key]:.2f})".strip() if key in quoted else own

    return [label, *map(cell, HEADERS)]


def tables(split: Split, meteor: Meteor | None) -> str:
    done = {it: scores_of(split, it, meteor) for it in SYSTEMS if split.outputs(it).exists()}
    quoted = dict(PAPER.get(split.name, {}))
    rows = [row(COPYING, scores["copy_baseline"], {}) for scores in list(done.values())[:1]]
    for name, system in SYSTEMS.items():
        label = label_of(split, name) if name in done else f"{system.label}: not run"
        rows.append(row(label, done.get(name, {}), quoted.pop(system.label, {})))
    rows += [row(f"{label}: quoted", {}, scores) for label, scores in quoted.items()]
    parts = [
        f"## {split.name}, {split.scale} scale",
        tabulate(rows, ["", *HEADERS.values()], "github", disable_numparse=True),
        "The paper's figures are in brackets. A * marks a difference from ConvS2S with p < 0.05.",
    ]
    if (path := split.folder / "claims.json").exists():
        claims = json.loads(path.read_text(encoding="utf-8"))
        costs = [[SYSTEMS[name].label, *map(it.get, CLAIMS)] for name, it in claims.items()]
        parts.append(tabulate(costs, ["", *CLAIMS.values()], "github", floatfmt=".3f"))
    return "\n\n".join(parts) + "\n"


def write_pages(split: Split) -> None:
    """The outputs side by side, as in Tables 2 and 8, and an empty sheet for Table 7."""
    done = sorted((it for it in SYSTEMS if split.outputs(it).exists()), key=CONTROL.__ne__)
    source, reference = split.text("test.src"), split.text("test.tgt")

    def run(*arguments: object, systems: Sequence[str]) -> None:
        named = [it for n in systems for it in ("--system", label_of(split, n), split.outputs(n))]
        command([str(it) for it in (*arguments, "--source", source, *named)])

    logs = {label_of(split, it): split.folder / it for it in done}
    logs |= {(start := split.start_of(SYSTEMS[it])).name: start for it in done}
    flags = [it for name, folder in logs.items() for it in ("--log", name, folder / "train.log")]
    if "penalty" in done:
        flags += ["--discriminator", split.before_rounds("penalty")]
    if done:
        page = split.folder / "report.html"
        run("report", "--reference", reference, "--out", page, "--overwrite", *flags, systems=done)
    if {CONTROL, "penalty"} <= set(done) and not (sheet := split.folder / "sheet.csv").exists():
        files = "--out", sheet, "--key", split.folder / "key.json"
        run(
            "rating-sheet", *files, "--system", "reference", reference, systems=[CONTROL, "penalty"]
        )
