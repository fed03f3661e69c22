"""What earlier releases stored must open, and give what it gave. See write_stored.py."""

import json
from pathlib import Path

import pytest
from helpers import PLUGIN, ROOT, decoded, run
from write_stored import COMMON, RUNS, TEXTS, outputs_of

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.storage.stored_model import read_folder

STORED = ROOT / "tests" / "stored"
VERSIONS = [STORED / "1", STORED / "2"]  # those that every kind of model has been written in
MODELS = ["conv", "copy", "vqvae", "unsupervised", "round-trip"]


@pytest.fixture(params=VERSIONS, ids=lambda folder: folder.name)
def expected(request, monkeypatch):
    monkeypatch.chdir(request.param)
    return json.loads(Path("expected.json").read_text())


def assert_gives(model, expected):
    found = outputs_of(model)
    assert found["greedy"] == expected["greedy"]
    assert found["numbers"] == pytest.approx(expected["numbers"], abs=2e-3)


@pytest.mark.parametrize("name", MODELS)
def test_a_model_folder_opens(expected, name):
    assert_gives(name, expected[name])
    assert Paraphraser.load(name, check=False).score([TEXTS[:2]])[0].forward < 0


@pytest.mark.parametrize("name", ["prompted", "trip"])
def test_a_folder_with_prompts_opens(name, monkeypatch):
    monkeypatch.chdir(STORED / "3")
    assert_gives(name, json.loads(Path("expected.json").read_text())[name])


@pytest.mark.parametrize("name", ["vqvae", "vqvae.pt"])
def test_a_pretrained_autoencoder_opens(name, monkeypatch):
    monkeypatch.chdir(STORED / "4")
    assert_gives(name, json.loads(Path("expected.json").read_text())["vqvae"])


def test_an_adapter_opens_with_its_tuning_and_its_checkpoint_exports(
    monkeypatch, tmp_path, command
):
    monkeypatch.chdir(VERSIONS[1])
    command("export", "adapter.pt", "--out", tmp_path)
    for model in ("adapter", tmp_path):
        assert_gives(model, json.loads(Path("expected.json").read_text())["adapter"])
    assert [it.beam for it in read_folder(Path("adapter")).tuning.searches] == [3]


@pytest.mark.parametrize("name", MODELS)
def test_a_checkpoint_exports(expected, name, tmp_path, command):
    source = ["round-trip", "there.pt", "back.pt", "--pivots", 2]
    command(*(source if name == "round-trip" else ["export", f"{name}.pt"]), "--out", tmp_path)
    assert_gives(tmp_path, expected[name])


def test_prepared_data_and_a_checkpoint_work_with_the_stock_commands(expected, tmp_path):
    flags = ["data/bin", *PLUGIN, "--path", "conv.pt", "--beam", 1]
    outputs = decoded(run("fairseq-interactive", *flags, input="\n".join(TEXTS)).stdout)
    assert list(outputs.values()) == expected["conv"]["greedy"]
    flags = [*COMMON.split(), *RUNS["vqvae"].split(), "--finetune-from-model", "vqvae.pt"]
    run("fairseq-train", "data/bin", *flags, "--max-update", 1, "--save-dir", tmp_path)
    assert (tmp_path / "checkpoint_last.pt").exists()
