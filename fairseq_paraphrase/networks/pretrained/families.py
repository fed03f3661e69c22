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

# From the settings in their config.json to the fields of a Shape.
BART_SETTINGS = {
    "vocab_size": "tokens",
    "d_model": "width",
    "encoder_attention_heads": "heads",
    "decoder_attention_heads": "heads",
    "encoder_ffn_dim": "ffn_width",
    "decoder_ffn_dim": "ffn_width",
    "encoder_layers": "encoder_layers",
    "decoder_layers": "decoder_layers",
    "activation_function": "activation",
    "max_position_embeddings": "positions",
    "scale_embedding": "scaled",
}
T5_SETTINGS = {
    "vocab_size": "tokens",
    "d_model": "width",
    "num_heads": "heads",
    "d_kv": "head_width",
    "d_ff": "ffn_width",
    "num_layers": "encoder_layers",
    "num_decoder_layers": "decoder_layers",
    "relative_attention_num_buckets": "positions",
    "relative_attention_max_distance": "farthest",
    "tie_word_embeddings": "tied",
    "scale_decoder_outputs": "scaled",
    "layer_norm_epsilon": "epsilon",
}
LEFT_OUT = {  # what a config means by leaving a setting out
    "scale_embedding": False,
    "feed_forward_proj": "relu",
    "relative_attention_num_buckets": 32,
    "relative_attention_max_distance": 128,
    "tie_word_embeddings": True,
    "layer_norm_epsilon": 1e-6,
}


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
        return (bart_shape if family == "bart" else t5_shape)({**LEFT_OUT, **config})
    except (KeyError, TypeError, ValueError, ZeroDivisionError) as error:
        raise InputError(f"not the config of a {family} ({error!r})") from None


def bart_shape(config: Mapping[str, Any]) -> Shape:
    sizes = {ours: config[theirs] for theirs, ours in BART_SETTINGS.items()}
    if any(config[theirs] != sizes[ours] for theirs, ours in BART_SETTINGS.items()):
        raise ValueError("its encoder and decoder differ in size")
    return Shape("bart", head_width=sizes["width"] // sizes["heads"], **sizes)


def t5_shape(config: Mapping[str, Any]) -> Shape:
    gated, _, activation = config["feed_forward_proj"].rpartition("-")
    activation = "gelu_new" if gated and activation == "gelu" else activation
    sizes = {ours: config.get(theirs) for theirs, ours in T5_SETTINGS.items()}
    sizes["decoder_layers"] = sizes["decoder_layers"] or sizes["encoder_layers"]
    sizes["scaled"] = sizes["tied"] if sizes["scaled"] is None else sizes["scaled"]
    return Shape("t5", activation=activation, gated=bool(gated), **sizes)  # type: ignore[arg-type]


def config_of(shape: Shape) -> dict[str, Any]:
    """The way back from ``shape_of``."""
    names = BART_SETTINGS if shape.family == "bart" else T5_SETTINGS
    config = {theirs: getattr(shape, ours) for theirs, ours in names.items()}
    if shape.family == "t5":
        activation = "gelu" if shape.gated and shape.activation == "gelu_new" else shape.activation
        config["feed_forward_proj"] = "gated-" * shape.gated + activation
    else:  # transformers ignores these, and CTranslate2's converter needs them
        config |= {"normalize_before": False, "normalize_embedding": True}
    kind = f"{shape.family.capitalize()}ForConditionalGeneration"
    return {
        "model_type": shape.family,
        "architectures": [kind],
        "is_encoder_decoder": True,
    } | config
