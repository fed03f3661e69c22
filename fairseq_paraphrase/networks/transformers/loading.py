"""A transformers model from its folder. Its files are only data: none of its own code runs."""

from pathlib import Path
from typing import Any

import torch
from torch import nn

from fairseq_paraphrase.errors import InputError, first_line
from fairseq_paraphrase.hub import from_pretrained
from fairseq_paraphrase.networks.network import Network
from fairseq_paraphrase.networks.pretrained.adapters import is_wide
from fairseq_paraphrase.networks.pretrained.int8 import Int8Linear
from fairseq_paraphrase.networks.transformers.network import ChatNetwork, Seq2SeqNetwork
from fairseq_paraphrase.prompts import CHAT_PROMPT, SLOT, checked_prompt
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.transformers_tokenizer import TransformersPieces
from fairseq_paraphrase.tokenizers.vocabulary import EOS

ARCH = "transformers"
LEAST_POSITIONS = 16


def load_model(kind: str, folder: Path, int8: bool) -> Any:
    """In float32, or with ``int8`` its wide layers in 8 bits. ``kind`` names an Auto class."""
    config = from_pretrained("AutoConfig", folder)
    # A config can name kernels, which are code from the hub. These are transformers' own defaults.
    config._attn_implementation = config._experts_implementation = None
    options = {"config": config, "output_loading_info": True, "dtype": torch.float32}
    model, report = from_pretrained(kind, folder, **options)
    if missing := sorted(report["missing_keys"]):  # transformers fills them with random numbers
        raise InputError(f"{folder}: its weights lack {missing[0]}")
    for path in [path for path, layer in model.named_modules() if int8 and is_wide(layer)]:
        model.set_submodule(path, QuantizedLinear(model.get_submodule(path)))
    return model.requires_grad_(False).eval()


class QuantizedLinear(Int8Linear):
    """With the attributes that transformers looks at."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.weight, layer.bias)
        self.weight, self.out_features = torch.empty(0), layer.out_features


def load_transformers_network(
    folder: Path, sides: tuple[Language, Language], prompt: str | None, device: Any, int8: bool
) -> Network:
    source, target = sides[0], sides[1].tokenizer.pieces
    assert isinstance(target, TransformersPieces)
    chat = not from_pretrained("AutoConfig", folder).is_encoder_decoder
    model = load_model("AutoModelForCausalLM" if chat else "AutoModelForSeq2SeqLM", folder, int8)
    kind, default = (ChatNetwork, CHAT_PROMPT) if chat else (Seq2SeqNetwork, SLOT)
    prompt = default if prompt is None else checked_prompt(prompt)
    try:
        network = kind(model.to(device), source, target, prompt)
        if network.most_positions < LEAST_POSITIONS:
            raise ValueError("its prompt leaves no room for a sentence")
        with torch.inference_mode():  # what cannot run fails here, and not amid a user's file
            decoding = network.start(marks := torch.tensor([[EOS]], device=device))
            decoding.step(marks)
            decoding.select(marks[0] * 0, None)
    except Exception as error:  # each architecture has its own ways to fail
        raise InputError(f"cannot generate text ({first_line(error)})") from None
    return network
