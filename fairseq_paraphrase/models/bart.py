"""Starting fairseq's BART from a model in the format of Hugging Face's transformers."""

import json
from argparse import Namespace
from typing import Any

import torch
from safetensors import SafetensorError
from safetensors.torch import load_file

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import model_file
from fairseq_paraphrase.tokenizers.pretrained import read_gpt2_ids

ARCHS = ("bart_base", "bart_large")
SIZES = {"layers": "layers", "ffn_embed_dim": "ffn_dim", "attention_heads": "attention_heads"}
TABLES = ("shared.weight", "encoder.embed_tokens.weight", "decoder.embed_tokens.weight")


def take_shape(args: Namespace, model: str) -> None:
    """Give the flags of fairseq's architecture the sizes of ``model``."""
    if not isinstance(args, Namespace) or args.arch not in ARCHS:
        raise InputError(f"--pretrained-bart needs --arch {ARCHS[0]}")
    path = model_file(model, "config.json")
    try:
        config = json.loads(path.read_text(encoding="utf-8-sig"))
        if config["model_type"] != "bart":
            raise ValueError(f"it is a {config['model_type']}")
        for side in ("encoder", "decoder"):
            for ours, theirs in SIZES.items():
                setattr(args, f"{side}_{ours}", int(config[f"{side}_{theirs}"]))
        for name in ("encoder_embed", "decoder_embed", "decoder_input", "decoder_output"):
            setattr(args, f"{name}_dim", int(config["d_model"]))
        positions = int(config["max_position_embeddings"])
        args.max_source_positions = args.max_target_positions = positions
        args.activation_fn = config["activation_function"]
        args.no_scale_embedding = not config["scale_embedding"]
    except (ValueError, KeyError, TypeError) as error:
        raise InputError(f"{path}: not the config of a BART ({error!r})") from None


@torch.no_grad()
def take_weights(generator: Any, model: str) -> None:
    """The embeddings' rows follow the data's dictionary, which may hold only some of them."""
    path, ids = model_file(model, "model.safetensors"), read_gpt2_ids(model)
    symbols = generator.encoder.dictionary.symbols
    if foreign := [it for it in symbols if it not in ids and not it.startswith("madeupword")]:
        raise InputError(
            f"{model} has no token {foreign[0]!r}; prepare the data with --tokens bart"
        )
    try:
        stored = {name.removeprefix("model."): it for name, it in load_file(path).items()}
        table = next(stored[name] for name in TABLES if name in stored)
        stored[TABLES[1]] = table[[ids.get(symbol, ids["<unk>"]) for symbol in symbols]]
        for name, parameter in generator.named_parameters():
            parameter.copy_(stored[name].view_as(parameter))
    except (SafetensorError, StopIteration, LookupError, RuntimeError) as error:
        raise InputError(f"{path}: not the weights of this BART ({error!r})") from None
