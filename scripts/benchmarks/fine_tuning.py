"""Fine-tuning BART's adapter with the flags of ``train --from``, and in transformers with peft."""

import sys
from functools import partial
from pathlib import Path

import torch

from benchmarks.bench import Bench
from benchmarks.measure import GPU, PARAPHRASE, Report, Run, execute, run_module
from benchmarks.training import logged
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.tokenizers.pretrained import BART
from fairseq_paraphrase.training.recipe import fine_tuning_flags, last_value
from fairseq_paraphrase.training.start import Start

SIDES = ("src", "tgt")
VALID_PAIRS = 150


def prepare(bench: Bench, split: str, count: int, *flags: str | Path) -> Path:
    files, out = [bench.work / f"few_{split}.{it}" for it in SIDES], bench.work / f"few_{split}"
    for side, file in zip(SIDES, files, strict=True):
        write_lines(file, read_lines(bench.data / "text" / f"{split}.{side}")[:count])
    execute([*PARAPHRASE, "prepare", *files, "--split", "random", *flags, "--out", out])
    return out


def prepared(bench: Bench) -> Path:
    """So few pairs would leave too few to validate on, so those are prepared apart."""
    out = prepare(bench, "train", bench.sizes.tuning_pairs, "--tokens", "bart")
    valid = prepare(bench, "valid", VALID_PAIRS, "--tokenizer", out)
    for path in valid.glob("*/train.*"):
        path.replace(out / path.parent.name / path.name.replace("train", "valid"))
    return out


def ours(data: Path, flags: list[str]) -> Run:
    """One epoch, by fairseq's own log, which leaves out the first update."""
    command = [sys.executable, "-m", "fairseq_cli.train", data / "bin", *flags, "--no-save"]
    process = execute([*command, "--user-dir", "fairseq_paraphrase", "--log-interval", 1])
    updates = logged(process, "train_inner")[1:]
    seconds = sum(float(it["wpb"]) / float(it["wps"]) for it in updates)
    loss = float(logged(process, "valid")[-1]["valid_loss"])
    return Run(sum(float(it["bsz"]) for it in updates) / seconds, process.megabytes, loss=loss)


def compare(bench: Bench, report: Report) -> None:
    data, in_int8 = prepared(bench), not GPU and int8.is_available(torch.device("cpu"))
    flags = [*fine_tuning_flags(Start.find(BART), GPU, in_int8), "--max-epoch", "1"]
    flags += ["--distributed-world-size", "1"]
    recipe = (last_value(flags, it) for it in ("--lr", "--warmup-updates", "--max-tokens"))
    contenders = {
        "finetune": partial(ours, data, flags),
        "finetune_transformers": partial(run_module, "run_peft", data / "text", *recipe),
    }
    report.race(contenders, "pairs", bench.sizes.turns)
    report.compare("finetune_vs_transformers", *contenders)
    report.facts |= {f"{name}_valid_loss": report.runs[name][0].loss for name in contenders}
