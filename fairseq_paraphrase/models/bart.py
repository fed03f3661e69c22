"""Starting fairseq's BART from a model in the format of Hugging Face's transformers."""

from argparse import Namespace
from typing import Any

import torch

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import weights_file
from fairseq_paraphrase.models.pretrained_generator import ids_in_base
from fairseq_paraphrase.networks.pretrained.families import Shape, shape_of
from fairseq_paraphrase.tokenizers.pretrained import read_config
from fairseq_paraphrase.weight_files import read_tensor

ARCHS = ("bart_base", "bart_large")


def bart_shape(model: str) -> Shape:
    config = read_config(model)
    if (family := config.get("model_type")) != "bart":
        raise InputError(f"{model}/config.json: not the config of a BART (it is a {family})")
    return shape_of(config)


def take_shape(args: Namespace, model: str) -> None:
    """Give the flags of fairseq's architecture the sizes of ``model``."""
    if not isinstance(args, Namespace) or args.arch not in ARCHS:
        raise InputError(f"--pretrained-bart needs --arch {ARCHS[0]}")
    shape = bart_shape(model)
    args.encoder_layers, args.decoder_layers = shape.encoder_layers, shape.decoder_layers
    args.encoder_ffn_embed_dim = args.decoder_ffn_embed_dim = shape.ffn_width
    args.encoder_attention_heads = args.decoder_attention_heads = shape.heads
    args.encoder_embed_dim = args.decoder_embed_dim = shape.width
    args.decoder_input_dim = args.decoder_output_dim = shape.width
    args.max_source_positions = args.max_target_positions = shape.positions
    args.activation_fn, args.no_scale_embedding = shape.activation, not shape.scaled


@torch.no_grad()
def take_weights(generator: Any, model: str) -> None:
    """The embeddings' rows follow the data's dictionary, which may hold only some of them."""
    path, shape = weights_file(model), bart_shape(model)
    ids = ids_in_base(generator.encoder.dictionary.symbols, model, shape)
    try:
        for name, parameter in generator.named_parameters():
            if name == "encoder.embed_tokens.weight":
                parameter.copy_(read_tensor(path, *shape.stored_names("embed_tokens.weight"))[ids])
            else:
                parameter.copy_(read_tensor(path, name, f"model.{name}").view_as(parameter))
    except (IndexError, RuntimeError) as error:
        raise InputError(f"{path}: not the weights of this BART ({error!r})") from None
