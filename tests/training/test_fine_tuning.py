"""train --from, the Python function and the export for transformers, with tiny random models."""

import json
import os
import shutil
from argparse import Namespace
from contextlib import redirect_stdout
from io import StringIO
from pathlib import Path
from unittest.mock import patch

import pytest
import torch
import transformers
from helpers import ENV, PLUGIN, ROOT, build_run, load, run, write
from tiny_bases import save_bart, save_t5

import fairseq_paraphrase
from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.evaluation.usable import Judges
from fairseq_paraphrase.formats.pairs import Pair, PairCorpus, read_table_pairs
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.models.pretrained_generator import DESCRIPTION
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.stored_model import StoredModel, read_folder, write_folder
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.pretrained import read_bart_pieces, read_t5_pieces
from fairseq_paraphrase.training import recipe, start
from fairseq_paraphrase.training.plan import Training
from fairseq_paraphrase.training.search_settings import tuning_for

STORED = ROOT / "tests" / "stored" / "2"
PAIRS = [("Where's the other herd?", "How far away are 12 cows, then?"), ("Hello there.", "Hi.")]
LENIENT = Judges(lambda pairs: [1.0] * len(pairs), lambda texts: [0.0] * len(texts), "lenient")


def folder_for(base, out, pairs_file, rank=4):
    """A model folder whose adapter is random, which saves training one."""
    family = json.loads((base / "config.json").read_text())["model_type"]
    flags = ["--out", data := out.with_name("data"), "--tokens", family, "--pretrained", base]
    main(["prepare", str(pairs_file), *map(str, flags)])
    flags = recipe.fine_tuning_flags(start.Start.find(str(base)), gpu=False, int8=False)
    pair = build_run([data / "bin", *flags, "--adapter-rank", rank])[1]
    weights = {
        f"generator.{name}": torch.randn_like(it) / 20 if name.endswith(".up") else it
        for name, it in pair.generator.state_dict().items()
        if name != DESCRIPTION
    } | {"generator.dictionary_checksum": pair.dictionary_checksum}
    shutil.copy(data / "bin" / "dict.src.txt", data / "bin" / "dict.txt")
    model = StoredModel(
        out, {"generator": pair.generator.stored}, weights, *Language.load(data / "bin"), 64
    )
    model.own_tuning = {"language": "en", "searches": [{"beam": 2}]}
    write_folder(model, "", out, overwrite=False)
    return out


@pytest.fixture(scope="module")
def tuned(tmp_path_factory, pairs_file):
    """A list of pairs, from Python, with a tiny adapter in the place of the default model."""
    folder = tmp_path_factory.mktemp("tuned")
    first = folder_for(save_bart(folder / "base"), folder / "first", pairs_file)
    pairs = read_table_pairs(pairs_file).pairs[:60]
    with (
        patch.dict(os.environ, ENV),
        patch.object(start, "DEFAULT", first),
        patch.object(Judges, "load", lambda: LENIENT),
        redirect_stdout(StringIO()) as output,
    ):
        model = fairseq_paraphrase.train(pairs, folder / "model", minutes=60, check=False)
    return Namespace(model=model, folder=folder, pairs=pairs, output=output.getvalue())


def test_english_pairs_go_on_from_the_default_models_adapter(tuned):
    first = Paraphraser.load(tuned.folder / "first", check=False)
    before, after = (sum(it.forward for it in m.score(tuned.pairs)) for m in (first, tuned.model))
    assert after > before
    old, new = (read_folder(tuned.folder / name) for name in ("first", "model"))
    assert (new.networks, new.weights.keys()) == (old.networks, old.weights.keys())
    assert old.own_tuning.items() < new.own_tuning.items()
    name = "generator.network.encoder.layers.0.own.key.down"
    assert 0 < (new.weights[name] - old.weights[name]).abs().max() < 0.05


def test_it_ends_with_the_outputs_of_generate_beside_those_of_its_start(tuned, command):
    report, card = tuned.folder / "model.report", (tuned.folder / "model/README.md").read_text()
    for name, model in (("trained", "model"), ("start", "first")):
        flags = ["--model", tuned.folder / model, "--no-check", "--input", report / "source.txt"]
        assert command("generate", *flags).out.splitlines() == read_lines(report / f"{name}.txt")
    for part in (
        "usable %",
        "\nstart ",
        "copy the input",
        "generate --no-check",
        "the default model",
    ):
        assert part in tuned.output
        assert part in card
    assert str(tuned.folder) not in card
    assert "the model is loaded" in tuned.output
    assert "deadline cut" not in tuned.output
    assert "Validation loss" in (report / "report.html").read_text(encoding="utf-8")
    log = (tuned.folder / "model.training" / "train.log").read_text(encoding="utf-8")
    for stage in ("Preparing the data", "] Training", "Testing 3 of the 3"):
        assert stage in tuned.output
        assert stage in log


@pytest.mark.parametrize(
    ("settings", "unit", "language", "chosen"),
    [
        ({}, "pairs", "en", "default"),
        ({}, "pairs", "de", "scratch"),
        ({}, "sentences", "en", "facebook/bart-base"),
        ({}, "sentences", "de", "scratch"),
        ({"lowercase": True}, "pairs", "en", "scratch"),
        ({"tokens": "gpt2"}, "pairs", "en", "scratch"),
        ({"split": "quora1"}, "pairs", "en", "scratch"),
        ({"fairseq": "--lr 1"}, "pairs", "en", "scratch"),
        ({"fairseq": "--lr 1", "start": "mine"}, "pairs", "de", "mine"),
    ],
)
def test_the_start_follows_the_data_and_the_flags(settings, unit, language, chosen):
    corpus = PairCorpus("", unit, [Pair("a", "b")])
    assert Training([], Path(), **settings).chosen_start(corpus, language) == chosen


def test_pairs_in_another_language_lift_the_default_models_limit_to_english():
    default = start.Start("default", "default", {}, tuning={"language": "en"})
    assert tuning_for(default, "en")["language"] == "en"
    assert "language" not in tuning_for(default, "de")


def test_a_fine_tuned_model_does_without_the_default_models_phrase_table():
    default = start.Start.find(start.READY)
    assert "table_after" in default.tuning
    assert "table_after" not in tuning_for(default, "en")


@pytest.mark.parametrize("name", ["conv", "copy", "vqvae"])
def test_a_small_model_is_taken_up_with_its_sizes_and_weights(name, pairs_file, tmp_path, command):
    command("prepare", pairs_file, "--out", tmp_path, "--tokenizer", STORED / name)
    flags = recipe.fine_tuning_flags(start.Start.find(str(STORED / name)), gpu=False, int8=False)
    built = build_run([tmp_path / "bin", *flags])[1].state_dict()
    stored = read_folder(STORED / name).weights
    names = [it for it in stored if it.startswith("generator.") and stored[it].dim()]
    assert names
    assert all(built[it].equal(stored[it]) for it in names)


@torch.no_grad()
def test_training_reads_the_prompt_that_the_folder_keeps(pairs_file, tmp_path, command):
    base, prompt = save_t5(tmp_path / "base"), "say, in other's words: {}"
    command("prepare", pairs_file, "--out", tmp_path, "--tokens", "t5", "--pretrained", base)
    flags = recipe.fine_tuning_flags(start.Start.find(str(base), prompt), gpu=False, int8=False)
    flags = [tmp_path / "bin", *flags, "--max-update", 1, "--disable-validation"]
    run("fairseq-train", *flags, *PLUGIN[:2], "--save-dir", tmp_path)
    command("export", tmp_path / "checkpoint_last.pt", "--out", tmp_path / "model")
    assert json.loads((tmp_path / "model" / "config.json").read_text())["prompt"] == prompt
    task, pair, _ = build_run(flags)
    pair.load_state_dict(load(tmp_path / "checkpoint_last.pt")["model"])
    task.load_dataset("valid")
    batch = task.dataset("valid").collater(list(task.dataset("valid")))
    expected = -pair.eval().token_nll(batch["net_input"], batch["target"]).sum().item()
    sides = (read_lines(tmp_path / "text" / f"valid.{it}") for it in ("src", "tgt"))
    scores = Paraphraser.load(tmp_path / "model", check=False).score(zip(*sides, strict=True))
    assert sum(it.forward for it in scores) == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("save", "read"), [(save_bart, read_bart_pieces), (save_t5, read_t5_pieces)]
)
def test_a_tokeniser_that_transformers_saved_anew_gives_the_same_pieces(save, read, tmp_path):
    base, text = save(tmp_path / "base"), " Where is the other \ufb01ne herd?"
    transformers.AutoTokenizer.from_pretrained(base).save_pretrained(tmp_path / "anew")
    for name in ("vocab.json", "merges.txt", "spiece.model"):
        (tmp_path / "anew" / name).unlink(missing_ok=True)
    first, second = read(str(base)), read(str(tmp_path / "anew"))
    assert (first.split(text), first.ids) == (second.split(text), second.ids)


@pytest.mark.slow
def test_the_clock_stops_training_and_the_model_is_still_written(tuned, tmp_path, capsys):
    with patch.dict(os.environ, ENV):
        model = fairseq_paraphrase.train(
            tuned.pairs * 50, tmp_path / "m", start=tuned.folder / "model", minutes=0.1, check=False
        )
    assert "The deadline cut training short" in capsys.readouterr().out
    assert model.score(PAIRS)[0].forward < 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["copy", "vqvae", "t5", "whole"])
def test_other_starts_give_a_model_that_has_learnt(name, pairs_file, tmp_path, command):
    first = STORED / name if name in ("copy", "vqvae") else save_t5(tmp_path / "base")
    if name == "whole":
        first = folder_for(first, tmp_path / "first", pairs_file, rank=0)
        shutil.rmtree(tmp_path / "base")
    flags = ["--from", first, "--out", tmp_path / "model", "--no-check", "--no-judges"]
    with patch.dict(os.environ, ENV):
        output = command("train", pairs_file, *flags).out
    losses = [
        float(it.split("loss ")[1].split()[0]) for it in output.splitlines() if "%  loss" in it
    ]
    assert sum(losses[-5:]) < sum(losses[:5])
    assert Paraphraser.load(tmp_path / "model", check=False).score(PAIRS)[0].forward < 0


@pytest.mark.parametrize("family", ["bart", "t5", "flan"])
@torch.no_grad()
def test_transformers_gives_an_export_the_same_probabilities(family, pairs_file, tmp_path, command):
    flan = (
        {"feed_forward_proj": "gated-gelu", "tie_word_embeddings": False}
        if family == "flan"
        else {}
    )
    base = save_bart(tmp_path / "base") if family == "bart" else save_t5(tmp_path / "base", **flan)
    ours, out = folder_for(base, tmp_path / "ours", pairs_file), tmp_path / "theirs"
    command("export", ours, "--format", "transformers", "--out", out)
    tokenizer = transformers.AutoTokenizer.from_pretrained(out)
    model = transformers.AutoModelForSeq2SeqLM.from_pretrained(out).eval()
    for pair, expected in zip(
        PAIRS, load_engine(ours, "cpu").log_probabilities(PAIRS), strict=True
    ):
        batch = tokenizer(pair[0], text_target=pair[1], return_tensors="pt")
        found = model(**batch).logits[0].log_softmax(dim=1).gather(1, batch["labels"].T)
        assert found[-expected.tokens :].sum() == pytest.approx(expected.total, abs=1e-3)
        assert len(found) == expected.tokens + (family == "bart")  # whose search is given <s>


def test_mistakes_are_named_before_any_work(tuned, pairs_file, sentences_file, tmp_path, fails):
    first, out = tuned.folder / "first", ["--out", tmp_path / "model"]
    write(tmp_path / "config.json", '{"model_type": "marian", "is_encoder_decoder": true}')
    for flags, message in (
        ([pairs_file, "--from", tmp_path], "is a 'marian' model"),
        ([pairs_file, "--from", tmp_path / "lost"], "no such model folder"),
        ([pairs_file, "--from", STORED / "copy.pt"], "export makes a folder"),
        ([pairs_file, "--from", STORED / "round-trip"], "is a round trip"),
        ([pairs_file, "--from", first, "--lowercase"], "--lowercase is for a new model"),
        ([pairs_file, "--prompt", "say: {}"], "--prompt is for the BART or T5"),
        ([pairs_file, "--from", STORED / "copy", "--prompt", "say: {}"], "takes no prompt"),
        ([sentences_file, "--from", first], "is plain text"),
    ):
        assert message in fails("train", *flags, *out)
    assert "to start from" in fails(
        "train", pairs_file, "--from", first, "--out", first, "--overwrite"
    )
    export = ["export", "--format", "transformers", "--overwrite"]
    assert "is for a pretrained_generator" in fails(*export, STORED / "copy", *out)
    for taken in (first, tuned.folder / "base"):
        assert "did not write" in fails(*export, first, "--out", taken)
    for data in (["ab"], [("a", "b", "c")], [("a", None)], [{"source": "a", "target": "b"}]):
        with pytest.raises(InputError, match=r"data\[0\] must be a source and a target"):
            fairseq_paraphrase.train(data, tmp_path / "model")
    assert [it.name for it in tmp_path.iterdir()] == ["config.json"]
    write(tmp_path / "model.report", "mine")
    assert "is in the way" in fails("train", pairs_file, *out)
