"""A tiny model of each family, trained by the train command once for all test processes."""

import os
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import permutations
from unittest.mock import patch

from filelock import FileLock, Timeout
from helpers import ENV, write

from fairseq_paraphrase.cli import main


def pairs_arguments(folder, _):
    """One question about a few things in five wordings, which a tiny model learns in seconds."""
    things = ["scooter", "laptop", "piano", "camera", "sofa", "kayak", "guitar", "2 scooters"]
    things += ["scooter for 20", "laptop for 300", "piano in Oslo", "kayak in Lima"]
    wordings = ["Where can I sell my old {}?", "Who would buy my old {}?", "How do I sell my {}?"]
    wordings += ["Who wants my used {}?", "Is there a buyer for my old {}?"]
    rows = [f"{x}\t{y}\n".format(it, it) for it in things for x, y in permutations(wordings, 2)]
    small = "--arch conv_copy_generator_tiny --lr 0.01 --dropout 0 --generator-pretrain-epochs 20"
    small += " --save-interval 23 --validate-interval 23"
    return [write(folder / "pairs.tsv", "".join(rows)), "--lowercase", f"--fairseq={small}"]


def text_arguments(_, sentences):
    small = "--embed-dim 48 --ffn-dim 96 --decoder-layers 1 --codebook-size 64 --max-update 200"
    return [sentences, f"--fairseq={small}"]


RECIPES = {"pairs": pairs_arguments, "text": text_arguments}


def trained(name, runs, sentences, patience=-1):
    """With time to spare the schedule ends at its most epochs, the same on any machine."""
    (folder := runs / name).mkdir(parents=True, exist_ok=True)
    model, printed = folder / "model", folder / "printed.txt"
    with FileLock(runs / f"{name}.lock", timeout=patience):
        if not printed.exists():
            arguments = [*RECIPES[name](folder, sentences), "--out", model, "--minutes", 60]
            arguments += ["--no-check", "--no-judges"]
            with (
                redirect_stdout(StringIO()) as output,
                redirect_stderr(output),
                patch.dict(os.environ, ENV),
            ):
                main(["train", *map(str, arguments)])
            write(printed, output.getvalue())
    return Namespace(folder=model, output=printed.read_bytes().decode())


def shared_run(name, runs, sentences):
    """While another process trains this model, train the other one."""
    try:
        return trained(name, runs, sentences, patience=0)
    except Timeout:
        trained(next(it for it in RECIPES if it != name), runs, sentences)
        return trained(name, runs, sentences)
