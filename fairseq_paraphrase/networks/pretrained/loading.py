"""An ``EncoderDecoder`` from its base's file, and from what was trained on top of that."""

from collections.abc import Mapping
from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained.adapters import Read, fill_for_inference
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.networks.pretrained.families import Shape
from fairseq_paraphrase.weight_files import read_tensor

ARCH = "pretrained_generator"
TABLES = ("embed_tokens.weight", "output_tokens.weight")


def weight_reader(settings: Mapping[str, Any], trained: Mapping[str, Tensor]) -> Read:
    """Gives each tensor from ``trained``, or else from the base, which a whole model lacks.

    ``trained["token_ids"]`` holds the base's id of each token in our dictionary.
    """
    shape = Shape(**settings["shape"])
    weights = Base(**settings["base"]).checked_weights() if "base" in settings else None

    def read(name: str) -> Tensor:
        if name in trained:
            return trained[name]
        if weights is None or "token_ids" not in trained:
            raise InputError(f"the weights do not fit the settings ({name})")
        tensor, ids = read_tensor(weights, *shape.stored_names(name)), trained["token_ids"].long()
        if name in TABLES and not 0 <= ids.min() <= ids.max() < len(tensor):
            raise InputError(f"{weights}: has fewer tokens than its tokeniser")
        return tensor[ids] if name in TABLES else tensor

    return read


def load_encoder_decoder(
    settings: Mapping[str, Any], trained: Mapping[str, Tensor], tokens: int, int8: bool
) -> EncoderDecoder:
    try:
        with torch.device("meta"):
            network = EncoderDecoder(Shape(**settings["shape"]), tokens)
        read = weight_reader(settings, trained)
    except (LookupError, TypeError, ValueError, RuntimeError) as error:
        raise InputError(f"its settings describe no model ({error!r})") from None
    fill_for_inference(network, read, trained, int8)
    return network
