import json

import numpy as np
import pytest
from helpers import SAMPLE, write
from hypothesis import settings
from safetensors.numpy import save_file

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.data.gpt2_pieces import ALPHABET

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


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
