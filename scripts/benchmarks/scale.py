"""The commands as whole processes, on one sentence and on very many."""

import sys
from collections.abc import Callable
from itertools import cycle, islice
from pathlib import Path
from statistics import median
from typing import Any

from benchmarks.bench import Bench
from benchmarks.decoding import SMALL_MODEL
from benchmarks.measure import PARAPHRASE, SCRIPTS, Report, execute
from fairseq_paraphrase.formats.text import read_lines, write_lines

GROWTH = 10
TINY_MODEL = SCRIPTS.parent / "tests" / "stored" / "1" / "conv"
# The three BLEU-4 scores of evaluate that need counting.
SACREBLEU = """import sys, sacrebleu
source, reference, output = (open(it, encoding="utf-8").readlines() for it in sys.argv[1:])
for texts, wanted in (output, reference), (output, source), (source, reference):
    sacrebleu.BLEU(lowercase=True, force=True).corpus_score(texts, [wanted])"""


def cold_start(bench: Bench, report: Report) -> None:
    sentence = "How can I learn to cook in 3 weeks?"
    small = "--no-check", "--model", SMALL_MODEL
    commands: dict[str, list[Any]] = {
        "cold_start_seconds": [*PARAPHRASE, "generate", sentence],
        "cold_start_small_seconds": [*PARAPHRASE, "generate", *small, sentence],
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
    def flags(count: int) -> list[Any]:
        return ["--input", bench.excerpt("text", count)]

    grow(report, "generate", bench.sizes.lines, flags)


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
        halves = zip(read_lines(source), read_lines(target), strict=True)
        write_lines(outputs, (x[: len(x) // 2] + y[len(y) // 2 :] for x, y in halves))
        return ["--source", source, "--reference", target, "--hypothesis", outputs]

    outputs = bench.work / "outputs"
    size, out = bench.sizes.pairs, ["--out", bench.work / "out.csv", "--overwrite"]
    model = ["--no-check", "--model", TINY_MODEL, "--beam", 1]
    grow(report, "prepare", size, lambda it: [*sides(it), "--out", bench.work / f"data{it}"])
    grow(report, "evaluate", size, evaluation)
    alone = execute([sys.executable, "-c", SACREBLEU, *evaluation(size)[1::2]]).seconds
    ours = report.facts[f"evaluate_seconds_for_{size}_lines"]
    report.facts["evaluate_time_vs_sacrebleu"] = ours / alone
    grow(report, "augment", size, lambda it: [repeated(bench, "src", it), *model, *out])
