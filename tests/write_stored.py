"""Writes tests/stored/VERSION: tiny models and data in today's formats, with their outputs.

Run it once for each new format version. What it wrote for a released one must never change.
"""

import json
import os
import shutil
import sys
from pathlib import Path

import torch
from helpers import ROOT, run
from tiny_bases import save_bart
from toy_language import cipher, sentences

from fairseq_paraphrase.cli import main
from fairseq_paraphrase.formats.text import write_lines
from fairseq_paraphrase.models.pretrained_generator import description_in
from fairseq_paraphrase.paraphraser import load_engine
from fairseq_paraphrase.storage.card import model_card
from fairseq_paraphrase.storage.stored_model import read_folder, write_folder

TEXTS = sentences(3, seed=7, synonyms=True)
COMMON = "--user-dir ../../../fairseq_paraphrase --optimizer fused_adam --lr 0.02"
COMMON += " --max-tokens 800 --num-workers 0"
COMMON += " --disable-validation --no-epoch-checkpoints --save-interval 1000"
COMMON += " --encoder-layers 1 --decoder-layers 1 --no-save-optimizer-state"
PAIRS = "--task adversarial_paraphrase --criterion penalized_nll --embed-dim 16 --conv-dim 16"
PAIRS += " --generator-pretrain-epochs 30 --adversarial-rounds 0 --discriminator-pretrain-epochs"
SHAPE = "--embed-dim 16 --ffn-dim 16 --attention-heads 2 --max-update 100"
STOCK = "--arch transformer --share-all-embeddings --max-update 100" + "".join(
    f" --{part}-embed-dim 16 --{part}-ffn-embed-dim 16 --{part}-attention-heads 2"
    for part in ("encoder", "decoder")
)
ADAPTER = "--task adversarial_paraphrase --criterion penalized_nll --arch pretrained_generator"
ADAPTER += " --pretrained-model base --adapter-rank 2 --generator-pretrain-epochs 1"
ADAPTER += " --discriminator-pretrain-epochs 0 --adversarial-rounds 0 --save-interval 1"
ADAPTER += " --discriminator-arch conv_token_discriminator_tiny"
AUTOENCODER = "--task vq_autoencoding --criterion residual_vq_loss --arch pretrained_vqvae"
AUTOENCODER += " --pretrained-model ../2/base --adapter-rank 2 --codebook-size 16 --max-update 8"
RUNS = {
    "conv": f"{PAIRS} 1 --save-interval 31 --arch conv_adv_generator_tiny",
    "copy": f"{PAIRS} 0 --save-interval 30 --arch conv_copy_generator_tiny",
    "vqvae": "--task vq_autoencoding --criterion residual_vq_loss --codebook-size 16"
    f" --arch residual_vqvae_transformer_small --common-words 3 {SHAPE}",
    "unsupervised": "--task unsupervised_translation --criterion back_translation_loss"
    f" --arch unsupervised_transformer_tiny --back-translation-from 80 {SHAPE}",
    "there": f"{STOCK} -s src -t tgt",
    "back": f"{STOCK} -s tgt -t src",
}


def outputs_of(model):
    """Those of the networks alone: the search around them is free to improve."""
    engine = load_engine(model, "cpu")
    pairs = [(engine.encode(x), engine.encode(y)) for x in TEXTS for y in TEXTS[:2]]
    numbers = [it.total for it in engine.score_tokens(pairs)]
    if engine.discriminator is not None:
        numbers += engine.fake_probabilities(pairs[:1])[0]
    return {"greedy": engine.sample(TEXTS, 0, 1), "numbers": [round(it, 5) for it in numbers]}


def with_relative_base(checkpoint, out, prefix, base):
    """So that the sample opens in any checkout."""
    state = torch.load(checkpoint)
    shutil.rmtree("work")
    described = description_in(state["model"], prefix)
    described["base"]["name"] = base
    text = json.dumps(described).encode()
    state["model"][f"{prefix}description"] = torch.tensor(list(text), dtype=torch.uint8)
    torch.save(state, out)


def write_adapter():
    save_bart(Path("base"))
    main(["prepare", "pairs.tsv", "--out", "bart-data", "--tokens=bart", "--pretrained=base"])
    flags = COMMON.replace("--encoder-layers 1 --decoder-layers 1", "").split() + ADAPTER.split()
    run("fairseq-train", "bart-data/bin", *flags, "--save-dir", "work")
    with_relative_base("work/checkpoint_last.pt", "adapter.pt", "generator.", "base")
    Path("tuning.json").write_text('{"tuning": {"searches": [{"beam": 3}]}}\n')
    main(["export", "adapter.pt", "--out", "adapter", "--tuning", "tuning.json"])
    os.remove("tuning.json")


def write_stored(folder):
    folder.mkdir(parents=True)
    os.chdir(folder)  # so that the checkpoints hold relative paths
    plain = sentences(150, seed=1, synonyms=True)
    write_lines(Path("pairs.tsv"), (f"{it}\t{cipher(it)}" for it in plain))
    main(["prepare", "pairs.tsv", "--out", "data", "--vocab-size", "400"])
    write_adapter()
    os.remove("pairs.tsv")
    for name, flags in RUNS.items():
        run("fairseq-train", "data/bin", *COMMON.split(), *flags.split(), "--save-dir", "work")
        shutil.move("work/checkpoint_last.pt", f"{name}.pt")
        shutil.rmtree("work")
    models = list(RUNS)[:4]
    for name in models:
        main(["export", f"{name}.pt", "--out", name])
    main(["round-trip", "there.pt", "back.pt", "--out", "round-trip", "--pivots", "2"])
    expected = {name: outputs_of(name) for name in [*models, "round-trip", "adapter"]}
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def write_prompted(folder):
    """Format 3 is written only for these two kinds of model. Both use the base of sample 2."""
    folder.mkdir(parents=True)
    os.chdir(folder.parent / "2")
    model, base = read_folder(Path("adapter")), "../2/base"
    model.networks["generator"]["base"]["name"] = base
    model.set_prompt("say: {}")
    write_folder(model, model_card(model, {}), folder / "prompted", overwrite=False)
    os.chdir(folder)
    main(["round-trip", base, base, "--prompts", "to: {}", "fro: {}", "--pivots=2", "--out=trip"])
    config = Path("trip/config.json")
    config.write_text(config.read_text().replace(f"{folder}/", ""))
    expected = {name: outputs_of(name) for name in ("prompted", "trip")}
    Path("expected.json").write_text(json.dumps(expected, indent=1) + "\n")


def write_autoencoder(folder):
    """Format 4 is written only for this kind of model. It uses the base and data of sample 2."""
    folder.mkdir(parents=True)
    os.chdir(folder)
    flags = COMMON.replace("--encoder-layers 1 --decoder-layers 1", "").split()
    flags += AUTOENCODER.split()
    run("fairseq-train", "../2/bart-data/bin", *flags, "--save-dir", "work")
    with_relative_base("work/checkpoint_last.pt", "vqvae.pt", "", "../2/base")
    main(["export", "vqvae.pt", "--out", "vqvae"])
    Path("expected.json").write_text(json.dumps({"vqvae": outputs_of("vqvae")}, indent=1) + "\n")


if __name__ == "__main__":
    write = {"3": write_prompted, "4": write_autoencoder}.get(sys.argv[1], write_stored)
    write(ROOT / "tests" / "stored" / sys.argv[1])
