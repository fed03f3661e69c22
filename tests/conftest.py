import json
import os
from argparse import Namespace
from contextlib import redirect_stderr, redirect_stdout
from io import StringIO
from itertools import permutations
from unittest.mock import patch

import numpy as np
import pytest
import torch
from helpers import ENV, SAMPLE, write
from hypothesis import settings
from safetensors.numpy import save_file

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.data.gpt2_pieces import ALPHABET

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # there is a test process for each core


@pytest.fixture(scope="session")
def pairs_file(tmp_path_factory):
    """A header and 260 pairs: 234 to train on, and 13 each for validation and test."""
    lines = SAMPLE.read_text(encoding="utf-8").splitlines(keepends=True)
    return write(tmp_path_factory.mktemp("pairs") / "pairs.tsv", "".join(lines[:261]))


@pytest.fixture(scope="session")
def data(tmp_path_factory, pairs_file):
    out = tmp_path_factory.mktemp("data")
    main(["prepare", str(pairs_file), "--out", str(out)])
    return out


@pytest.fixture(scope="session")
def gpt2_folder(tmp_path_factory):
    """A model in GPT-2's file formats, with a few words and random 64-wide embeddings."""
    folder = tmp_path_factory.mktemp("gpt2")
    words = ["Ġhow", "Ġwhat", "Ġthe", "Ġshould", "Ġzebra"]
    merges = dict.fromkeys(word[:end] for word in words for end in range(2, len(word) + 1))
    pieces = [*ALPHABET, *merges, "<|endoftext|>"]
    write(folder / "vocab.json", json.dumps({piece: i for i, piece in enumerate(pieces)}))
    vectors = np.random.default_rng(1).normal(0, 0.1, (len(pieces), 64)).astype(np.float32)
    save_file({"wte.weight": vectors}, folder / "model.safetensors")
    return folder


@pytest.fixture(scope="session")
def sentences_file(pairs_file, tmp_path_factory):
    sentences = pairs_file.read_text(encoding="utf-8").partition("\n")[2].replace("\t", "\n")
    return write(tmp_path_factory.mktemp("sentences") / "sentences.txt", sentences)


def trained_by_the_command(file, folder, *flags):
    """With time to spare the schedule ends at its most epochs, the same on any machine."""
    arguments = ["train", str(file), "--out", str(folder / "model"), "--minutes", "60", *flags]
    with (
        redirect_stdout(StringIO()) as output,
        redirect_stderr(output),
        patch.dict(os.environ, ENV),
    ):
        main(arguments)
    return Namespace(folder=folder / "model", arguments=arguments, output=output.getvalue())


@pytest.fixture(scope="session")
def pairs_run(tmp_path_factory):
    """One question about a few things in five wordings, which a tiny model learns in seconds."""
    things = ["scooter", "laptop", "piano", "camera", "sofa", "kayak", "guitar", "2 scooters"]
    things += ["scooter for 20", "laptop for 300", "piano in Oslo", "kayak in Lima"]
    wordings = ["Where can I sell my old {}?", "Who would buy my old {}?", "How do I sell my {}?"]
    wordings += ["Who wants my used {}?", "Is there a buyer for my old {}?"]
    rows = [f"{x}\t{y}\n".format(it, it) for it in things for x, y in permutations(wordings, 2)]
    folder = tmp_path_factory.mktemp("pairs_run")
    small = "--arch conv_copy_generator_tiny --lr 0.01 --dropout 0 --generator-pretrain-epochs 20"
    small += " --save-interval 23 --validate-interval 23"
    pairs = write(folder / "pairs.tsv", "".join(rows))
    return trained_by_the_command(pairs, folder, "--lowercase", f"--fairseq={small}")


@pytest.fixture(scope="session")
def text_run(sentences_file, tmp_path_factory):
    small = "--embed-dim 48 --ffn-dim 96 --decoder-layers 1 --codebook-size 64 --max-update 200"
    folder = tmp_path_factory.mktemp("text_run")
    return trained_by_the_command(sentences_file, folder, f"--fairseq={small}")


@pytest.fixture(params=["pairs_run", "text_run"])
def model(request):
    """A model folder of each family."""
    return request.getfixturevalue(request.param).folder


@pytest.fixture
def command(capsys):
    """Run fairseq-paraphrase, expect success, and return what it printed."""

    def run(*arguments):
        capsys.readouterr()
        assert main([str(argument) for argument in arguments]) == 0
        return capsys.readouterr()

    return run


@pytest.fixture
def fails():
    """Run fairseq-paraphrase, expect it to end with one line of error, and return that."""

    def run(*arguments):
        with pytest.raises(SystemExit) as stop:
            main([str(argument) for argument in arguments])
        assert isinstance(stop.value.code, str)
        assert "\n" not in stop.value.code
        return stop.value.code

    return run
