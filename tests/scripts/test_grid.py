"""scripts/adversarial_grid.py, on the sample with tiny models."""

import json
import shutil
import sys

import pytest
import torch
from helpers import ROOT, load, run, same_weights

sys.path.append(str(ROOT / "scripts"))
from grid.claims import spread


@pytest.mark.slow
def test_cells_share_their_start_and_are_not_run_twice(data, tmp_path):
    folder = tmp_path / "small" / "all"
    shutil.copytree(data, folder / "data-gpt2")
    grid = [sys.executable, ROOT / "scripts" / "adversarial_grid.py", "small", "unused", tmp_path]
    grid += ["--splits", "all", "--no-meteor", "--systems", "convs2s", "penalty"]
    grid += ["--fairseq=--arch conv_adv_generator_tiny"]
    first = run(*grid).stdout
    assert first.count("training pretrained-conv-gpt2") == 1
    start = load(folder / "pretrained-conv-gpt2/final.pt")
    assert same_weights(start, load(folder / "discriminator-penalty/final.pt"), "generator.")
    for name in ("convs2s", "penalty"):
        assert not same_weights(start, load(folder / name / "final.pt"), "generator.")

    table = (folder / "tables.md").read_text(encoding="utf-8")
    scores = json.loads((folder / "penalty/scores.json").read_text())
    assert f"{scores['copy_baseline']['bleu4']:.2f}" in table
    assert "p_values" in scores
    assert "REINFORCE: not run" in table
    assert "P(fake)" in (folder / "report.html").read_text(encoding="utf-8")
    assert (folder / "sheet.csv").exists()

    (folder / "penalty/test.out").unlink()
    second = run(*grid).stdout
    assert "training" not in second
    assert second.count("decoding with") == 1


def test_the_gradient_variance_is_relative_to_each_batchs_own_gradient():
    torch.manual_seed(1)
    gradients = 3 * torch.randn(400, 1, 50) + 2 * torch.randn(400, 2, 50) + 4
    assert spread(7 * gradients) == pytest.approx((13 / 25, 4 / 25), rel=0.05)
