import json
import math
import os
import shutil
from dataclasses import replace
from unittest.mock import patch

import pytest
from fairseq.trainer import Trainer
from helpers import ENV, PACKAGE, ROOT, build_run, load, run, same_weights, train_arguments, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.training.plan import Plan
from fairseq_paraphrase.training.process import Progress
from fairseq_paraphrase.training.recipe import (
    ADVERSARIAL_COST,
    Recipe,
    Speed,
    last_value,
    with_own_flags,
)
from fairseq_paraphrase.training.speed import measure_speed


def test_pairs_get_the_adversarial_task_a_warning_progress_and_scores(pairs_run):
    card = (pairs_run.folder / "README.md").read_text(encoding="utf-8")
    history = "had 20 epochs of maximum likelihood and 1 adversarial round.\nThe model has its disc"
    for part in ("fairseq-train ", "--task adversarial_paraphrase", "copy the input", history):
        assert part in pairs_run.output
        assert part in card
    for part in ("200 pairs are too few", "min left", "pretrain-discriminator", "  -> "):
        assert part in pairs_run.output
    assert "pairs.tsv: 200 train" in card
    assert str(pairs_run.folder.parent) not in card


def test_the_card_holds_none_of_the_users_rows(model):
    card = (model / "README.md").read_text(encoding="utf-8").lower()
    files = list((model.with_suffix(".training") / "data" / "text").iterdir())
    assert len(files) == 6
    assert not [line for path in files for line in read_lines(path) if line.lower() in card]


def test_a_short_run_says_it_had_no_round_and_its_model_is_replaced_only_on_request(
    pairs_file, tmp_path, command, fails, monkeypatch
):
    out, work = tmp_path / "run 12:30", tmp_path / "run 12:30.training"
    arguments = ["train", pairs_file, "--out", out, "--no-check", "--no-judges"]
    arguments += ["--fairseq=--arch conv_adv_generator_tiny --max-update 2"]
    # A trainer in this process would keep a CUDA context for as long as the training lasts.
    monkeypatch.setattr(Trainer, "__init__", None)
    with patch.dict(os.environ, ENV):
        output = command(*arguments).out
    card = out / "README.md"
    for text in (output, card.read_text(encoding="utf-8")):
        assert (
            "1 epoch (the last one in part) of maximum likelihood and no adversarial round" in text
        )
        assert "The model has no discriminator" in text

    write(card, "my edits")
    assert "already holds a model" in fails(*arguments)
    assert card.read_text() == "my edits"

    # A run that began with --overwrite may resume without it, and replaces the model once.
    replace(Plan.load(work), overwrite=True).save(work)
    command(*arguments)
    assert card.read_text(encoding="utf-8") != "my edits"
    assert "already holds a model" in fails(*arguments)
    for checkpoint in work.glob("*.pt"):
        checkpoint.unlink()
    assert "already holds a model" in fails(*arguments)


@pytest.mark.parametrize(("flags", "ranks"), [([], 4), (["--distributed-world-size", "1"], 1)])
def test_an_epoch_is_shared_among_the_ranks_and_not_the_gpus(data, monkeypatch, flags, ranks):
    monkeypatch.setattr("torch.cuda.device_count", lambda: 4)
    flags = ["--distributed-world-size", 4, "--max-tokens", 9999, "--batch-size", 8, *flags]
    speed = measure_speed(list(map(str, train_arguments(data, "unused", *flags))))
    examples = len(read_lines(data / "text" / "train.src"))
    assert speed.updates_per_epoch == math.ceil(examples / 8 / ranks)


@pytest.mark.parametrize(
    ("own", "updates", "decay"),
    [
        ("--lr 1", 150, 150),
        ("--adversarial-rounds=2", 600, 200),
        ("--generator-pretrain-epochs 5", 500, 500),
        ("--adversarial-rounds 2 --max-update 7", 7, 200),
    ],
)
def test_phases_that_the_user_asks_for_are_not_cut_short(own, updates, decay):
    speed = Speed(seconds_per_update=1, updates_per_epoch=100)
    planned = Recipe("pairs", 5000, gpu=False).schedule_flags(speed, seconds=150)
    flags = with_own_flags(planned, own.split(), speed)
    assert int(last_value(flags, "--max-update")) == updates
    assert int(last_value(flags, "--total-num-update")) == decay


def test_plain_text_gets_the_vq_vae(text_run):
    networks = json.loads((text_run.folder / "config.json").read_text())["networks"]
    assert [network["arch"] for network in networks.values()] == ["residual_vqvae_transformer"]
    assert "Plain text has no references" in text_run.output


@pytest.mark.slow
def test_running_it_again_resumes_and_other_settings_are_refused(
    pairs_file, tmp_path, command, fails
):
    own = "--fairseq=--arch conv_adv_generator_tiny --max-update 60 --save-interval 1"
    arguments = ["train", pairs_file, "--out", tmp_path / "m", own, "--no-check", "--no-judges"]
    work, show = tmp_path / "m.training", Progress.show_update

    def interrupt(self, report):
        if (work / "checkpoint_last.pt").exists():
            raise KeyboardInterrupt
        show(self, report)

    with patch.dict(os.environ, ENV):
        with patch.object(Progress, "show_update", interrupt):
            assert main([*map(str, arguments), "--minutes", "30"]) == 130
        assert not (tmp_path / "m").exists()
        assert "differs in its lowercase and minutes" in fails(
            *arguments, "--lowercase", "--minutes", 5
        )
        assert "Resuming" in command(*arguments).out
    assert "Loaded checkpoint" in (work / "train.log").read_text(encoding="utf-8")
    assert load(work / "checkpoint_last.pt")["optimizer_history"][-1]["num_updates"] == 60
    assert "already holds a model" in fails(*arguments)
    shutil.rmtree(tmp_path / "m")
    assert "finished already" in command(*arguments).out


def test_a_model_and_a_foreign_folder_are_not_replaced(pairs_run, pairs_file, tmp_path, fails):
    out = shutil.copytree(pairs_run.folder, tmp_path / "m")
    assert "already holds a model" in fails("train", pairs_file, "--out", out)
    (tmp_path / "m.training").mkdir()
    write(tmp_path / "m.training" / "notes.txt", "mine")
    assert "is in the way" in fails("train", pairs_file, "--out", out, "--overwrite")


def test_one_column_of_a_table_and_pairs_in_json_can_be_prepared(tmp_path, command):
    rows = [{"source": f"ask {word}", "target": f"tell {word}"} for word in "abc"]
    path = write(tmp_path / "a.jsonl", "\n".join(map(json.dumps, rows)))
    for name, flags, target in (("pairs", [], "tell"), ("text", ["--column", "source"], "ask")):
        command("prepare", path, "--out", tmp_path / name, *flags)
        assert read_lines(tmp_path / name / "text" / "train.tgt")[0].split()[0] == target


@given(
    st.sampled_from(["pairs", "sentences"]),
    st.floats(0.01, 2),
    st.integers(1, 5000),
    st.integers(30, 7200),
)
def test_the_schedule_fits_the_time_and_fills_it(unit, seconds_per_update, per_epoch, seconds):
    flags = Recipe(unit, 5000, gpu=False).schedule_flags(
        Speed(seconds_per_update, per_epoch), seconds
    )
    updates = int(last_value(flags, "--total-num-update"))
    rounds = unit == "pairs" and int(last_value(flags, "--adversarial-rounds"))
    needed = (updates + ADVERSARIAL_COST * per_epoch * rounds) * seconds_per_update
    assert needed <= seconds + 1e-6
    assert needed > 0.9 * seconds or updates == 40 * per_epoch


@pytest.mark.parametrize("unit", ["pairs", "sentences"])
def test_only_much_data_on_a_gpu_gets_the_wide_model(data, unit):
    def width(examples, gpu):
        flags = Recipe(unit, examples, gpu).model_flags()
        return build_run([data / "bin", *flags])[1].encoder.embed_tokens.weight.size(1)

    assert [width(5000, True), width(10**5, False), width(10**5, True)] == [192, 192, 512]


@pytest.mark.slow
def test_the_hydra_example_trains_what_the_flags_train(data, tmp_path):
    plugin = ["--user-dir", PACKAGE, "--task", "adversarial_paraphrase"]
    flags = "--arch conv_adv_generator_small --criterion penalized_nll --optimizer adam --lr 3e-3"
    flags += " --lr-scheduler inverse_sqrt --warmup-updates 150 --clip-norm 1 --max-tokens 2500"
    flags += " --max-update 2 --disable-validation --num-workers 0"
    run("fairseq-train", data / "bin", *plugin, *flags.split(), "--save-dir", tmp_path / "flags")
    config = ["--config-dir", ROOT / "examples", "--config-name", "hydra_config"]
    config += [f"task.data={data / 'bin'}", f"checkpoint.save_dir={tmp_path / 'hydra'}"]
    config += ["optimization.max_update=2", "dataset.disable_validation=true"]
    run("fairseq-hydra-train", *config, cwd=tmp_path)
    assert same_weights(*(load(tmp_path / n / "checkpoint_last.pt") for n in ("flags", "hydra")))
