"""Runs the real entry points in forks of a process that has imported fairseq, but not the plugin.

That import takes longer than most of the commands in these tests.
"""

import logging
import multiprocessing
import os
import sys
import tempfile
from importlib import import_module
from pathlib import Path
from subprocess import CompletedProcess

COMMANDS = {f"fairseq-{name}": name for name in ("preprocess", "train", "generate", "interactive")}
CONTEXT = multiprocessing.get_context("forkserver")
CONTEXT.set_forkserver_preload(["fairseq", "torch._dynamo", "sacrebleu"])


def in_fork(command, env, cwd, folder):
    import torch

    for number, name in enumerate(("in", "out", "err")):
        os.dup2(os.open(folder / name, os.O_RDWR | os.O_CREAT), number)
    sys.stdin = os.fdopen(0, encoding="utf-8")
    os.environ.update(env)
    os.chdir(cwd)
    multiprocessing.set_start_method("fork", force=True)  # the default, for data loaders
    torch.set_num_threads(1)
    logging.root.handlers.clear()  # each command sets up its own log
    sys.argv = command
    import_module(f"fairseq_cli.{COMMANDS[command[0]]}").cli_main()


def run(command, env, input="", cwd="."):
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "in").write_text(input, encoding="utf-8")
        process = CONTEXT.Process(target=in_fork, args=(command, env, Path(cwd).resolve(), folder))
        process.start()
        process.join(240)
        process.kill()
        output = [(folder / name).read_text(encoding="utf-8") for name in ("out", "err")]
    return CompletedProcess(command, process.exitcode, *output)
