import json
import os
import shutil
from unittest.mock import patch

import pytest
from helpers import ENV, PACKAGE, ROOT, build_run, load, run, same_weights, write
from hypothesis import given
from hypothesis import strategies as st

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.corpus.text import read_lines
from fairseq_paraphrase.training.process import Progress, last_value
from fairseq_paraphrase.training.recipe import ADVERSARIAL_COST, Recipe, Speed


def test_pairs_get_the_adversarial_task_a_warning_progress_and_scores(pairs_run):
    card = (pairs_run.folder / "README.md").read_text(encoding="utf-8")
    for part in ("fairseq-train ", "--task adversarial_paraphrase", "copy the input", "  -> "):
        assert part in pairs_run.output
        assert part in card
    for part in ("216 pairs are too few", "min left", "pretrain-discriminator"):
        assert part in pairs_run.output
    assert "pairs.tsv: 216 train" in card
    assert str(pairs_run.folder.parent) not in card


def test_plain_text_gets_the_vq_vae(text_run):
    networks = json.loads((text_run.folder / "config.json").read_text())["networks"]
    assert [network["arch"] for network in networks.values()] == ["residual_vqvae_transformer"]
    assert "Plain text has no references" in text_run.output


@pytest.mark.slow
def test_running_it_again_resumes_and_other_settings_are_refused(
    pairs_file, tmp_path, command, fails
):
    own = "--fairseq=--arch conv_adv_generator_tiny --max-update 60 --save-interval 1"
    arguments = ["train", pairs_file, "--out", tmp_path / "m", own]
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
        return build_run([data / "bin", *flags])[1].encoder.embed_tokens.embedding_dim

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
