"""The pretrained start, with a tiny BART that transformers itself builds and saves."""

import json

import pytest
import torch
import transformers
from helpers import build_run, train_arguments, write
from tiny_bases import PIECES, save_bart

from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.cli import main
from fairseq_paraphrase.tokenizers.vocabulary import PAD


@pytest.fixture(scope="module")
def bart(tmp_path_factory):
    return save_bart(tmp_path_factory.mktemp("bart"))


@pytest.fixture(scope="module")
def prepared(bart, pairs_file, tmp_path_factory):
    out = tmp_path_factory.mktemp("bart_data")
    main(
        list(map(str, ["prepare", pairs_file, "--out", out, "--tokens=bart", "--pretrained", bart]))
    )
    return out


def start(data, bart, arch="bart_base"):
    flags = ["--arch", arch, "--pretrained-bart", bart]
    flags += ["--discriminator-arch", "conv_token_discriminator_tiny"]
    return build_run(train_arguments(data, data / "unused", *flags))


@torch.no_grad()
def test_pieces_and_logits_are_those_of_transformers(bart, prepared):
    task, pair, _ = start(prepared, bart)
    text = "how the other herd thereafter"
    theirs = transformers.AutoTokenizer.from_pretrained(bart).tokenize(f" {text}")
    assert task.subwords.encode(text).split() == theirs

    task.load_dataset("valid")
    batch = task.dataset("valid").collater(list(task.dataset("valid")))
    inputs, ids = batch["net_input"], torch.tensor(list(map(PIECES.index, task.tgt_dict.symbols)))
    found = pair.eval()(**inputs)[0]
    reference = transformers.BartForConditionalGeneration.from_pretrained(bart).eval()
    for row, *sides in zip(found, inputs["src_tokens"], inputs["prev_output_tokens"], strict=True):
        source, prefix = (ids[side[side.ne(PAD)]][None] for side in sides)
        expected = reference(input_ids=source, decoder_input_ids=prefix).logits[0][:, ids]
        torch.testing.assert_close(row[: len(expected)], expected, atol=1e-4, rtol=1e-4)


@pytest.mark.slow
def test_train_makes_a_model_folder_from_it(bart, pairs_file, tmp_path, command):
    flags = ["--tokens", "bart", "--pretrained", bart, "--fairseq=--max-update 3"]
    flags += ["--no-check", "--no-judges"]
    output = command("train", pairs_file, "--out", tmp_path / "model", *flags)
    assert "--pretrained-bart" in output.out
    assert "too few" not in output.err
    config = json.loads((tmp_path / "model" / "config.json").read_text())["networks"]["generator"]
    assert (config["arch"], config["encoder_embed_dim"]) == ("bart", 16)
    assert Paraphraser.load(tmp_path / "model", check=False).score([("how", "the")])[0].forward < 0


def test_what_does_not_fit_is_refused(bart, prepared, data, tmp_path, sentences_file, fails):
    with pytest.raises(SystemExit, match="prepare the data with --tokens bart"):
        start(data, bart)
    with pytest.raises(SystemExit, match="needs --arch bart_base"):
        start(prepared, bart, "conv_adv_generator_tiny")
    write(tmp_path / "config.json", '{"model_type": "t5"}')
    with pytest.raises(SystemExit, match=r"config.json: not the config of a BART .*t5"):
        start(prepared, tmp_path)
    flags = ["--out", tmp_path / "model", "--tokens", "bart", "--pretrained", bart]
    assert "is plain text" in fails("train", sentences_file, *flags)
