"""The residual VQ-VAE, in the process and through the real commands."""

import math
import sys
from argparse import Namespace

import pytest
import torch
from helpers import (
    PACKAGE,
    ROOT,
    build_run,
    decoded,
    load,
    logged,
    on_two_ranks,
    resume_from,
    run,
    same_weights,
    write,
)

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines

PLUGIN = ["--user-dir", PACKAGE, "--task", "vq_autoencoding"]
NOISE = ["--word-drop", "0.1", "--word-shuffle", "2"]


def arguments(folder, *flags):
    return [
        folder,
        *PLUGIN,
        *["--arch", "residual_vqvae_transformer_tiny", "--criterion", "residual_vq_loss"],
        *["--optimizer", "adam", "--lr", "0.01", "--lr-scheduler", "inverse_sqrt"],
        *["--warmup-updates", "20", "--max-tokens", "600", "--num-workers", "0"],
        *["--log-format", "json", *flags],
    ]


@pytest.fixture(scope="module")
def text(sentences_file, tmp_path_factory):
    folder = tmp_path_factory.mktemp("text")
    main(["prepare", str(sentences_file), "--out", str(folder)])
    return folder


@pytest.fixture(scope="module")
def trained(text, tmp_path_factory):
    folder = tmp_path_factory.mktemp("vq")
    flags = arguments(text / "bin", *NOISE, "--max-epoch", 12)
    output = run("fairseq-train", *flags, "--save-dir", folder).stdout
    return Namespace(folder=folder, flags=flags, valid=logged(output, "valid"))


def first_batch(task, split="train"):
    task.load_dataset(split)
    return task.dataset(split).collater([task.dataset(split)[index] for index in range(5)])


def test_it_learns_from_plain_text_and_logs_its_codebook(trained):
    first, last = trained.valid[0], trained.valid[-1]
    assert float(last["nll_loss"]) < 0.6 * float(first["nll_loss"])
    assert float(last["alpha"]) != float(first["alpha"])
    assert 10 < float(last["code_perplexity"]) <= 256
    assert 0.2 < float(last["live_codes"]) <= 1


def test_a_resumed_run_without_validation_ends_the_same(trained, tmp_path):
    folder = resume_from(trained.folder / "checkpoint10.pt", tmp_path / "resumed")
    run("fairseq-train", *trained.flags, "--save-dir", folder, "--disable-validation")
    assert same_weights(load(folder / "checkpoint12.pt"), load(trained.folder / "checkpoint12.pt"))


def test_every_search_gives_every_sentence(text, trained):
    model = [text / "bin", *PLUGIN, "--path", trained.folder / "checkpoint_last.pt"]
    beam, sampled = (
        decoded(run("fairseq-generate", *model, "--max-len-b", "30", *flags).stdout)
        for flags in (["--beam", "3"], ["--beam", "1", "--sampling", "--temperature", "1.5"])
    )
    assert sorted(beam) == sorted(sampled) == list(range(26))
    assert beam != sampled
    assert all(" " in sentence and "\u2581" not in sentence for sentence in beam.values())


def test_pairs_prepared_with_the_same_tokeniser_get_p_of_y_given_x(text, trained, tmp_path):
    sentences = read_lines(text / "text" / "train.src")[:60]
    rows = "".join(f"{a}\t{b}\n" for a, b in zip(sentences, reversed(sentences), strict=True))
    pairs = write(tmp_path / "pairs.tsv", rows)
    main(["prepare", str(pairs), "--out", str(tmp_path), "--tokenizer", str(text)])
    model = [tmp_path / "bin", *PLUGIN, "--path", trained.folder / "checkpoint_last.pt"]
    output = run("fairseq-generate", *model, "--score-reference").stdout
    assert decoded(output) == dict(enumerate(read_lines(tmp_path / "text" / "test.tgt")))

    task, network, _ = build_run(arguments(tmp_path / "bin"))
    network.load_state_dict(load(model[-1])["model"])
    task.load_dataset("test")
    batch = task.dataset("test").collater([task.dataset("test")[0]])
    nll = network.eval().token_nll(batch["net_input"], batch["target"])
    printed = next(line for line in output.splitlines() if line.startswith("D-0\t")).split("\t")[1]
    assert float(printed) == pytest.approx(-nll.mean().item() / math.log(2), abs=1e-3)


def test_the_paper_preset_has_the_papers_shape(text):
    _, model, _ = build_run(arguments(text / "bin", "--arch", "residual_vqvae_transformer"))
    assert (len(model.as_network().encoder), len(model.as_network().decoder)) == (6, 6)
    assert model.encoder.slots.shape == (16, 512)
    assert model.encoder.codebook.codes.shape == (65_536, 256)


@pytest.mark.parametrize(("kind", "alpha"), [("residual", 0.5), ("vq", 0), ("continuous", 1)])
def test_the_decoder_gets_the_latents_alone(text, kind, alpha):
    task, model, _ = build_run(arguments(text / "bin", "--bottleneck", kind))
    source = first_batch(task)["net_input"]["src_tokens"]
    network = model.eval().as_network()
    latents = network.encode(source).latents
    assert (latents.shape, network.alpha.item()) == ((5, 4, 48), alpha)
    alone = network.encode(source[-1][source[-1].ne(1)][None]).latents
    torch.testing.assert_close(latents[-1:], alone, atol=1e-5, rtol=0)
    if model.encoder.codebook is not None:
        distances = torch.cdist(latents.reshape(-1, 24), model.encoder.codebook.codes)
        assert (distances.min(dim=1).values.max() < 0.02) == (kind == "vq")


def test_the_small_preset_decodes_step_by_step_as_it_scores_whole_sentences(text):
    task, model, _ = build_run(
        arguments(text / "bin", "--arch", "residual_vqvae_transformer_small")
    )
    batch = first_batch(task, "valid")["net_input"]
    encoded, prefix, state = (
        model.eval().encoder(batch["src_tokens"]),
        batch["prev_output_tokens"],
        {},
    )
    assert (
        model.as_network().encode(batch["src_tokens"]).source.ne(1).sum()
        < batch["src_tokens"].ne(1).sum()
    )
    whole = model.decoder(prefix, encoded)[0]
    for step in range(int(prefix.ne(1).sum(dim=1).min())):
        last = model.decoder(prefix[:, : step + 1], encoded, incremental_state=state)[0]
        torch.testing.assert_close(last[:, 0], whole[:, step], atol=1e-3, rtol=0)
    assert task.noise.shuffle == model.config.word_shuffle > 0


def test_the_loss_adds_alpha_squared_and_the_commitment_per_token(text):
    weights = ["--alpha-weight", "3", "--commitment-weight", "0.5"]
    task, model, criterion = build_run(arguments(text / "bin", *weights))
    batch = first_batch(task)
    loss, tokens, log = criterion(model.eval(), batch)
    vectors, codes, *_ = model.as_network().encode(batch["net_input"]["src_tokens"]).quantization
    expected = 3 * 0.5**2 + 0.5 * (vectors - codes).square().mean().item()
    assert (loss.item() - log["nll_loss"]) / tokens == pytest.approx(expected, rel=1e-4)


def test_noise_changes_training_sources_only_and_anew_each_epoch(text):
    task, _, _ = build_run(arguments(text / "bin", *NOISE))
    first_batch(task), first_batch(task, "valid")
    train, valid = task.dataset("train"), task.dataset("valid")
    before = [train[index] for index in range(20)]
    train.set_epoch(2)
    assert all(item["target"].equal(train.src[item["id"]]) for item in before)
    assert sum(not item["source"].equal(train[item["id"]]["source"]) for item in before) > 10
    assert all(valid[index]["source"].equal(valid[index]["target"]) for index in range(20))


@pytest.mark.parametrize("language", [[], ["--source-lang", "src"]])
def test_data_from_stock_only_source_preprocessing_trains(text, tmp_path, language):
    prefix = text / "text" / ("train" if language else "train.src")
    files = ["--trainpref", prefix, "--validpref", prefix, "--destdir", tmp_path]
    run("fairseq-preprocess", "--only-source", *language, *files)
    task, model, criterion = build_run(arguments(tmp_path, *NOISE))
    batch = first_batch(task, "valid")
    assert set(task.to_text(batch["target"])) == set(read_lines(text / "text" / "train.src")[:5])
    assert criterion(model.eval(), first_batch(task))[0].isfinite()


def test_two_ranks_with_unequal_and_dummy_batches_keep_one_codebook(text, tmp_path):
    # 468 sentences in batches of 200, 200 and 68: one rank has a dummy batch in each epoch.
    batches = ["--max-tokens", 20000, "--batch-size", 200, "--required-batch-size-multiple", 1]
    flags = arguments(text / "bin", *NOISE, *batches, "--max-epoch", 2, "--no-save")
    program = [sys.executable, ROOT / "tests" / "train_and_dump_codebook.py", tmp_path]
    on_two_ranks([*program, *flags, "--save-dir", tmp_path], tmp_path / "meet")
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    assert same_weights(first, second)
    assert first["model"]["updates"] == 4
    assert first["vectors"] == second["vectors"] == 2 * 468 * 4 * 2


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--word-drop", "1"], "--word-drop must be at least 0 and below 1"),
        (["--latent-heads", "5"], "must be a multiple of"),
        (["--checklist", "on"], "--latent-positions 4 needs --checklist off"),
        (["--alpha-weight", "-1"], "--alpha-weight must be 0 or more"),
        (["--arch", "conv_adv_generator_tiny"], "needs --arch residual_vqvae_transformer"),
        (["--criterion", "cross_entropy"], "needs --criterion residual_vq_loss"),
    ],
)
def test_impossible_flags_are_refused(text, flags, message):
    with pytest.raises(SystemExit, match=message):
        build_run(arguments(text / "bin", *flags))


def test_the_adversarial_task_refuses_plain_text(text):
    adversarial = ["--task", "adversarial_paraphrase", "--criterion", "penalized_nll"]
    task, _, _ = build_run(
        arguments(text / "bin", *adversarial, "--arch", "conv_adv_generator_tiny")
    )
    with pytest.raises(SystemExit, match="every target equals its source"):
        task.load_dataset("train")
