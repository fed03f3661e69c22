"""Models and files that try to run code or fill the memory. None of them would do harm."""

import csv
import json
import os
import shutil
from argparse import Namespace

import pytest
import torch
from helpers import write

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.formats.pairs import read_table_pairs
from fairseq_paraphrase.formats.text import LONGEST_LINE, read_lines


@pytest.fixture
def state(pairs_run):
    return torch.load(pairs_run.folder.with_suffix(".training") / "checkpoint_last.pt")


@pytest.fixture
def mark(tmp_path):
    """A path that exists only if code has run."""
    yield tmp_path / "ran"
    assert not (tmp_path / "ran").exists()


def test_a_pickle_cannot_call_a_function(state, mark, tmp_path, fails, monkeypatch):
    class Payload:
        def __reduce__(self):
            return os.mkdir, (str(mark),)

    torch.save(state | {"extra": Payload()}, path := tmp_path / "a.pt")
    monkeypatch.setenv("TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD", "1")
    for command in (["export", path], ["round-trip", path, path]):
        assert "not a whole fairseq checkpoint" in fails(*command, "--out", tmp_path / "model")
    assert "not a whole fairseq checkpoint" in fails("generate", "--model", path, "Why?")


def test_a_layer_list_is_not_evaluated(state, mark, tmp_path, fails):
    layers = f"__import__('os').mkdir({str(mark)!r})"
    state["cfg"]["model"] = Namespace(_name="fconv", arch="fconv", encoder_layers=layers)
    torch.save(state, tmp_path / "a.pt")
    assert "is not a list of layers" in fails("export", tmp_path / "a.pt", "--out", tmp_path / "m")


def test_a_user_dir_and_other_paths_are_left_alone(state, mark, tmp_path, command):
    (plugin := tmp_path / "their_plugin").mkdir()
    write(plugin / "__init__.py", f"import os; os.mkdir({str(mark)!r})")
    paths = dict.fromkeys(["user_dir", "encoder_embed_path", "restore_file"], str(plugin))
    for part in state["cfg"].values():
        if isinstance(part, dict | Namespace):
            (part if isinstance(part, dict) else vars(part)).update(paths)
    torch.save(state, tmp_path / "a.pt")
    command("export", tmp_path / "a.pt", "--out", tmp_path / "model")
    config = json.loads((tmp_path / "model/config.json").read_text())
    assert "their_plugin" not in json.dumps(config)
    config["networks"]["generator"] |= paths
    write(tmp_path / "model/config.json", json.dumps(config | paths))
    assert Paraphraser.load(tmp_path / "model", check=False).score([("a", "b")])[0].forward < 0


@pytest.mark.parametrize(
    "settings",
    [
        {"encoder_layers": 10**9},
        {"embed_dim": 10**9},
        {"arch": "transformer", "encoder_layers": 10**9},
        {"arch": "transformer", "encoder_ffn_embed_dim": 10**5},
        {"arch": "transformer", "max_source_positions": 10**9},
        {"arch": "lstm", "decoder_hidden_size": 5000},
        {"arch": "fconv", "encoder_layers": "[(5000, 3)] * 900", "decoder_layers": "[(8, 3)]"}
        | {"max_source_positions": 99, "max_target_positions": 99},
    ],
)
def test_huge_sizes_are_refused_before_memory_is_taken(pairs_run, tmp_path, settings):
    folder = shutil.copytree(pairs_run.folder, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["networks"]["generator"] |= settings
    write(folder / "config.json", json.dumps(config))
    with pytest.raises(InputError, match=r"weights do not fit|\(\w+ is 1000000000\)"):
        Paraphraser.load(folder)


@pytest.mark.parametrize(
    "change",
    [
        lambda state: state.clear(),
        lambda state: state.update(model={"weight": "text"}),
        lambda state: state.pop("task_state"),
        lambda state: state["model"].pop("dictionary_checksum"),
        lambda state: state["cfg"]["task"].update(data=None),
    ],
)
def test_a_foreign_checkpoint_is_named_in_one_line(state, tmp_path, fails, change):
    change(state)
    torch.save(state, tmp_path / "a.pt")
    assert "a.pt: not a" in fails("export", tmp_path / "a.pt", "--out", tmp_path / "model")


def test_lines_and_fields_are_read_up_to_the_limit(tmp_path):
    path, usual = tmp_path / "a.csv", csv.field_size_limit()
    assert len(read_lines(write(path, "a\n" + "b" * LONGEST_LINE + "\r\n"))[1]) == LONGEST_LINE
    with pytest.raises(InputError, match="line 2: is longer than 1,000,000 characters"):
        read_lines(write(path, "a\n" + "b" * (LONGEST_LINE + 1)))
    long = "word " * 60_000 + "end"
    assert read_table_pairs(write(path, f'"{long}",b\nc,d\n')).pairs == [(long, "b"), ("c", "d")]
    with pytest.raises(InputError, match="line 2: a quoted field is longer than 1,000,000"):
        read_table_pairs(write(path, 'a,b\nc,"' + f"{long}\n" * 4 + '"\n'))
    assert csv.field_size_limit() == usual
