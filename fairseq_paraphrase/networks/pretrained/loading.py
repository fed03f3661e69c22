"""An ``EncoderDecoder`` from its base's file, and from what was trained on top of that."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import Base, read_tensor
from fairseq_paraphrase.networks.pretrained.adapters import Read, fill_for_inference
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.networks.pretrained.families import Shape

ARCH = "pretrained_generator"
TABLES = ("embed_tokens.weight", "output_tokens.weight")


def base_reader(weights: Path, shape: Shape, token_ids: Tensor) -> Read:
    """``token_ids`` holds the base's id of each token in our dictionary."""

    def read(name: str) -> Tensor:
        tensor = read_tensor(weights, *shape.stored_names(name))
        if name not in TABLES:
            return tensor
        if not 0 <= token_ids.min() <= token_ids.max() < len(tensor):
            raise InputError(f"{weights}: has fewer tokens than its tokeniser")
        return tensor[token_ids]

    return read


def load_encoder_decoder(
    settings: Mapping[str, Any], trained: Mapping[str, Tensor], tokens: int, int8: bool
) -> EncoderDecoder:
    """A model that was trained whole names no base, and needs none."""

    def missing(name: str) -> Tensor:
        raise InputError(f"the weights do not fit the settings ({name})")

    try:
        shape = Shape(**settings["shape"])
        with torch.device("meta"):
            network = EncoderDecoder(shape, tokens)
        read: Read = missing
        if "base" in settings:
            weights = Base(**settings["base"]).checked_weights()
            read = base_reader(weights, shape, trained["token_ids"].long())
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"its settings describe no model ({error!r})") from None
    fill_for_inference(network, read, trained, int8)
    return network
