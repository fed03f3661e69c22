"""A pretrained generator as a folder of Hugging Face's transformers, with its adapter merged in.

The vocabulary is that of our dictionary, so that both normalise over the same tokens.
"""

import json
from dataclasses import replace
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import save_file
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import check_folder, replacing_entries
from fairseq_paraphrase.formats.text import write_lines
from fairseq_paraphrase.networks.pretrained.families import Shape, config_of
from fairseq_paraphrase.networks.pretrained.loading import ARCH, TABLES
from fairseq_paraphrase.storage.loading import load_network
from fairseq_paraphrase.storage.location import CONFIG, WEIGHTS
from fairseq_paraphrase.storage.stored_model import StoredModel, halved
from fairseq_paraphrase.tokenizers.vocabulary import BOS, EOS, PAD

MARK = "exported_by_fairseq_paraphrase"
GENERATION, TOKENIZER = "generation_config.json", "tokenizer_config.json"
VOCABULARY, MERGES, PIECES = "vocab.json", "merges.txt", "spiece.model"
ENTRIES = (CONFIG, WEIGHTS, GENERATION, TOKENIZER, VOCABULARY, MERGES, PIECES)
BEAM = 5


def write_for_transformers(model: StoredModel, out: Path, half: bool, overwrite: bool) -> None:
    ours = (out / CONFIG).is_file() and MARK.encode() in (out / CONFIG).read_bytes()
    check_folder(out, ENTRIES, ours, "a model", overwrite)
    if model.networks["generator"].get("arch") != ARCH or model.tokenizer.lowercase:
        raise InputError(
            f"{model.origin}: --format transformers is for a pretrained_generator that keeps case"
        )
    if model.is_pretrained_autoencoder:
        raise InputError(f"{model.origin}: has a bottleneck, which transformers cannot run")
    shape = Shape(**model.networks["generator"]["shape"])
    with replacing_entries(out, ENTRIES) as new:
        write_pieces = bart_pieces if shape.family == "bart" else t5_pieces
        symbols, marks, tokenizer = write_pieces(model, new)
        weights = weights_of(model, shape, symbols)
        save_file(halved(weights) if half else weights, new / WEIGHTS, {"format": "pt"})
        search = {"num_beams": BEAM, "max_new_tokens": 2 * model.longest_input}
        prompt = {"prompt": model.prompt} if model.prompt else {}
        described = {
            CONFIG: config_of(shape) | marks | {"vocab_size": len(symbols), MARK: True} | prompt,
            GENERATION: marks
            | search
            | ({"forced_bos_token_id": BOS} if "bos_token_id" in marks else {}),
            TOKENIZER: tokenizer | {"clean_up_tokenization_spaces": False},
        }
        for name, settings in described.items():
            write_lines(new / name, [json.dumps(settings, indent=2)])


def weights_of(model: StoredModel, shape: Shape, symbols: list[str]) -> dict[str, Tensor]:
    network: Any = load_network(replace(model, prompt=None), "generator", torch.device("cpu"))
    rows, is_bart = list(map(model.dictionary.index, symbols)), shape.family == "bart"
    weights = {}
    for name, tensor in network.state_dict().items():
        theirs = ("model." if is_bart else "") + shape.stored_names(name)[0]
        weights[theirs] = tensor[rows] if name in TABLES else tensor.contiguous()
    return weights | ({"final_logits_bias": torch.zeros(1, len(rows))} if is_bart else {})


Written = tuple[list[str], dict[str, Any], dict[str, Any]]  # tokens, marks' ids, the tokeniser's


def bart_pieces(model: StoredModel, folder: Path) -> Written:
    """We merge any two neighbours that make a piece, the earliest piece first."""
    ranks: dict[str, int] = model.tokenizer.pieces.ids  # type: ignore[attr-defined]
    halves = (
        (it[:at], it[at:]) for it in sorted(ranks, key=ranks.__getitem__) for at in range(len(it))
    )
    merges = (f"{left} {right}" for left, right in halves if left in ranks and right in ranks)
    write_lines(folder / MERGES, ["#version: 0.2", *merges])
    write_lines(folder / VOCABULARY, [json.dumps(model.dictionary.indices)])
    marks = {"bos_token_id": BOS, "pad_token_id": PAD, "eos_token_id": EOS}
    tokenizer = {
        "tokenizer_class": "BartTokenizer",
        "add_prefix_space": True,
        "mask_token": "<unk>",
    }
    return model.dictionary.symbols, marks | {"decoder_start_token_id": EOS}, tokenizer


def t5_pieces(model: StoredModel, folder: Path) -> Written:
    """The subword model fixes the order. It lacks our ``<s>``, which comes last."""
    pieces: Any = model.tokenizer.pieces
    pieces.save(folder)
    (folder / pieces.file).rename(folder / PIECES)
    pad, end = pieces.ids["<pad>"], pieces.ids["</s>"]
    marks = {"pad_token_id": pad, "eos_token_id": end, "decoder_start_token_id": pad}
    return [*pieces.ids, "<s>"], marks, {"tokenizer_class": "T5Tokenizer", "extra_ids": 0}
