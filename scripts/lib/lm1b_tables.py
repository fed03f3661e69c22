"""The tables of scripts/train_lm1b.sh, from the results in its folder, beside the paper's."""

import argparse
import json
from pathlib import Path
from typing import Any

from tabulate import tabulate

# Roy and Grangier's MRPC, STS, MTC and BLEU, then their accuracy and F1 on SST-2 and on TREC.
PAPER = {
    "supervised": (70.6, 46.0, 78.6, 8.73, 81.55, 82.75, 90.78, 85.44),
    "supervised-distilled": (66.5, 60.0, 55.6, 7.08, 81.16, 66.59, 90.38, 86.05),
    "unsupervised": (66.0, 13.2, 65.8, 6.59, 81.87, 83.18, 88.17, 83.42),
    "unsupervised-distilled": (66.9, 45.0, 52.0, 6.45, 81.49, 82.78, 89.18, 84.41),
    "denoising": (66.8, 46.2, 91.6, 5.13, 81.11, 82.48, 89.37, 84.08),
    "plain": (66.3, 10.6, 69.0, 3.85, 81.98, 82.95, 89.17, 83.64),
    "residual": (73.3, 59.8, 94.0, 7.26, 82.12, 83.23, 89.98, 84.31),
    "residual-distilled": (71.3, 54.3, 88.4, 6.88, 81.60, 82.81, 89.78, 84.31),
}
PAPER_ALONE = (81.93, 83.15, 89.77, 84.81)
FILES = ("identification", "generation", "sst2", "trec")
IDENTIFICATION = ("mrpc", "sts", "ranking_total", "ranking_per_token")
TABLE_1 = ["Table 1", "MRPC", "STS", "ranking, total", "ranking, per token", "BLEU", "vs source"]
TABLE_2 = ["Table 2", "SST-2 accuracy", "F1", "vs source", "TREC accuracy", "F1", "vs source"]
TRANSLATION = ["BLEU", "into German", "into English", "copying, into German", "into English"]

Results = dict[str, Any]


def read(run: Path, name: str) -> Any:
    return json.loads((run / f"{name}.json").read_text(encoding="utf-8"))


def beside(ours: list[str], quoted: list[float | None]) -> list[str]:
    return [own if it is None else f"{own} ({it})" for own, it in zip(ours, quoted, strict=True)]


def first_row(results: Results, whose: str) -> list[str]:
    generation = (
        results["generation"] if whose == "model" else results["generation"]["copy_baseline"]
    )
    found = [f"{results['identification'][name][whose]:.1f}" for name in IDENTIFICATION]
    return [*found, f"{generation['bleu4']:.2f}", f"{generation['source_bleu']:.2f}"]


def second_row(results: Results, added: str) -> list[str]:
    cells = []
    for it in (results[name][added] for name in ("sst2", "trec")):
        for key in ("accuracy", "f1"):
            spread = it[f"{key}_spread"]
            cells.append(f"{it[key]:.2f}" + f" ± {spread:.2f}" * bool(spread))
        cells.append("" if it["source_bleu"] is None else f"{it['source_bleu']:.1f}")
    return cells


def tables(out: Path) -> str:
    runs = [it for it in out.iterdir() if all((it / f"{name}.json").exists() for name in FILES)]
    done = {run.name: {name: read(run, name) for name in FILES} for run in runs}
    first, second = [], []
    for any_system in list(done.values())[:1]:
        first.append(["word overlap; copy the input", *first_row(any_system, "word_overlap")])
        alone = [*PAPER_ALONE[:2], None, *PAPER_ALONE[2:], None]
        second.append(["NB-SVM alone", *beside(second_row(any_system, "none"), alone)])
        second.append(["each sentence twice", *second_row(any_system, "duplicates")])
    for name in dict.fromkeys([*PAPER, *done]):
        paper = PAPER.get(name.replace("pretrained", "supervised"), (None,) * 8)
        label, results = (name, done[name]) if name in done else (f"{name}: not run", None)
        ours = first_row(results, "model") if results else [""] * 6
        first.append([label, *beside(ours, [*paper[:3], None, paper[3], None])])
        ours = second_row(results, "paraphrases") if results else [""] * 6
        second.append([label, *beside(ours, [*paper[4:6], None, *paper[6:], None])])
    third = [
        [run.name, *(legs[way][key] for key in ("bleu", "copy_bleu") for way in ("there", "back"))]
        for run in sorted(path.parent for path in out.glob("*/translation.json"))
        if (legs := read(run, "translation"))
    ]
    parts = ((first, TABLE_1), (second, TABLE_2), (third, TRANSLATION))
    text = [tabulate(rows, head, "github", disable_numparse=True) for rows, head in parts if rows]
    return "\n\n".join([*text, "The paper's figures are in brackets."])


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    print(tables(parser.parse_args().out))
