"""The residual VQ-VAE around a tiny pretrained model."""

import json
import math
import os
import shutil
from argparse import Namespace
from contextlib import redirect_stdout
from io import StringIO
from unittest.mock import patch

import pytest
import torch
from helpers import ENV, PACKAGE, build_run, load, logged, run, train_arguments
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_bases import save_bart

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.networks.pretrained.word_noise import WordNoise
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.stored_model import read_folder
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Vocabulary
from fairseq_paraphrase.training import plan, recipe
from fairseq_paraphrase.training.start import Start
from fairseq_paraphrase.tuning import FOR_AUTOENCODER

NOUNS = ["cat", "cats", "dog", "bird", "fish", "horse", "sheep", "mouse"]
WORDS = ["the", "not", "two", *NOUNS, "The", "Oslo"]
DICTIONARY = Vocabulary([*(f"Ġ{it}" for it in WORDS), "fish"], [1] * (len(WORDS) + 1))
EMBEDDINGS = torch.randn(len(DICTIONARY), 8, generator=torch.Generator().manual_seed(1))


def noised(noise, text):
    pieces = [it[1:] if it[0] == "+" else f"Ġ{it}" for it in text.split()]
    tokens = torch.tensor([[PAD, *map(DICTIONARY.index, pieces), EOS]])
    found = noise(tokens, EMBEDDINGS)[0].tolist()
    return [DICTIONARY.symbols[it].lstrip("Ġ") for it in found if it not in (PAD, EOS)]


def test_when_generating_only_capitals_and_function_words_are_hidden():
    always, never = (WordNoise(DICTIONARY, "the", rate, 0.9).eval() for rate in (1.0, 0.0))
    assert noised(always, "The cat the Oslo the +fish") == ["cat", "Oslo", "the", "fish"]
    assert noised(never, "The cat the Oslo") == ["the", "cat", "the", "Oslo"]


@settings(max_examples=20)
@given(st.integers(0, 2**31))
def test_training_replaces_no_name_number_negation_or_part_and_never_by_another_form(seed):
    torch.manual_seed(seed)
    *kept, noun = noised(WordNoise(DICTIONARY, "", 0.0, 1.0), "Oslo not two cat +fish cat")
    assert kept == ["Oslo", "not", "two", "cat", "fish"]
    assert noun in {"the", *NOUNS} - {"cat", "cats"}


@pytest.fixture(scope="module")
def trained(tmp_path_factory, sentences_file):
    """By the plain command, with a tiny model in the place of BART."""
    folder = tmp_path_factory.mktemp("autoencoder")
    base = save_bart(folder / "base")
    with (
        patch.dict(os.environ, ENV),
        patch.object(plan, "BART", str(base)),
        patch.object(recipe, "MOST_NOISY_EPOCHS", 1),
        redirect_stdout(StringIO()) as output,
    ):
        flags = ["--out", folder / "model", "--minutes", 60, "--no-check", "--no-judges"]
        main(["train", *map(str, [sentences_file, *flags])])
    work = folder / "model.training"
    flags = [work / "data/bin", *recipe.autoencoder_flags(Start.find(str(base)), False, False)]
    return Namespace(
        model=folder / "model", base=base, work=work, flags=flags, output=output.getvalue()
    )


def test_english_text_trains_the_adapter_the_codes_and_alpha(trained):
    first, *_, last = logged((trained.work / "train.log").read_text("utf-8"), "train_inner")
    assert float(last["nll_loss"]) < float(first["nll_loss"])
    assert float(last["alpha"]) < float(first["alpha"])
    assert float(last["code_perplexity"]) > 10
    assert read_folder(trained.model).tuning == FOR_AUTOENCODER
    assert "\ntrained " in trained.output
    assert "\nstart " not in trained.output


def test_the_folder_and_the_stock_command_give_the_same_probabilities(trained):
    flags = [trained.work / "data/bin", "--user-dir", PACKAGE, "--task", "vq_autoencoding"]
    checkpoint = trained.work / "checkpoint_last.pt"
    printed = run("fairseq-generate", *flags, "--path", checkpoint, "--score-reference").stdout
    lines = [it[2:].split("\t") for it in printed.split("\n") if it.startswith("D-")]
    texts = read_lines(trained.work / "data/text/test.src")
    pairs = [(texts[int(number)],) * 2 for number, *_ in lines]
    engine, stock = load_engine(checkpoint, "cpu"), [float(it[1]) * math.log(2) for it in lines]
    assert [it.per_token for it in engine.log_probabilities(pairs)] == pytest.approx(
        stock, abs=1e-3
    )
    engine.approximate_scores()
    assert [it.per_token for it in engine.log_probabilities(pairs)] == pytest.approx(stock, abs=0.3)
    assert not engine.has_fixed_latent


@pytest.mark.parametrize("bottleneck", ["vq", "continuous"])
def test_the_variants_have_the_latents_that_they_name(trained, bottleneck):
    task, model, _ = build_run([*trained.flags, "--bottleneck", bottleneck, "--latent-positions=3"])
    task.load_dataset("valid")
    source = task.dataset("valid").collater(list(task.dataset("valid")))["net_input"]["src_tokens"]
    vectors, padding, found = model.eval().autoencoder.latents(source)
    assert vectors.shape == (len(source), 3, 16)
    assert not padding.any()
    if bottleneck == "vq":
        torch.testing.assert_close(vectors.reshape(-1, 8), model.codebook.codes[found.indices])
    else:
        assert found is model.codebook is None


def test_fine_tuning_it_on_pairs_leaves_the_bottleneck_behind(trained):
    flags = recipe.fine_tuning_flags(Start.find(str(trained.model)), gpu=False, int8=False)
    generator = build_run([trained.work / "data/bin", *flags])[1].generator
    name = "network.decoder.layers.0.own.key.up"
    learnt = load(trained.work / "checkpoint_last.pt")["model"][name]
    torch.testing.assert_close(generator.state_dict()[name], learnt, atol=1e-3, rtol=1e-2)
    assert "autoencoder" not in generator.stored


def test_what_it_cannot_do_is_refused(trained, data, tmp_path, fails):
    export = ["export", trained.model, "--format", "transformers", "--out", tmp_path / "out"]
    assert "has a bottleneck" in fails(*export)
    assert "takes no prompt" in fails("generate", "--model", trained.model, "--prompt", "{}", "Hi")
    with pytest.raises(SystemExit, match="needs --task vq_autoencoding"):
        build_run(train_arguments(data, "unused", "--arch", "pretrained_vqvae"))
    folder = shutil.copytree(trained.model, tmp_path / "model")
    config = json.loads((folder / "config.json").read_text())
    config["networks"]["generator"]["autoencoder"]["codebook_size"] = 10**12
    (folder / "config.json").write_text(json.dumps(config))
    with pytest.raises(InputError, match="do not fit the settings"):
        Paraphraser.load(folder)
