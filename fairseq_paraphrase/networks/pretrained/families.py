"""How transformers describes and names the encoder-decoders that ``EncoderDecoder`` can be."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from fairseq_paraphrase.errors import InputError

ACTIVATIONS = ("gelu", "gelu_new", "relu")
MOST_LAYERS = 256

# From our names to theirs, in order.
BART_NAMES = (
    (r"^embed_tokens\.", "shared."),
    (r"^(\w+)\.positions", r"\1.embed_positions"),
    (r"^(\w+)\.norm", r"\1.layernorm_embedding"),
    (r"\.own", ".self_attn"),
    (r"\.cross", ".encoder_attn"),
    (r"\.(q|k|v)(uery|ey|alue)\.", r".\1_proj."),
    (r"\.out\.", ".out_proj."),
    (r"attn_norm", "attn_layer_norm"),
    (r"\.ffn_norm", ".final_layer_norm"),
    (r"\.ffn\.widen", ".fc1"),
    (r"\.ffn\.narrow", ".fc2"),
)
T5_NAMES = (
    (r"^embed_tokens\.", "shared."),
    (r"^output_tokens\.", "lm_head."),
    (r"\.positions", ".block.0.layer.0.SelfAttention.relative_attention_bias"),
    (r"^(\w+)\.norm", r"\1.final_layer_norm"),
    (r"\.layers\.", ".block."),
    (r"\.own_norm", ".layer.0.layer_norm"),
    (r"\.own", ".layer.0.SelfAttention"),
    (r"\.cross_norm", ".layer.1.layer_norm"),
    (r"\.cross", ".layer.1.EncDecAttention"),
    (r"\.(q|k|v|o)(uery|ey|alue|ut)\.", r".\1."),
    (r"^(encoder.*)\.ffn", r"\1.layer.1.ffn"),
    (r"^(decoder.*)\.ffn", r"\1.layer.2.ffn"),
    (r"\.ffn_norm", ".layer_norm"),
    (r"\.ffn\.narrow", ".DenseReluDense.wo"),
    (r"\.ffn\.gate", ".DenseReluDense.wi_1"),
    (r"\.ffn\.widen", ".DenseReluDense.wi_0"),
)


@dataclass(frozen=True)
class Shape:
    family: str  # "bart" or "t5"
    tokens: int
    width: int
    heads: int
    head_width: int
    ffn_width: int
    encoder_layers: int
    decoder_layers: int
    activation: str
    positions: int  # the longest text for BART, and the buckets of distances for T5
    farthest: int = 0  # T5 tells no greater distances apart
    gated: bool = False
    tied: bool = True  # the output layer is the embeddings
    scaled: bool = False  # BART scales its embeddings up, and T5 its outputs down
    epsilon: float = 1e-5

    def __post_init__(self) -> None:
        sizes = (self.tokens, self.width, self.heads, self.head_width, self.ffn_width)
        layers = (self.encoder_layers, self.decoder_layers)
        if self.family not in ("bart", "t5") or self.activation not in ACTIVATIONS:
            raise ValueError(f"it is a {self.family} with the activation {self.activation}")
        if min(*sizes, *layers, self.positions) < 1 or max(layers) > MOST_LAYERS:
            raise ValueError("a size is out of range")

    def stored_names(self, name: str) -> list[str]:
        """What a file of transformers may call one of our tensors."""
        for ours, theirs in BART_NAMES if self.family == "bart" else T5_NAMES:
            name = re.sub(ours, theirs, name)
        names = [name if self.gated else name.replace("wi_0", "wi")]
        if name == "shared.weight":  # of tied tensors, a file holds any one
            names += ["encoder.embed_tokens.weight", "decoder.embed_tokens.weight"]
        return [*names, *(f"model.{it}" for it in names)]


def shape_of(config: Mapping[str, Any]) -> Shape:
    """From a config.json of transformers."""
    family = config.get("model_type")
    if family not in ("bart", "t5"):
        raise InputError(f"its model_type is {family!r}, and not 'bart' or 't5'")
    try:
        return bart_shape(config) if family == "bart" else t5_shape(config)
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"not the config of a {family} ({error!r})") from None


def bart_shape(config: Mapping[str, Any]) -> Shape:
    for size in ("attention_heads", "ffn_dim"):
        if config[f"encoder_{size}"] != config[f"decoder_{size}"]:
            raise ValueError(f"its encoder and decoder differ in {size}")
    return Shape(
        family="bart",
        tokens=config["vocab_size"],
        width=config["d_model"],
        heads=config["encoder_attention_heads"],
        head_width=config["d_model"] // config["encoder_attention_heads"],
        ffn_width=config["encoder_ffn_dim"],
        encoder_layers=config["encoder_layers"],
        decoder_layers=config["decoder_layers"],
        activation=config["activation_function"],
        positions=config["max_position_embeddings"],
        scaled=config.get("scale_embedding", False),
    )


def t5_shape(config: Mapping[str, Any]) -> Shape:
    gated, _, activation = config.get("feed_forward_proj", "relu").rpartition("-")
    tied = config.get("tie_word_embeddings", True)
    return Shape(
        family="t5",
        tokens=config["vocab_size"],
        width=config["d_model"],
        heads=config["num_heads"],
        head_width=config["d_kv"],
        ffn_width=config["d_ff"],
        encoder_layers=config["num_layers"],
        decoder_layers=config.get("num_decoder_layers") or config["num_layers"],
        activation="gelu_new" if gated and activation == "gelu" else activation,
        positions=config.get("relative_attention_num_buckets", 32),
        farthest=config.get("relative_attention_max_distance", 128),
        gated=bool(gated),
        tied=tied,
        scaled=config.get("scale_decoder_outputs", tied),
        epsilon=config.get("layer_norm_epsilon", 1e-6),
    )
