"""The broadcast and the run's end are tested through fairseq-train, in the training tests."""

import os
import pickle
from argparse import Namespace
from fractions import Fraction
from unittest.mock import Mock

import numpy as np
import pytest
import torch
from fairseq import checkpoint_utils, options, utils
from fairseq.data import data_utils
from fairseq.dataclass.configs import DistributedTrainingConfig
from fairseq.distributed import utils as distributed_utils
from helpers import build_run, train_arguments
from hypothesis import given
from hypothesis import strategies as st

import fairseq_paraphrase.plugin  # noqa: F401


@given(st.lists(st.integers(1, 20), max_size=60), st.integers(20, 400))
def test_batching_keeps_every_sentence_within_the_token_limit(lengths, max_tokens):
    batches = data_utils.batch_by_size(
        range(len(lengths)),
        lengths.__getitem__,
        max_tokens=max_tokens,
        required_batch_size_multiple=8,
    )
    assert [index for batch in batches for index in batch] == list(range(len(lengths)))
    assert all(len(batch) * max(lengths[i] for i in batch) <= max_tokens for batch in batches)


def test_checkpoint_values_load_and_other_classes_still_do_not(tmp_path):
    path = tmp_path / "checkpoint.pt"
    torch.save([Namespace(a=1), np.arange(3), np.float64(0.5)], path)
    namespace, counts, score = torch.load(path)
    assert (namespace.a, counts.tolist(), score) == (1, [0, 1, 2], 0.5)
    torch.save(Fraction(1, 2), path)
    with pytest.raises(pickle.UnpicklingError):
        torch.load(path)


def test_the_imported_plugin_can_also_be_named_as_user_dir(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    flags = ["data", "--user-dir", "fairseq_paraphrase", "--task", "adversarial_paraphrase"]
    monkeypatch.setattr("sys.argv", ["fairseq-generate", *flags])
    assert options.parse_args_and_arch(options.get_generation_parser()).adversarial_rounds == 40


def test_a_checkpoint_replaces_an_earlier_one_where_rename_refuses_to(tmp_path, monkeypatch):
    path = tmp_path / "checkpoint_last.pt"
    path.touch()
    monkeypatch.setattr("os.rename", Mock(side_effect=FileExistsError))  # as on Windows
    checkpoint_utils.torch_persistent_save([1], str(path))
    assert torch.load(path) == [1]


def test_a_colon_separates_paths_unless_it_is_part_of_one(tmp_path):
    (whole := tmp_path / f"a{os.pathsep}b").mkdir()
    assert utils.split_paths(str(whole)) == [str(whole)]
    assert utils.split_paths(f"{tmp_path}{os.pathsep}c") == [str(tmp_path), "c"]


@pytest.fixture
def second_machine(monkeypatch):
    given = {"MASTER_ADDR": "127.0.0.1", "MASTER_PORT": 1, "WORLD_SIZE": 2, "RANK": 1}
    for name, value in (given | {"LOCAL_RANK": 0}).items():
        monkeypatch.setenv(name, str(value))


@pytest.mark.usefixtures("second_machine")
def test_a_machine_with_one_device_joins_the_others_that_torchrun_started():
    cfg = DistributedTrainingConfig(distributed_world_size=1)
    distributed_utils.infer_init_method(cfg)
    assert (cfg.distributed_world_size, cfg.distributed_rank, cfg.device_id) == (2, 1, 0)
    assert (cfg.distributed_init_method, cfg.distributed_no_spawn) == ("env://", True)


@pytest.mark.usefixtures("second_machine")
def test_a_rank_that_has_not_joined_does_not_train_alone(data):
    with pytest.raises(SystemExit, match="torchrun started 2 processes, and each would train"):
        build_run(train_arguments(data, "unused", "--distributed-world-size", 1))
