"""A BART or T5 from Hugging Face as the generator, whole or through an adapter."""

import json
import math
import shutil
from argparse import Namespace
from functools import partial

import pytest
import torch
import transformers
from helpers import PLUGIN, build_run, load, logged, run, train, train_arguments
from hypothesis import given, settings
from hypothesis import strategies as st
from tiny_bases import save_bart, save_t5

from fairseq_paraphrase import InputError, Paraphraser, hub
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.tokenizers.vocabulary import BOS, EOS, PAD

BASES = {
    "bart": save_bart,
    "t5": save_t5,
    "flan": partial(save_t5, feed_forward_proj="gated-gelu", tie_word_embeddings=False),
}
needs_int8 = pytest.mark.skipif(not int8.is_available(torch.device("cpu")), reason="needs x86")


def prepared_for(name, folder, pairs_file):
    base, tokens = BASES[name](folder / "base"), "bart" if name == "bart" else "t5"
    flags = ["--out", folder / "data", "--tokens", tokens, "--pretrained", base]
    main(["prepare", str(pairs_file), *map(str, flags)])
    flags = ["--arch", "pretrained_generator", "--pretrained-model", base, "--adapter-rank", 4]
    flags += ["--discriminator-arch", "conv_token_discriminator_tiny", "--max-tokens", 2000]
    return Namespace(name=name, base=base, data=folder / "data", flags=flags, folder=folder)


@pytest.fixture(scope="module", params=BASES)
def start(request, tmp_path_factory, pairs_file):
    return prepared_for(request.param, tmp_path_factory.mktemp(request.param), pairs_file)


@pytest.fixture(scope="module")
def trained(tmp_path_factory, pairs_file):
    """An adapter for BART that has been through every phase, and its model folder."""
    own = prepared_for("bart", tmp_path_factory.mktemp("adapter"), pairs_file)
    own.log = train(own.data, own.folder, *own.flags, "--validate-interval", 9).stdout
    own.checkpoint, own.model = own.folder / "checkpoint_last.pt", own.folder / "model"
    main(["export", str(own.checkpoint), "--out", str(own.model)])
    return own


def built(start, *flags):
    task, pair, _ = build_run(train_arguments(start.data, "unused", *start.flags, *flags))
    task.load_dataset("valid")
    return pair, task.dataset("valid").collater(list(task.dataset("valid")))


@torch.no_grad()
def test_the_logits_are_those_of_transformers(start):
    pair, batch = built(start)
    inputs, ids = batch["net_input"], pair.generator.network.token_ids.long()
    reference = transformers.AutoModelForSeq2SeqLM.from_pretrained(start.base).eval()
    before, marks = ([BOS], [EOS, BOS]) if start.name == "bart" else ([], [PAD])
    sides = (inputs[name].tolist() for name in ("src_tokens", "prev_output_tokens"))
    for row, source, prefix in zip(pair.eval()(**inputs)[0], *sides, strict=True):
        source, prefix = ([it for it in side if it != PAD] for side in (source, prefix))
        logits = reference(ids[before + source][None], None, ids[marks + prefix[1:]][None]).logits
        expected = logits[0, -len(prefix) :, ids]
        torch.testing.assert_close(row[: len(prefix)], expected, atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_decoding_step_by_step_with_changing_rows_gives_the_same_features(start):
    pair, batch = built(start)
    network, source = pair.eval().generator.network, batch["net_input"]["src_tokens"][:3]
    prefix = batch["net_input"]["prev_output_tokens"][:3, :4]
    (whole,) = network.features(source, [prefix])
    decoding, rows = network.start(source), torch.tensor([2, 2, 0, 0])
    decoding.step(prefix[:, :1])
    decoding.select(rows, torch.tensor([2, 0]))
    for step in (1, 2, 3):
        found = decoding.step(prefix[rows, step].view(2, 2))
        torch.testing.assert_close(found, whole[rows, step], atol=1e-4, rtol=1e-4)


@torch.no_grad()
def test_idle_rows_change_nothing_for_the_others(start):
    pair, batch = built(start)
    network, source = pair.eval().generator.network, batch["net_input"]["src_tokens"][:2]
    found = []
    for idle in (PAD, 9):
        decoding = network.start(source)
        decoding.step(torch.full((2, 1), EOS))
        decoding.select(torch.tensor([0, 0, 1, 1]), None)
        decoding.step(torch.tensor([[7, idle], [idle, 8]]))
        decoding.select(torch.tensor([0, 0, 3, 3]), None)
        found.append(decoding.step(torch.tensor([[5, 6], [idle, 6]]))[[0, 1, 3]])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)


def test_an_adapter_learns_and_its_checkpoint_holds_nothing_of_its_base(trained):
    first, second, *_ = (float(it["loss"]) for it in logged(trained.log, "train"))
    assert second < first
    names = [it for it in load(trained.checkpoint)["model"] if it.startswith("generator.network.")]
    assert any(name.endswith(".up") for name in names)
    assert all("norm" in name for name in names if name.endswith(".weight"))


def test_the_folder_gives_the_stock_beam_searchs_outputs_the_same_probability(trained):
    sources = read_lines(trained.data / "text" / "test.src")[:4]
    flags = [trained.data / "bin", *PLUGIN, "--path", trained.checkpoint, "--max-len-b", 12]
    printed = run("fairseq-interactive", *flags, "--beam", 3, input="\n".join(sources)).stdout
    found = [line.split("\t")[1:] for line in printed.split("\n") if line.startswith("H-")]
    engine = load_engine(trained.model, "cpu")
    outputs = [tuple(map(engine.dictionary.index, pieces.split())) for _, pieces in found]
    ours = engine.score_tokens(list(zip(map(engine.encode, sources), outputs, strict=True)))
    stock = [float(bits) * math.log(2) for bits, _ in found]
    assert [it.per_token for it in ours] == pytest.approx(stock, abs=1e-3)


@torch.no_grad()
def test_a_pretrained_discriminator_reads_up_to_the_token_that_it_scores(start):
    pair, batch = built(start, "--discriminator-arch", "pretrained_token_discriminator")
    torch.nn.init.normal_(pair.eval().discriminator.head.weight)
    source, target = batch["net_input"]["src_tokens"], batch["target"]
    changed = target.index_fill(1, torch.tensor([2]), BOS)
    before, after = pair.discriminator(source, [target, changed])
    assert before.shape == target.shape
    assert before[:, :2].equal(after[:, :2])
    assert before[:, 2].ne(after[:, 2]).all()


def test_a_pretrained_discriminator_learns_and_stays_out_of_the_folder(trained, tmp_path):
    flags = ["--discriminator-arch", "pretrained_token_discriminator", "--copy-penalty", 1]
    log = train(trained.data, tmp_path, *trained.flags, *flags, "--discriminator-lr", 3e-3).stdout
    accuracies = [float(it["disc_accuracy"]) for it in logged(log, "valid") if "disc_loss" in it]
    assert max(accuracies) > 0.6
    checkpoint = tmp_path / "checkpoint_last.pt"
    assert (
        Paraphraser.load(checkpoint, check=False).score([("how", "the")])[0].discriminator is None
    )
    flags = [trained.data / "bin", *PLUGIN, "--path", checkpoint, "--max-len-b", 12]
    assert "H-0" in run("fairseq-interactive", *flags, input="how").stdout


def test_a_base_with_other_weights_is_refused(trained, tmp_path):
    folder, other = shutil.copytree(trained.model, tmp_path / "model"), tmp_path / "other"
    config = json.loads((folder / "config.json").read_text())
    config["networks"]["generator"]["base"]["name"] = str(other)
    (folder / "config.json").write_text(json.dumps(config))
    shutil.copytree(trained.base, other)
    assert Paraphraser.load(folder, check=False).score([("how", "the")])[0].forward < 0
    save_bart(other, seed=2)
    with pytest.raises(InputError, match="has other weights than the adapter was trained on"):
        Paraphraser.load(folder)
    pair, _ = built(trained, "--pretrained-model", other)
    with pytest.raises(SystemExit, match="has other weights than the adapter was trained on"):
        pair.upgrade_state_dict(load(trained.checkpoint)["model"])


def test_a_model_that_was_trained_whole_needs_its_base_no_more(tmp_path, pairs_file, command):
    own = prepared_for("flan", tmp_path, pairs_file)
    flags = [*own.flags, "--adapter-rank", 0, "--disable-validation"]
    train(own.data, tmp_path, *flags, epochs=(1, 0, 0))
    pair, batch = built(own, "--adapter-rank", 0)
    pair.load_state_dict(load(tmp_path / "checkpoint_last.pt")["model"])
    shutil.rmtree(own.base)
    command("export", tmp_path / "checkpoint_last.pt", "--out", tmp_path / "model")
    pairs = zip(
        *(read_lines(own.data / "text" / f"valid.{it}") for it in ("src", "tgt")), strict=True
    )
    scores = Paraphraser.load(tmp_path / "model", check=False).score(pairs)
    expected = -pair.eval().token_nll(batch["net_input"], batch["target"]).sum().item()
    assert sum(it.forward for it in scores) == pytest.approx(expected, rel=1e-4)


@needs_int8
def test_int8_training_follows_the_exact_gradient(trained):
    gradients = []
    for products in ("float32", "int8"):
        pair, batch = built(trained, "--cpu-products", products, "--dropout", 0)
        pair.token_nll(batch["net_input"], batch["target"]).sum().backward()
        gradients.append(torch.cat([it.grad.flatten() for it in pair.generator.parameters()]))
    assert not gradients[0].equal(gradients[1])
    assert torch.cosine_similarity(*gradients, dim=0) > 0.98


@needs_int8
@settings(max_examples=20)
@given(st.integers(0, 2**31), st.floats(1e-3, 1e3))
def test_an_int8_row_is_near_the_exact_one_and_ignores_its_batch(seed, others):
    random = torch.Generator().manual_seed(seed)
    weight, bias, row = (torch.randn(it, generator=random) for it in ((32, 64), (32,), (1, 64)))
    layer, exact = int8.Int8Linear(weight, bias), row @ weight.T + bias
    assert (layer(row) - exact).norm() < 0.05 * exact.norm()
    assert layer(torch.cat([row, others * weight[:5]]))[0].equal(layer(row)[0])


def test_what_does_not_fit_is_refused(trained, data, tmp_path):
    with pytest.raises(SystemExit, match="prepare the data with --tokens bart"):
        build_run(train_arguments(data, "unused", *trained.flags))
    with pytest.raises(SystemExit, match="int8 needs"):
        build_run(train_arguments(data, "unused", "--cpu-products", "int8"))
    (shutil.copytree(trained.base, tmp_path / "base") / "config.json").write_text(
        '{"model_type": 1}'
    )
    with pytest.raises(SystemExit, match="not 'bart' or 't5'"):
        built(trained, "--pretrained-model", tmp_path / "base")


@pytest.mark.parametrize("name", ["models/brat", "./brat", "/models/brat", "~/brat", "a/b/c"])
def test_a_mistyped_folder_is_not_sent_to_the_hub(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr("huggingface_hub.hf_hub_download", lambda *_, **__: pytest.fail("sent"))
    (tmp_path / "models").mkdir()
    with pytest.raises(InputError, match="no such folder"):
        hub.model_file(name, "config.json")
