"""The broadcast and the run's end are tested through fairseq-train, in the training tests."""

import pickle
from argparse import Namespace
from fractions import Fraction

import numpy as np
import pytest
import torch
from fairseq import options
from fairseq.data import data_utils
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
