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


def prepared(bench: Bench) -> Path:
    for side in ("src", "tgt"):
        lines = read_lines(bench.data / "text" / f"train.{side}")[: bench.sizes.tuning_pairs]
        write_lines(bench.work / f"few.{side}", lines)
    files, out = (bench.work / f"few.{side}" for side in ("src", "tgt")), bench.work / "few"
    execute([*PARAPHRASE, "prepare", *files, "--split", "random", "--tokens", "bart", "--out", out])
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
