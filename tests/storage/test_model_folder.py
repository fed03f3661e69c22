import json
import pickle
import shutil

import pytest
import torch
from helpers import PLUGIN, decoded, run, train, write

from fairseq_paraphrase import InputError, Paraphraser
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.literals import parse_literal
from fairseq_paraphrase.tokenizers.dictionary_pieces import DictionaryPieces
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer

QUESTION = "Where can I sell my old scooter?"
WIDTHS = ["--encoder-embed-dim", 16, "--decoder-embed-dim", 16]
WIDTHS += ["--discriminator-arch", "conv_token_discriminator_tiny"]


@pytest.fixture
def copy(pairs_run, tmp_path):
    return shutil.copytree(pairs_run.folder, tmp_path / "moved")


def edit(folder, change):
    config = json.loads((folder / "config.json").read_text())
    change(config)
    write(folder / "config.json", json.dumps(config))


def test_a_moved_folder_gives_the_same_without_pickle(pairs_run, copy, monkeypatch):
    expected = Paraphraser.load(pairs_run.folder, check=False).paraphrase(QUESTION, n=2)
    monkeypatch.delattr(torch, "load")
    assert Paraphraser.load(copy, check=False).paraphrase(QUESTION, n=2) == expected
    names = {path.name for path in copy.iterdir()}
    assert names == {"README.md", "config.json", "dict.txt", "model.safetensors", "tokenizer"}


def test_a_hub_out_of_reach_is_named_in_one_line(pairs_file, tmp_path, monkeypatch, fails):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    assert "some/model: not a folder, and" in fails("generate", "--model", "some/model", "Why?")
    flags = ["--tokens", "gpt2", "--pretrained", "some/gpt2", "--out", tmp_path / "data"]
    assert "some/gpt2: not a folder" in fails("prepare", pairs_file, *flags)


def test_a_hub_name_loads_from_the_hubs_cache(copy, tmp_path, monkeypatch):
    repository, commit = tmp_path / "hub" / "models--someone--paraphraser", "a" * 40
    shutil.copytree(copy, repository / "snapshots" / commit)
    (repository / "refs").mkdir()
    write(repository / "refs" / "main", commit)
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_OFFLINE", True)
    stored = pickle.dumps(Paraphraser.load("someone/paraphraser", check=False))
    write(repository / "refs" / "main", "b" * 40)  # another machine, after a later upload
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_CACHE", str(tmp_path / "other"))
    (tmp_path / "hub").rename(tmp_path / "other")
    found = pickle.loads(stored).paraphrase(QUESTION)
    assert found == Paraphraser.load(copy, check=False).paraphrase(QUESTION)
    with pytest.raises(InputError, match="not a folder, and the hub did not give"):
        Paraphraser.load("someone/else", check=False)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda c: c.update(format_version=99), "upgrade fairseq-paraphrase"),
        (lambda c: c.pop("networks"), "not a paraphraser's config"),
        (lambda c: c["networks"]["generator"].update(arch="roberta"), "'roberta' is none of"),
        (lambda c: c["networks"]["generator"].update(conv_dim=8), "the weights do not fit"),
        (lambda c: c["networks"]["generator"].update(conv_dim="8"), "describe no model"),
        (
            lambda c: c["networks"].update(generator={"arch": "fconv", "encoder_layers": "exit()"}),
            "is not a list of layers",
        ),
    ],
)
def test_a_wrong_config_is_refused(copy, change, message):
    edit(copy, change)
    with pytest.raises(InputError, match=message):
        Paraphraser.load(copy, check=False)


@pytest.mark.parametrize("name", ["model.safetensors", "dict.txt", "config.json"])
def test_a_cut_file_is_named(copy, name):
    (copy / name).write_bytes((copy / name).read_bytes()[:100])
    with pytest.raises(InputError, match=name):
        Paraphraser.load(copy, check=False)


def test_export_refuses_a_cut_checkpoint_other_data_and_a_taken_folder(
    pairs_run, data, copy, tmp_path, fails
):
    checkpoint = pairs_run.folder.with_suffix(".training") / "checkpoint_last.pt"
    out, cut = ["--out", tmp_path / "out"], tmp_path / "cut.pt"
    cut.write_bytes(checkpoint.read_bytes()[:50_000])
    assert "not a whole fairseq checkpoint" in fails("export", cut, *out)
    assert "another dictionary" in fails("export", checkpoint, *out, "--data", data)
    assert "already holds a model" in fails("export", checkpoint, "--out", copy)
    assert "is for round trips" in fails("export", checkpoint, *out, "--pivots", 2)
    write(tmp_path / "README.md", "mine")
    assert "did not write" in fails("export", checkpoint, "--out", tmp_path, "--overwrite")
    assert not (tmp_path / "out").exists()


@pytest.mark.parametrize(
    "flags",
    [
        ["--arch", "fconv", "--encoder-layers", "[(16, 3)] * 2", "--decoder-layers", "[(16, 3)]"],
        ["--arch", "lstm", "--encoder-bidirectional"],
        [
            "--arch",
            "transformer",
            "--encoder-layers",
            1,
            "--decoder-layers",
            1,
            "--activation-fn",
            "gelu",
        ],
    ],
)
def test_a_stock_generator_exports_and_scores_as_in_fairseq(data, tmp_path, command, flags):
    train(data, tmp_path, *flags, *WIDTHS, "--max-update", 3, "--disable-validation")
    command("export", tmp_path / "checkpoint_last.pt", "--out", tmp_path / "model")
    model = [data / "bin", *PLUGIN, "--path", tmp_path / "checkpoint_last.pt"]
    output = run("fairseq-generate", *model, "--score-reference").stdout
    bits = float(next(line for line in output.split("\n") if line[:4] == "D-0\t").split("\t")[1])
    engine, source = load_engine(tmp_path / "model", None), read_lines(data / "text/test.src")[0]
    (ours,) = engine.log_probabilities([(source, decoded(output)[0])])
    assert ours.per_token / 0.693147 == pytest.approx(bits, abs=1e-3)


def test_data_that_the_user_tokenised_exports_with_its_dictionary(pairs_run, tmp_path, command):
    text = pairs_run.folder.with_suffix(".training") / "data" / "text"
    for side in ("src", "tgt"):
        write(tmp_path / f"a.{side}", (text / f"train.{side}").read_text().replace("?", " ?"))
    files = ["--trainpref", tmp_path / "a", "--validpref", tmp_path / "a", "-s", "src", "-t", "tgt"]
    run("fairseq-preprocess", *files, "--joined-dictionary", "--destdir", tmp_path / "bin")
    train(tmp_path, tmp_path, "--disable-validation", epochs=(12, 0, 0))
    command("export", tmp_path / "checkpoint_last.pt", "--out", tmp_path / "model")
    (result,) = Paraphraser.load(tmp_path / "model", check=False).paraphrase(
        "Where can I sell my old zorvex?"
    )
    assert ("zorvex" in result.text, result.unchanged) == (True, False)


@pytest.mark.parametrize(
    ("symbols", "pieces", "text"),
    [
        ("undo it ! un", "undo it ! <unk>", "undo it !"),
        ("un@@ do it ! z@@ z", "un@@ do it ! z@@ z", "undo it ! zz"),
        ("\u2581un do \u2581it ! \u2581 z", "\u2581un do \u2581it ! \u2581 z z", "undo it! zz"),
        ("Ġun do Ġit ! Ġz z", "Ġun do Ġit ! Ġz z", "undo it! zz"),
    ],
)
def test_a_dictionary_alone_tokenises_each_kind_of_piece(symbols, pieces, text):
    tokenizer = Tokenizer(DictionaryPieces(symbols.split()), lowercase=False)
    assert (tokenizer.encode("undo it! zz"), tokenizer.decode(pieces)) == (pieces, text)


def test_layer_lists_are_read_as_data():
    assert parse_literal("[(8, 3)] * 2 + [(4, 1)]") == [(8, 3), (8, 3), (4, 1)]
    for text in ("9 ** 9 ** 9", "[1] * 99999999999", "open('x')", "["):
        with pytest.raises(InputError):
            parse_literal(text)


def test_half_precision_halves_the_weights_and_keeps_the_scores(model, tmp_path, command):
    checkpoint, found = model.with_suffix(".training") / "checkpoint_last.pt", []
    for out, flags in ((tmp_path / "full", []), (tmp_path / "half", ["--half"])):
        command("export", checkpoint, "--out", out, *flags)
        (score,) = Paraphraser.load(out, check=False).score([(QUESTION, "Who wants my piano?")])
        found.append(((out / "model.safetensors").stat().st_size, score.forward))
    assert found[1][0] < 0.55 * found[0][0]
    assert found[1][1] == pytest.approx(found[0][1], rel=0.02)


def test_averaging_takes_the_mean_of_the_same_models_checkpoints(
    pairs_run, text_run, tmp_path, command, fails
):
    first, foreign = (
        it.folder.with_suffix(".training") / "checkpoint_last.pt" for it in (pairs_run, text_run)
    )
    state, name = torch.load(first), "generator.encoder.embed_tokens.weight"
    expected = state["model"][name] + 1
    state["model"][name].add_(3)  # the tied output layer moves with it
    torch.save(state, tmp_path / "other.pt")
    out = ["--out", tmp_path / "model"]
    assert f"{foreign}: has another architecture" in fails(
        "export", first, "--average", foreign, *out
    )
    command("export", first, "--average", first, tmp_path / "other.pt", *out)
    torch.testing.assert_close(load_engine(tmp_path / "model", None).model.weights[name], expected)
