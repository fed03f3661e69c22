"""Other generators, pretrained embeddings, two ranks, a GPU, the recipes, and bad flags."""

import json
import shutil

import pytest
import torch
from helpers import (
    ENV,
    PLUGIN,
    ROOT,
    build_run,
    decoded,
    load,
    logged,
    on_two_ranks,
    run,
    same_weights,
    train,
    train_arguments,
)
from safetensors.torch import load_file

from fairseq_paraphrase.cli import main


@pytest.fixture(scope="module")
def gpt2_data(pairs_file, gpt2_folder, tmp_path_factory):
    out = tmp_path_factory.mktemp("gpt2_data")
    flags = ["--tokens", "gpt2", "--pretrained", str(gpt2_folder), "--lowercase"]
    main(["prepare", str(pairs_file), "--out", str(out), *flags])
    return out


def set_up(data, *flags):
    return build_run(train_arguments(data, "unused", *flags))[:2]


@pytest.mark.parametrize("mode", ["tuned", "random"])
def test_a_piece_starts_from_its_own_gpt2_vector_unless_random(gpt2_data, gpt2_folder, mode):
    task, model = set_up(gpt2_data, "--embed-dim", "64", "--embeddings", mode)
    ids = json.loads((gpt2_folder / "vocab.json").read_text())
    published = load_file(gpt2_folder / "model.safetensors")["wte.weight"][ids["Ġwhat"]]
    table = model.generator.decoder.output.weight
    assert table.requires_grad
    own = table[task.target_dictionary.index("Ġwhat")]
    assert torch.allclose(own, published, atol=1e-3) == (mode == "tuned")


def test_frozen_embeddings_stay_while_the_rest_learns(gpt2_data, tmp_path):
    train(gpt2_data, tmp_path, "--embeddings", "frozen", "--max-tokens", 3000, epochs=(1, 0, 1))
    first, last = load(tmp_path / "checkpoint1.pt"), load(tmp_path / "checkpoint3.pt")
    for network in ("generator", "discriminator"):
        assert same_weights(first, last, f"{network}.encoder.embed_tokens")
        assert not same_weights(first, last, f"{network}.encoder.convolutions")


def test_only_training_sentences_are_truncated(data):
    task, _ = set_up(data, "--truncate-training", "4")
    for split in ("train", "valid"):
        task.load_dataset(split)
    cut = task.dataset("train").collater([task.dataset("train")[index] for index in range(234)])
    for side in (cut["net_input"]["src_tokens"], cut["target"]):
        assert side.shape == (234, 5)
        assert side[:, -1].eq(task.target_dictionary.eos()).all()
    assert task.dataset("valid").src_sizes.max() > 5


@pytest.mark.slow
def test_the_example_trains_a_stock_transformer_as_the_generator(data, tmp_path):
    small = ["--generator-pretrain-epochs", "1", "--log-format", "json"]
    result = run("bash", ROOT / "examples" / "transformer_generator.sh", data, tmp_path, *small)
    assert logged(result.stdout, "train")[2]["phase"] == "adversarial-generator"
    model = [data / "bin", *PLUGIN, "--path", tmp_path / "checkpoint_last.pt"]
    assert len(decoded(run("fairseq-generate", *model, "--max-len-b", "10").stdout)) == 13


def test_a_stock_transformer_trains_against_a_sampled_softmax_and_validates_against_all(data):
    flags = ["--arch", "transformer_tiny", "--dropout", "0", "--sampled-softmax", "20"]
    task, model = set_up(data, *flags)
    task.load_dataset("valid")
    batch = task.dataset("valid").collater([task.dataset("valid")[index] for index in range(2)])
    exact, again = (model.eval().token_nll(batch["net_input"], batch["target"]) for _ in range(2))
    drawn = [model.train().token_nll(batch["net_input"], batch["target"]) for _ in range(40)]
    assert exact.equal(again)
    assert not drawn[0].equal(drawn[1])
    assert torch.stack(drawn).mean(dim=0).allclose(exact, atol=0.15)


def test_a_preset_keeps_its_sampled_softmax_beside_the_tasks_flag(data):
    _, model = set_up(data, "--arch", "conv_adv_generator_small")
    assert model.generator.config.sampled_softmax == 1000


def test_a_generator_trained_under_the_stock_task_is_a_valid_start(data, tmp_path):
    flags = ["--arch", "conv_adv_generator_tiny", "--optimizer", "adam", "--max-tokens", "300"]
    run("fairseq-train", data / "bin", *PLUGIN[:2], *flags, "--max-update", 2, cwd=tmp_path)
    path = tmp_path / "checkpoints" / "checkpoint_last.pt"
    _, model = set_up(data, "--generator-checkpoint", path)
    assert same_weights(load(path), {"model": model.generator.state_dict()})
    with pytest.raises(SystemExit, match="does not fit this --arch"):
        set_up(data, "--generator-checkpoint", path, "--conv-dim", "8")


@pytest.mark.slow
def test_two_ranks_resume_and_leave_the_idle_network_alone(data, tmp_path):
    def train_on_two_ranks(until):
        flags = train_arguments(data, tmp_path, "--max-epoch", until, epochs=(1, 1, 1))
        return on_two_ranks(["fairseq-train", *flags], tmp_path / f"meet{until}")

    assert "training on 2 devices" in train_on_two_ranks(until=2)
    assert [log["epoch"] for log in logged(train_on_two_ranks(until=4), "train")] == [3, 4]
    at = {epoch: load(tmp_path / f"checkpoint{epoch}.pt") for epoch in range(1, 5)}
    assert same_weights(at[1], at[2], "generator.")
    assert same_weights(at[2], at[3], "discriminator.")
    assert not same_weights(at[2], at[3], "generator.")


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("precision", [[], ["--amp"], ["--fp16", "--fp16-init-scale", "1"]])
def test_on_a_gpu_only_the_learning_network_moves(data, tmp_path, precision):
    train(data, tmp_path, *precision, epochs=(1, 1, 1), env=ENV | {"CUDA_VISIBLE_DEVICES": "0"})
    at = {epoch: load(tmp_path / f"checkpoint{epoch}.pt") for epoch in range(1, 5)}
    assert same_weights(at[2], at[3], "discriminator.")
    assert same_weights(at[3], at[4], "generator.")
    assert not same_weights(at[2], at[3], "generator.")


@pytest.mark.slow
def test_the_paper_recipe_runs_in_slices_and_ends_with_scores(data, tmp_path):
    shutil.copytree(data, tmp_path / "data")
    recipe = ["bash", ROOT / "scripts" / "train_quora.sh", "paper", "unused.tsv", tmp_path]
    recipe += ["--arch", "conv_adv_generator_tiny", "--generator-pretrain-epochs", "1"]
    recipe += ["--discriminator-pretrain-epochs", "1", "--adversarial-rounds", "1"]
    assert "holds another split than quora1" in run(*recipe, status=1).stderr
    first = run(*recipe, env=ENV | {"SPLIT": "all", "MINUTES": "0.00001"}).stdout
    assert "Stopped in epoch 2 of 4" in first
    second = run(*recipe, env=ENV | {"SPLIT": "all", "MINUTES": "60"}).stdout
    assert "pretrain-generator" not in second
    assert "copy the input" in second


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--adversarial-rounds", "-1"], "--adversarial-rounds must be 0 or more"),
        (["--discriminator-lr", "0"], "--discriminator-lr must be above 0"),
        (["--fp16", "--cpu"], "--fp16 needs a GPU"),
        (["--amp", "--cpu"], "--amp needs a GPU"),
        (["--bf16"], "on a GPU, use --fp16 or --amp"),
        (["--patience", "3"], "would stop the run while the generator is idle"),
        (["--penalty-k", "0"], "--penalty-k must be above 0"),
        (["--criterion", "cross_entropy"], "needs --criterion penalized_nll"),
        (["--discriminator-arch", "lstm"], "--discriminator-arch must be one of"),
        (["--arch", "conv_token_discriminator_tiny"], "is no generator"),
        (["--arch", "lstm", "--sampled-softmax", "9"], "--sampled-softmax is for"),
        (["--embeddings", "frozen"], "has no pretrained vectors"),
        (["--generator-checkpoint", "missing.pt"], "missing.pt: No such file"),
        (["--generator-checkpoint", ROOT / "LICENSE"], "not a whole fairseq checkpoint"),
    ],
)
def test_impossible_flags_are_refused_before_training(data, flags, message):
    with pytest.raises(SystemExit, match=message):
        set_up(data, *flags)


def test_fairseq_train_shows_an_error_without_a_traceback(tmp_path):
    result = train(tmp_path, tmp_path / "checkpoints", status=1, fresh=True)
    assert "holds no fairseq dictionary" in result.stderr.splitlines()[-1]
    assert "Traceback" not in result.stderr
