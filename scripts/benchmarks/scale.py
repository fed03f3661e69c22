"""``fairseq-paraphrase generate`` as a whole process, on one sentence and on very many."""

import sys
from statistics import median
from typing import Any

from benchmarks.bench import Bench
from benchmarks.decoding import model_folder
from benchmarks.measure import PARAPHRASE, Report, execute

GROWTH = 10


def cold_start(bench: Bench, report: Report) -> None:
    sentence = "How can I learn to cook in 3 weeks?"
    commands: dict[str, list[Any]] = {
        "cold_start_seconds": [*PARAPHRASE, "generate", "--model", model_folder(bench), sentence],
        "import_torch_seconds": [sys.executable, "-c", "import torch"],
    }
    turns = [
        [execute(it).seconds for it in commands.values()] for _ in range(3 * bench.sizes.turns)
    ]
    report.facts |= dict(zip(commands, map(median, zip(*turns, strict=True)), strict=True))


def growth(bench: Bench, report: Report) -> None:
    command, seconds = [*PARAPHRASE, "generate", "--model", model_folder(bench), "--beam", 1], []
    for lines in (bench.sizes.lines, GROWTH * bench.sizes.lines):
        process = execute([*command, "--input", bench.excerpt("text", lines)])
        report.facts[f"seconds_for_{lines}_lines"] = process.seconds
        report.facts[f"peak_mb_for_{lines}_lines"] = process.megabytes
        seconds.append(process.seconds)
    report.facts["time_for_ten_times_the_lines"] = seconds[1] / seconds[0]
