"""Choosing the discriminator, and starting the generator from a checkpoint."""

from pathlib import Path
from typing import Any

import torch
from fairseq.models import ARCH_MODEL_NAME_REGISTRY

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models.convs2s import DISCRIMINATOR, SENTENCE_DISCRIMINATOR
from fairseq_paraphrase.models.pretrained_discriminator import NAME as PRETRAINED_DISCRIMINATOR
from fairseq_paraphrase.models.stamp import dictionary_checksum
from fairseq_paraphrase.networks.pretrained import adapters, int8
from fairseq_paraphrase.networks.pretrained.loading import ARCH as PRETRAINED
from fairseq_paraphrase.networks.weights import Weights
from fairseq_paraphrase.schedule import Objective
from fairseq_paraphrase.storage.architectures import fill
from fairseq_paraphrase.storage.checkpoint_file import read_state
from fairseq_paraphrase.storage.stored_model import read_folder


def discriminator_arch(chosen: str | None, generator_arch: str, objective: Objective) -> str:
    if generator_arch.startswith((DISCRIMINATOR, SENTENCE_DISCRIMINATOR, PRETRAINED_DISCRIMINATOR)):
        raise InputError(f"--arch {generator_arch} is no generator; see --discriminator-arch")
    family = SENTENCE_DISCRIMINATOR if objective.rolls_out else DISCRIMINATOR
    known = [arch for arch, name in ARCH_MODEL_NAME_REGISTRY.items() if name == family]
    known = list(dict.fromkeys([family, *known]))
    if generator_arch == PRETRAINED and not objective.rolls_out:
        known.append(PRETRAINED_DISCRIMINATOR)
    if chosen is None:
        size = "small" if generator_arch == PRETRAINED else generator_arch.rpartition("_")[2]
        same_size = f"{family}_{size}"
        return same_size if same_size in known else family
    if chosen not in known:
        raise InputError(
            f"--discriminator-arch must be one of {', '.join(known)} "
            f"with this --arch and --adversarial-objective {objective.value}: {chosen}"
        )
    return chosen


def train_in_int8(generator: Any, run: Any) -> None:
    on_gpu = torch.cuda.is_available() and not (run and run.common.cpu)
    if on_gpu or not int8.is_available(torch.device("cpu")):
        raise InputError("--cpu-products int8 needs a run on an x86 CPU")
    if not adapters.use_int8_products(generator):
        raise InputError(f"--cpu-products int8 needs a model with an adapter, such as {PRETRAINED}")


def take_settings(cfg: Any, folder: Path) -> None:
    """Give ``--arch`` the sizes of a model folder's generator."""
    for name, value in read_folder(folder).networks["generator"].items():
        if name not in ("arch", "dropout", "sampled_softmax"):
            setattr(cfg, name, value)


def load_generator(generator: Any, path: Path) -> None:
    """Take the weights from a model folder, or a checkpoint of this task or of the generator."""
    flag = f"--generator-checkpoint {path}"
    try:
        weights = read_folder(path).weights if path.is_dir() else read_state(path)["model"]
    except InputError as error:
        raise InputError(f"--generator-checkpoint {error}") from None
    checksum = dictionary_checksum(generator)
    stamps = (it for name, it in weights.items() if name.endswith("dictionary_checksum"))
    if any(it != checksum for it in stamps):  # other tasks store none
        raise InputError(f"{flag}: was trained on data with another dictionary")
    prefix = "generator."
    if path.is_dir():
        return fill(generator, Weights(weights, {}, prefix))
    own = {key[len(prefix) :]: value for key, value in weights.items() if key.startswith(prefix)}
    try:
        generator.load_state_dict(own or weights)
    except RuntimeError as error:
        detail = str(error).splitlines()[1].strip()[:200]
        raise InputError(f"{flag}: does not fit this --arch and dictionary ({detail})") from None
