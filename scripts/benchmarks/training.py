"""Training through ``fairseq-train``, with the plugin and without."""

import json
import sys
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks.arithmetic import ARCH, KERNEL, LAYERS, WIDTH, per_token
from benchmarks.bench import Bench
from benchmarks.measure import GPU, Process, Report, Run, execute
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary

WARM_UP = 2  # updates
SAMPLED_COLUMNS = 2000  # the architecture's commonest and random tokens, without the batch's own
COMMON = "--max-tokens 2500 --lr 2e-3 --adam-betas (0.9,0.98) --clip-norm 1 --dropout 0"
COMMON += " --num-workers 0 --log-format json --distributed-world-size 1"
COMMON += " --fp16 --fp16-init-scale 1" if GPU else ""
OURS = "--user-dir fairseq_paraphrase --task adversarial_paraphrase --criterion penalized_nll"
OURS += f" --arch {ARCH} --optimizer fused_adam"
EXACT = f"{OURS} --sampled-softmax 0 --cpu-products float32"
STOCK = "--arch fconv --optimizer adam --share-input-output-embed"
STOCK += f" --decoder-out-embed-dim {WIDTH}" + "".join(
    f" --{part}-embed-dim {WIDTH} --{part}-layers [({WIDTH},{KERNEL})]*{LAYERS}"
    for part in ("encoder", "decoder")
)
# What a user of stock fairseq can set to get what our tasks ask of the allocator.
ALLOCATOR = {"MALLOC_MMAP_MAX_": "0", "MALLOC_TRIM_THRESHOLD_": str(2**31 - 1)}


def train(bench: Bench, flags: str, *more: Any, **variables: str) -> Process:
    command = [sys.executable, "-m", "fairseq_cli.train", bench.data / "bin"]
    return execute([*command, *f"{COMMON} {flags}".split(), *more], **variables)


def logged(process: Process, tag: str) -> list[dict[str, Any]]:
    lines = (line.partition(f"| {tag} | ")[2] for line in process.output.splitlines())
    return [json.loads(line) for line in lines if line]


def timed(bench: Bench, flags: str, columns: int, *more: Any, **variables: str) -> Run:
    """Target tokens per second by fairseq's own log, over the same batches for every contender."""
    flags += f" --max-update {WARM_UP + bench.sizes.updates} --log-interval {WARM_UP}"
    process = train(bench, f"{flags} --disable-validation --no-save", *more, **variables)
    reports = [(float(it["wpb"]), float(it["wps"])) for it in logged(process, "train_inner")[1:]]
    seconds = sum(tokens / rate for tokens, rate in reports)
    rate = sum(tokens for tokens, _ in reports) / seconds
    return Run(rate, process.megabytes, 3 * per_token(columns) if columns else 0)


def vocabulary_size(bench: Bench) -> int:
    return len(Vocabulary.load(bench.data / "bin" / "dict.tgt.txt"))


def speed(bench: Bench, report: Report) -> None:
    tokens = vocabulary_size(bench)
    contenders = {
        "train_exact": partial(timed, bench, EXACT, tokens),
        "train_fairseq": partial(timed, bench, STOCK, tokens),
        "train": partial(timed, bench, OURS, min(tokens, SAMPLED_COLUMNS)),
        "train_fairseq_allocator": partial(timed, bench, STOCK, tokens, **ALLOCATOR),
    }
    report.race(contenders, "tokens", bench.sizes.turns)
    for ours in ("train_exact", "train"):
        for stock in ("fairseq", "fairseq_allocator"):
            report.compare(f"{ours}_vs_{stock}", ours, f"train_{stock}")


def long_run(bench: Bench, flags: str, name: str) -> float:
    """The validation loss over the whole vocabulary."""
    updates, folder = bench.sizes.long_updates, bench.work / name
    flags += f" --max-update {updates} --lr-scheduler polynomial_decay --lr 4e-3"
    flags += f" --total-num-update {updates} --warmup-updates {updates // 5}"
    flags += " --max-tokens-valid 8000 --no-epoch-checkpoints --no-save-optimizer-state"
    return float(logged(train(bench, flags, "--save-dir", folder), "valid")[-1]["valid_loss"])


def loss_at_equal_updates(bench: Bench, report: Report) -> None:
    sampled, exact = long_run(bench, OURS, "sampled"), long_run(bench, EXACT, "exact")
    report.facts |= {"valid_loss": sampled, "valid_loss_exact": exact}
    report.facts["valid_loss_vs_exact"] = sampled / exact


def checkpoint(bench: Bench) -> Path:
    path = bench.checkpoint or bench.work / "sampled" / "checkpoint_last.pt"
    if not path.exists():
        long_run(bench, OURS, "sampled")
    return path


def adversarial_round(bench: Bench, report: Report) -> None:
    start = "--generator-checkpoint", checkpoint(bench)
    rounds = f"{OURS} --generator-pretrain-epochs 0 --discriminator-pretrain-epochs 0"
    contenders = {
        "mle_pass": partial(timed, bench, OURS, 0, *start),
        "adversarial_pass": partial(timed, bench, rounds, 0, *start),
    }
    report.race(contenders, "tokens", bench.sizes.turns)
    report.compare("round_vs_mle", "mle_pass", "adversarial_pass")
