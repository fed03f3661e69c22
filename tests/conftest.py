import json
import logging
import os

import numpy as np
import pytest
import torch
from helpers import SAMPLE, write
from hypothesis import settings
from prefacing import Prefacing
from safetensors.numpy import save_file
from shared_runs import shared_run

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.tokenizers.gpt2_pieces import ALPHABET

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")
torch.set_num_threads(1)  # there is a test process for each core
logging.root.setLevel(logging.INFO)  # importing fairseq sets DEBUG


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


@pytest.fixture(scope="session")
def runs(tmp_path_factory):
    """A folder that all test processes share."""
    own = tmp_path_factory.getbasetemp()
    return (own.parent if "PYTEST_XDIST_WORKER" in os.environ else own) / "runs"


@pytest.fixture(scope="session")
def pairs_run(runs, sentences_file):
    return shared_run("pairs", runs, sentences_file)


@pytest.fixture(scope="session")
def text_run(runs, sentences_file):
    return shared_run("text", runs, sentences_file)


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


@pytest.fixture
def prefacing(monkeypatch):
    """A paraphraser with known outputs, which the commands then get for any model."""
    paraphraser = Paraphraser(Prefacing(), check=False)
    monkeypatch.setattr(Paraphraser, "load", lambda *_, **__: paraphraser)
    return paraphraser


@pytest.fixture
def augment(prefacing, command, tmp_path):
    """Augment a file, or a text saved under a name, and give the path of the output."""

    def run(source, text=None, *flags, out=None):
        source = source if text is None else write(tmp_path / source, text)
        out = tmp_path / (out or f"more-{source.name}")
        run.printed = command("augment", source, "--no-check", "--out", out, *flags)
        return out

    return run
