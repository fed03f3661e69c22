"""A pretrained model's weights, in each of the forms that transformers has saved them in."""

import json
import os

import huggingface_hub
import pytest
import torch
from helpers import write
from safetensors.torch import save_file

from fairseq_paraphrase import InputError
from fairseq_paraphrase.hub import Base, weights_file
from fairseq_paraphrase.weight_files import read_tensor

TENSORS = {"first": torch.arange(3.0), "second": torch.ones(2, 2)}
SAVERS = {
    "safetensors": ("model.safetensors", save_file),
    "zipped": ("pytorch_model.bin", torch.save),
    "old": ("pytorch_model.bin", lambda *it: torch.save(*it, _use_new_zipfile_serialization=False)),
}


@pytest.mark.parametrize("sharded", [False, True])
@pytest.mark.parametrize("form", SAVERS)
def test_every_form_gives_the_same_tensors_and_is_held_to_its_checksum(form, sharded, tmp_path):
    name, save = SAVERS[form]
    files = {key: f"{key}-{name}" if sharded else name for key in TENSORS}
    for file in files.values():
        save({key: it for key, it in TENSORS.items() if files[key] == file}, tmp_path / file)
    if sharded:
        write(tmp_path / f"{name}.index.json", json.dumps({"weight_map": files}))
    base = Base.find(str(tmp_path))
    for key, tensor in TENSORS.items():
        assert read_tensor(base.checked_weights(), "absent", key).equal(tensor)
    with pytest.raises(InputError, match="holds no absent"):
        read_tensor(base.checked_weights(), "absent")
    save({"second": torch.zeros(2, 2)}, tmp_path / files["second"])
    with pytest.raises(InputError, match="has other weights"):
        base.checked_weights()


def test_a_pickle_cannot_call_a_function(tmp_path):
    class Caller:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "called"),)

    torch.save({"first": Caller()}, tmp_path / "pytorch_model.bin")
    with pytest.raises(InputError, match="hold more than tensors"):
        read_tensor(tmp_path / "pytorch_model.bin", "first")
    assert not (tmp_path / "called").exists()


@pytest.mark.parametrize(
    ("shard", "cause"), [("../other.safetensors", "not an index"), ("lost.bin", "has no lost.bin")]
)
def test_a_shard_must_lie_beside_its_index(shard, cause, tmp_path):
    write(tmp_path / "model.safetensors.index.json", json.dumps({"weight_map": {"first": shard}}))
    with pytest.raises(InputError, match=cause):
        Base.find(str(tmp_path))


def test_a_pickle_is_fetched_only_where_the_hub_says_that_it_has_no_safetensors(
    tmp_path, monkeypatch
):
    def download(model, name, revision):
        if name != "pytorch_model.bin":
            raise failure("no " + name)
        return str(tmp_path / name)

    monkeypatch.setattr("huggingface_hub.hf_hub_download", download)
    failure = huggingface_hub.utils.EntryNotFoundError
    assert weights_file("some/model") == tmp_path / "pytorch_model.bin"
    failure = huggingface_hub.utils.LocalEntryNotFoundError
    with pytest.raises(InputError, match=r"did not give its model\.safetensors"):
        weights_file("some/model")
