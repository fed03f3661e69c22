"""Running the real commands, and reading what they leave behind."""

import json
import os
import shutil
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import forking
import torch
from fairseq import options, tasks
from fairseq.dataclass.utils import convert_namespace_to_omegaconf

import fairseq_paraphrase.plugin  # noqa: F401

ROOT = Path(__file__).parent.parent
PACKAGE = ROOT / "fairseq_paraphrase"
SAMPLE = PACKAGE / "sample" / "model_written_pairs.tsv"
PLUGIN = ["--user-dir", PACKAGE, "--task", "adversarial_paraphrase"]
ENV = {
    **os.environ,
    "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
    "PYTHONPATH": str(ROOT),
    "VENV": sys.prefix,
    "OMP_NUM_THREADS": "1",
    "CUDA_VISIBLE_DEVICES": "",
}


def run(*command, status=0, env=ENV, fresh=False, **kwargs):
    """``fresh`` starts a new interpreter also for a command that could be forked."""
    command = [str(part) for part in command]
    if command[0] in forking.COMMANDS and env is ENV and not fresh:
        result = forking.run(command, env, **kwargs)
    else:
        result = subprocess.run(
            command, capture_output=True, encoding="utf-8", env=env, timeout=240, **kwargs
        )
    assert result.returncode == status, result.stdout[-2000:] + result.stderr[-4000:]
    return result


def train_arguments(data, save_dir, *flags, epochs=(2, 1, 1)):
    return [
        data / "bin",
        *PLUGIN,
        *["--arch", "conv_adv_generator_tiny", "--criterion", "penalized_nll"],
        *["--generator-pretrain-epochs", epochs[0], "--discriminator-pretrain-epochs", epochs[1]],
        *["--adversarial-rounds", epochs[2], "--optimizer", "adam", "--lr", "0.01"],
        *["--discriminator-lr", "0.003", "--max-tokens", "300", "--num-workers", "0"],
        *["--log-format", "json", "--save-dir", save_dir, *flags],
    ]


def train(data, save_dir, *flags, epochs=(2, 1, 1), **kwargs):
    return run("fairseq-train", *train_arguments(data, save_dir, *flags, epochs=epochs), **kwargs)


def on_two_ranks(command, meeting_file):
    """Run a training command as two processes on the loopback interface; give their output."""
    env = ENV | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    flags = ["--distributed-world-size", 2, "--distributed-backend", "gloo"]
    flags += ["--distributed-init-method", meeting_file.as_uri(), "--distributed-no-spawn"]
    with ThreadPoolExecutor(2) as pool:
        ranks = [
            pool.submit(run, *command, *flags, "--distributed-rank", rank, env=env)
            for rank in (0, 1)
        ]
    return "".join(rank.result().stdout for rank in ranks)


def build_run(arguments):
    """The task, model and criterion as fairseq-train builds them."""
    args = options.parse_args_and_arch(options.get_training_parser(), list(map(str, arguments)))
    cfg = convert_namespace_to_omegaconf(args)
    torch.manual_seed(1)
    task = tasks.setup_task(cfg.task)
    return task, task.build_model(cfg.model), task.build_criterion(cfg.criterion)


def logged(output, tag):
    """fairseq's JSON log lines of one kind, without the tag in their keys."""
    lines = [line.partition(f"| {tag} | ")[2] for line in output.splitlines()]
    return [
        {key.removeprefix(f"{tag}_"): value for key, value in json.loads(line).items()}
        for line in lines
        if line
    ]


def decoded(output):
    """The D- lines of fairseq-generate or fairseq-interactive, by sentence number."""
    rows = [line.split("\t") for line in output.split("\n") if line.startswith("D-")]
    return {int(number[2:]): text for number, _, text in rows}


def load(path):
    return torch.load(path)


def same_weights(first, second, prefix=""):
    keys = [key for key in first["model"] if key.startswith(prefix)]
    assert keys
    return all(first["model"][key].equal(second["model"][key]) for key in keys)


def resume_from(checkpoint, save_dir):
    save_dir.mkdir()
    shutil.copy(checkpoint, save_dir / "checkpoint_last.pt")
    return save_dir


def write(path, text, encoding="utf-8"):
    path.write_bytes(text.encode(encoding))
    return path
