"""Kills, Ctrl-C, a full disk and a closed pipe; and training on two ranks."""

import os
import resource
import shutil
import signal
import socket
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import psutil
import pytest
from helpers import ENV, PLUGIN, ROOT, load, on_two_ranks, run, same_weights, write

from fairseq_paraphrase import InputError
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.folders import replacing_entries, working_in
from fairseq_paraphrase.training import process

WATCHED = [sys.executable, ROOT / "tests" / "train_and_watch.py"]
COMMAND = [sys.executable, "-m", "fairseq_paraphrase"]
TASKS = {
    "adversarial_paraphrase": "--arch conv_adv_generator_tiny --criterion penalized_nll"
    " --generator-pretrain-epochs 1 --discriminator-pretrain-epochs 1 --adversarial-rounds 1",
    "vq_autoencoding": "--arch residual_vqvae_transformer_tiny --criterion residual_vq_loss"
    " --word-drop 0.1",
    "unsupervised_translation": "--arch unsupervised_transformer_tiny --dropout 0.1"
    " --criterion back_translation_loss --back-translation-from 6",
}


def arguments(data, task, folder, *flags):
    """234 pairs make five batches an epoch, the last a small one."""
    recipe = f"--task {task} {TASKS[task]} --optimizer fused_adam --lr 0.01 --batch-size 50"
    recipe += " --required-batch-size-multiple 1 --max-epoch 4 --num-workers 0"
    return [data / "bin", *PLUGIN[:2], *recipe.split(), "--save-dir", folder, *flags]


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_a_killed_run_ends_with_the_weights_of_an_unbroken_one(data, tmp_path, task):
    run("fairseq-train", *arguments(data, task, tmp_path / "whole"))
    flags = arguments(data, task, tmp_path / "killed", "--save-interval-updates", 2)
    updates = (8, 13, 19) if task == "adversarial_paraphrase" else (13,)  # one in each later phase
    for moment in ("update:3", "copy:1", "write:2", *(f"update:{it}" for it in updates)):
        run(*WATCHED, moment, *flags, status=-signal.SIGKILL)
    assert "Loaded checkpoint" in run("fairseq-train", *flags).stdout
    assert same_weights(*(load(tmp_path / it / "checkpoint_last.pt") for it in ("whole", "killed")))


@pytest.mark.slow
@pytest.mark.parametrize("task", TASKS)
def test_two_ranks_with_uneven_batches_resume_and_end_alike(data, tmp_path, task):
    flags = [*WATCHED, tmp_path, *arguments(data, task, tmp_path, "--update-freq", 2)]
    on_two_ranks([*flags, "--max-update", 3], tmp_path / "meet")
    earlier = load(tmp_path / "rank0.pt")
    assert "Loaded checkpoint" in on_two_ranks(flags, tmp_path / "meet-again")
    first, second = (load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    assert same_weights(first, second)
    assert not same_weights(first, earlier)
    assert load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 8


@pytest.mark.slow
def test_the_ranks_that_torchrun_starts_train_together(data, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    launch = [
        "torchrun",
        "--nproc-per-node",
        2,
        "--master-addr",
        "127.0.0.1",
        "--master-port",
        port,
    ]
    flags = arguments(data, "vq_autoencoding", tmp_path, "--max-epoch", 1)
    env = ENV | {"GLOO_SOCKET_IFNAME": "lo0" if sys.platform == "darwin" else "lo"}
    run(*launch, WATCHED[1], tmp_path, *flags, "--distributed-backend", "gloo", env=env)
    assert same_weights(*(load(tmp_path / f"rank{rank}.pt") for rank in (0, 1)))
    assert load(tmp_path / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 3


@pytest.mark.parametrize("task", TASKS)
def test_the_last_epoch_is_validated_and_saved_whatever_the_intervals(data, tmp_path, task):
    """One skipped update is enough for a run to end by its epochs, short of ``--max-update``."""
    flags = ["--max-epoch", 1, "--max-update", 6, "--save-interval", 3, "--validate-interval", 3]
    run("fairseq-train", *arguments(data, task, tmp_path, *flags))
    for name in ("best", "last"):
        state = load(tmp_path / f"checkpoint_{name}.pt")
        assert state["extra_state"]["train_iterator"]["epoch"] == 2


def test_training_ends_when_train_is_killed_and_frees_the_folder(tmp_path):
    """The child writes nothing more, so no broken pipe can end it."""
    write(tmp_path / "silent.py", "import signal\nprint('started', flush=True)\nsignal.pause()")
    parent = """
from pathlib import Path
from fairseq_paraphrase.formats.folders import working_in
from fairseq_paraphrase.training.process import run_module
with working_in(Path("work")) as lock:
    run_module(["silent"], lambda line: print(line, flush=True), Path("work/log"), lock)
"""
    command = [sys.executable, "-c", parent]
    with subprocess.Popen(command, cwd=tmp_path, env=ENV, stdout=subprocess.PIPE) as train:
        assert train.stdout.readline() == b"started\n"
        (child,) = psutil.Process(train.pid).children()
        train.kill()
    _, alive = psutil.wait_procs([child], timeout=60)
    for left in alive:
        left.kill()
    assert not alive
    with working_in(tmp_path / "work"):
        pass


def contents(folder):
    return {path: path.is_file() and path.read_bytes() for path in folder.rglob("*")}


@pytest.mark.parametrize("moves", range(4))
def test_ctrl_c_while_a_folder_is_replaced_brings_the_earlier_one_back(
    tmp_path, monkeypatch, moves
):
    for name in ("mark", "part"):
        write(tmp_path / name, "earlier")
    before, rename, done = contents(tmp_path), Path.rename, []

    def interrupted(source, target):
        done.append(rename(source, target))
        whole = [
            (tmp_path / it).exists() and (tmp_path / it).read_text() for it in ("mark", "part")
        ]
        assert whole[0] in (False, whole[1])  # as a kill would leave it
        if len(done) == moves + 1:
            raise KeyboardInterrupt

    def replace():
        with replacing_entries(tmp_path, ["mark", "part"]) as new:
            write(new / "mark", "later")
            write(new / "part", "later")

    monkeypatch.setattr(Path, "rename", interrupted)
    with pytest.raises(KeyboardInterrupt):
        replace()
    assert contents(tmp_path) == before


@contextmanager
def no_room():
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (3000, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)


def test_a_write_that_fails_leaves_the_earlier_result(data, pairs_file, pairs_run, tmp_path, fails):
    checkpoint = pairs_run.folder.with_suffix(".training") / "checkpoint_last.pt"
    commands = {
        shutil.copytree(data, tmp_path / "data"): ["prepare", pairs_file, "--overwrite"],
        shutil.copytree(pairs_run.folder, tmp_path / "model"): [
            "export",
            checkpoint,
            "--overwrite",
        ],
        tmp_path / "new": ["export", checkpoint],
        write(tmp_path / "more.tsv", "earlier"): [
            *[
                "augment",
                pairs_file,
                "--column",
                "source",
                "--overwrite",
                "--model",
                pairs_run.folder,
                "--no-check",
            ],
            *["--beam", 1, "--overwrite"],
        ],
    }
    before = contents(tmp_path)
    for out, command in commands.items():
        with no_room():
            message = fails(*command, "--out", out)
        assert message.endswith(f"{out}: File too large")
    assert contents(tmp_path) == before


@pytest.mark.skipif(not os.path.exists("/dev/full"), reason="needs /dev/full")
def test_output_that_cannot_be_written_ends_without_a_traceback(pairs_run):
    def generate(output):
        command = [
            *COMMAND,
            "generate",
            "--model",
            pairs_run.folder,
            "--no-check",
            "Who wants my used sofa?",
        ]
        result = subprocess.run(command, stdout=output, stderr=subprocess.PIPE, env=ENV, text=True)
        return result.returncode, result.stderr

    with open("/dev/full", "w") as full:
        message = "fairseq-paraphrase: error: generate: No space left on device\n"
        assert generate(full) == (1, message)
    reading, writing = os.pipe()
    os.close(reading)
    assert generate(writing) == (141, "")
    os.close(writing)


def test_two_runs_cannot_share_a_folder(pairs_file, tmp_path, fails):
    with working_in(tmp_path / "m.training"):
        assert "another run is still working" in fails("train", pairs_file, "--out", tmp_path / "m")
    with pytest.raises(SystemExit, match="No such file"):
        main(["train", str(tmp_path / "missing.tsv"), "--out", str(tmp_path / "m")])
    assert not list(tmp_path.iterdir())


def test_a_full_disk_in_training_is_named_as_the_cause(tmp_path, monkeypatch):
    log = tmp_path / "train.log"
    log.mkdir()  # so that it cannot be written
    monkeypatch.setattr(process, "FULL_DISK", 2**60)
    with pytest.raises(InputError, match=f"{tmp_path}: No space left on device; free some"):
        process.run_fairseq_train(["--max-update", "1"], log)
