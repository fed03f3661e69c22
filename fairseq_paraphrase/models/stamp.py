"""What every checkpoint of this plugin says about itself: its format, and its dictionary."""

from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.errors import InputError, check_format_version, exit_on_input_error
from fairseq_paraphrase.tokenizers.vocabulary import checksum

FORMAT_VERSION = 1


def dictionary_checksum(model: Any) -> int:
    return checksum(model.decoder.dictionary.symbols)


def add_stamp(model: Any) -> None:
    model.register_buffer("format_version", torch.tensor(FORMAT_VERSION))
    model.register_buffer("dictionary_checksum", torch.tensor(dictionary_checksum(model)))


@exit_on_input_error()
def check_stamp(model: Any, state_dict: dict[str, Tensor]) -> None:
    if "format_version" not in state_dict:
        raise InputError(
            "the checkpoint was trained with another --task "
            "(for a generator that was trained alone, see --generator-checkpoint)"
        )
    check_format_version("the checkpoint", int(state_dict["format_version"]), FORMAT_VERSION)
    if state_dict["dictionary_checksum"] != dictionary_checksum(model):
        raise InputError("the checkpoint was trained on data with another dictionary")
