"""Choosing the discriminator, and starting the generator from a checkpoint."""

import pickle
from pathlib import Path
from typing import Any

from fairseq import checkpoint_utils
from fairseq.models import ARCH_MODEL_REGISTRY

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models import conv_discriminator
from fairseq_paraphrase.models.stamp import dictionary_checksum


def discriminator_arch(chosen: str | None, generator_arch: str) -> str:
    known = [
        arch
        for arch, model in ARCH_MODEL_REGISTRY.items()
        if issubclass(model, conv_discriminator.ConvTokenDiscriminator)
    ]
    if generator_arch in known:
        raise InputError(f"--arch {generator_arch} is no generator; see --discriminator-arch")
    if chosen is None:
        same_size = f"{conv_discriminator.NAME}_{generator_arch.rpartition('_')[2]}"
        return same_size if same_size in known else conv_discriminator.NAME
    if chosen not in known:
        raise InputError(f"--discriminator-arch must be one of {', '.join(known)}: {chosen}")
    return chosen


def load_generator(generator: Any, path: Path) -> None:
    """Take the weights from a checkpoint of this task, or of the generator trained alone."""
    flag = f"--generator-checkpoint {path}"
    try:
        weights = checkpoint_utils.load_checkpoint_to_cpu(str(path))["model"]
    except OSError as error:
        raise InputError(f"{flag}: {error.strerror}") from None
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError):
        raise InputError(f"{flag}: not a whole fairseq checkpoint") from None
    checksum = dictionary_checksum(generator)
    if weights.get("dictionary_checksum", checksum) != checksum:  # other tasks store none
        raise InputError(f"{flag}: was trained on data with another dictionary")
    prefix = "generator."
    own = {key[len(prefix) :]: value for key, value in weights.items() if key.startswith(prefix)}
    try:
        generator.load_state_dict(own or weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[1].strip()[:200]
        raise InputError(f"{flag}: does not fit this --arch and dictionary ({detail})") from None
