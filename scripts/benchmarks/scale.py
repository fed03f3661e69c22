"""The commands as whole processes, on one sentence and on very many."""

import sys
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import Bench
from benchmarks.decoding import model_folder
from benchmarks.measure import PARAPHRASE, SCRIPTS, Report, execute
from fairseq_paraphrase.formats.text import read_lines, write_lines

GROWTH = 10
TINY_MODEL = SCRIPTS.parent / "tests" / "stored" / "1" / "conv"


def cold_start(bench: Bench, report: Report) -> None:
    sentence = "How can I learn to cook in 3 weeks?"
    commands: dict[str, list[Any]] = {
        "cold_start_seconds": [
            *PARAPHRASE,
            "generate",
            "--no-check",
            "--model",
            model_folder(bench),
            sentence,
        ],
        "import_torch_seconds": [sys.executable, "-c", "import torch"],
    }
    turns = [
        [execute(it).seconds for it in commands.values()] for _ in range(3 * bench.sizes.turns)
    ]
    report.facts |= dict(zip(commands, map(median, zip(*turns, strict=True)), strict=True))


def grow(report: Report, name: str, size: int, flags: Callable[[int], list[Any]]) -> None:
    seconds = []
    for lines in (size, GROWTH * size):
        process = execute([*PARAPHRASE, name, *flags(lines)])
        report.facts[f"{name}_seconds_for_{lines}_lines"] = process.seconds
        report.facts[f"{name}_peak_mb_for_{lines}_lines"] = process.megabytes
        seconds.append(process.seconds)
    report.facts[f"{name}_time_for_ten_times_the_lines"] = seconds[1] / seconds[0]


def growth(bench: Bench, report: Report) -> None:
    flags = ["--no-check", "--model", model_folder(bench), "--beam", 1, "--input"]
    grow(report, "generate", bench.sizes.lines, lambda it: [*flags, bench.excerpt("text", it)])


def repeated(bench: Bench, side: str, count: int) -> Path:
    """Training text, as often as it takes. Each repeat is numbered, so that no cache knows it."""
    lines, path = read_lines(bench.data / "text" / f"train.{side}"), bench.work / f"{side}{count}"
    numbered = enumerate(islice(cycle(lines), count))
    write_lines(path, (f"{line} {n // len(lines)}" for n, line in numbered))
    return path


def large_files(bench: Bench, report: Report) -> None:
    """``augment`` has a tiny model, as the search's own growth is that of ``generate``."""

    def sides(count: int) -> list[Path]:
        return [repeated(bench, side, count) for side in ("src", "tgt")]

    def evaluation(count: int) -> list[Any]:
        source, target = sides(count)
        return ["--source", source, "--reference", target, "--hypothesis", target]

    size, out = bench.sizes.pairs, ["--out", bench.work / "out.csv", "--overwrite"]
    model = ["--no-check", "--model", TINY_MODEL, "--beam", 1]
    grow(report, "prepare", size, lambda it: [*sides(it), "--out", bench.work / f"data{it}"])
    grow(report, "evaluate", size, evaluation)
    grow(report, "augment", size, lambda it: [repeated(bench, "src", it), *model, *out])
