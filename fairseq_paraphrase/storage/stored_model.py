"""The model folder: JSON, text and safetensors, none of which can hold code."""

import json
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from fairseq_paraphrase import __version__
from fairseq_paraphrase.errors import MISREADINGS, InputError, check_format_version
from fairseq_paraphrase.formats.folders import replacing_entries
from fairseq_paraphrase.networks.pretrained import autoencoder
from fairseq_paraphrase.networks.pretrained.loading import ARCH as PRETRAINED
from fairseq_paraphrase.networks.transformers.loading import ARCH as TRANSFORMERS
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.storage.location import (
    CARD,
    CONFIG,
    ENTRIES,
    FORMAT,
    MOST_PIVOTS,
    SIDES,
    WEIGHTS,
    check_model_destination,
    find_model,
    is_for_transformers,
)
from fairseq_paraphrase.tokenizers.language import DICTIONARY, Language
from fairseq_paraphrase.tokenizers.pretrained import read_config
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.transformers_tokenizer import read_sides
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary
from fairseq_paraphrase.tuning import FOR_AUTOENCODER, FOR_PRETRAINED, Tuning, tuning_with

# Version 3 adds the prompt and round trips of transformers models, and 4 the pretrained VQ-VAE.
FORMAT_VERSION = 4
LONGEST_FOR_TRANSFORMERS = 64  # tokens of input; such a model does not say what it was trained on


class RoundTrip(NamedTuple):
    source: Language  # as the translator reads it
    written: Language  # the pivot, as the translator writes it
    read: Language  # the pivot, as the generator reads it
    pivots: int


@dataclass
class StoredModel:
    origin: Path  # for messages
    networks: dict[str, dict[str, Any]]  # settings: "generator", "discriminator", "translator"
    weights: dict[str, Tensor]  # each name starts with its network's
    dictionary: Vocabulary
    tokenizer: Tokenizer
    longest_input: int  # tokens; training showed the model nothing longer
    round_trip: RoundTrip | None = None  # if there is a translator
    own_tuning: dict[str, Any] = field(default_factory=dict)  # where it departs from the defaults
    prompt: str | None = None  # around each source of a pretrained generator

    @property
    def is_pretrained(self) -> bool:
        return self.networks["generator"].get("arch") in (PRETRAINED, TRANSFORMERS)

    @property
    def is_transformers(self) -> bool:
        return self.networks["generator"].get("arch") == TRANSFORMERS

    @property
    def is_pretrained_autoencoder(self) -> bool:
        return autoencoder.KEY in self.networks["generator"]

    @property
    def format_version(self) -> int:
        """The earliest that can hold it, so that earlier releases open all that they can."""
        if self.is_pretrained_autoencoder:
            return 4
        return 3 if self.prompt or self.is_transformers else 2

    @property
    def tuning(self) -> Tuning:
        pretrained = FOR_AUTOENCODER if self.is_pretrained_autoencoder else FOR_PRETRAINED
        try:
            return tuning_with(self.own_tuning, pretrained if self.is_pretrained else Tuning())
        except InputError as error:
            raise InputError(f"{self.origin}: {error}") from None

    def sides(self, network: str) -> tuple[Language, Language]:
        """A network's source and target."""
        own = Language(self.dictionary, self.tokenizer)
        if (trip := self.round_trip) is None:
            return own, own
        return (trip.source, trip.written) if network == "translator" else (trip.read, own)

    def set_prompt(self, prompt: object) -> None:
        if self.round_trip or not self.is_pretrained:
            kind = "a round trip" if self.round_trip else "a model that was trained from nothing"
            raise InputError(f"{self.origin}: takes no prompt, as it is {kind}")
        if self.is_pretrained_autoencoder:
            raise InputError(f"{self.origin}: takes no prompt, as it is an auto-encoder")
        self.prompt = checked_prompt(prompt)


def of_transformers(origin: Path, networks: dict[str, Any], pivots: int | None) -> StoredModel:
    """Each network's settings name a ``model``, which holds its tokeniser and its weights."""
    read, target = read_sides(folder_of(networks["generator"]))
    model = StoredModel(origin, networks, {}, *target, LONGEST_FOR_TRANSFORMERS)
    if pivots is not None:
        model.round_trip = RoundTrip(*read_sides(folder_of(networks["translator"])), read, pivots)
    return model


def folder_of(settings: dict[str, Any]) -> Path:
    folder = find_model(str(settings.get("model")), settings.get("revision"))
    if not is_for_transformers(folder):
        raise InputError(f"{folder}: not a model of transformers")
    return folder


def read_folder(folder: Path) -> StoredModel:
    """One of ours, or of transformers."""
    if is_for_transformers(folder):
        settings = {"arch": TRANSFORMERS, "model": str(folder.absolute())}
        model = of_transformers(folder, {"generator": settings}, None)
    else:
        model = read_own_folder(folder)
    if (prompt := read_config(str(folder)).get("prompt")) is not None:
        try:
            model.set_prompt(prompt)
        except InputError as error:
            raise InputError(f"{folder / CONFIG}: {error}") from None
    return model


def read_own_folder(folder: Path) -> StoredModel:
    try:
        config = json.loads((folder / CONFIG).read_text(encoding="utf-8-sig"))
        if config["format"] != FORMAT:
            raise ValueError(f"its format is {config['format']!r}")
        check_format_version(folder, config["format_version"], FORMAT_VERSION)
        networks = {name: dict(settings) for name, settings in config["networks"].items()}
        if "generator" not in networks:
            raise ValueError("it names no generator")
        longest_input = int(config["longest_input"])
        tuning = dict(config.get("tuning", {}))
        pivots = int(config["pivots"]) if "translator" in networks else None
        if pivots is not None and not 1 <= pivots <= MOST_PIVOTS:
            raise ValueError(f"pivots must be from 1 to {MOST_PIVOTS}")
    except (*MISREADINGS, OverflowError) as error:
        raise InputError(f"{folder / CONFIG}: not a paraphraser's config ({error!r})") from None
    if networks["generator"].get("arch") == TRANSFORMERS:
        model = of_transformers(folder, networks, pivots)
        return replace(model, longest_input=longest_input, own_tuning=tuning)
    try:
        weights = load_file(folder / WEIGHTS)
    except (OSError, SafetensorError) as error:
        raise InputError(f"{folder / WEIGHTS}: cannot read the weights ({error})") from None
    dictionary, tokenizer = Language.load(folder)
    model = StoredModel(
        folder, networks, weights, dictionary, tokenizer, longest_input, None, tuning
    )
    if pivots is not None:  # then a subword model may have pieces that the dictionary lacks
        source, written, read = (Language.load(folder / SIDES / it) for it in RoundTrip._fields[:3])
        model.round_trip = RoundTrip(source, written, read, pivots)
    elif any(piece not in dictionary.indices for piece in tokenizer.pieces.vocabulary):
        raise InputError(f"{folder / DICTIONARY}: belongs to another tokeniser than the folder's")
    return model


def write_folder(model: StoredModel, card: str, out: Path, overwrite: bool) -> None:
    check_model_destination(out, overwrite)
    config = {
        "format": FORMAT,
        "format_version": model.format_version,
        "written_by": __version__,
        "longest_input": model.longest_input,
        "networks": model.networks,
        "tuning": model.own_tuning,
    }
    config |= {"prompt": model.prompt} if model.prompt else {}
    config |= {"pivots": model.round_trip.pivots} if model.round_trip else {}
    with replacing_entries(out, ENTRIES) as new:
        if not model.is_transformers:
            write_parts(model, new)
        (new / CARD).write_text(card, encoding="utf-8", errors="backslashreplace")
        (new / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def write_parts(model: StoredModel, folder: Path) -> None:
    (folder / WEIGHTS).write_bytes(save(without_repeats(model.weights)))
    Language(model.dictionary, model.tokenizer).save(folder)
    if trip := model.round_trip:
        for name, language in zip(trip._fields, trip[:3], strict=False):
            language.save(folder / SIDES / name)


def halved(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """In 16 bits, apart from tensors with a value too large for them."""

    def fits(tensor: Tensor) -> bool:
        return tensor.is_floating_point() and bool(tensor.half().isfinite().all())

    return {name: it.half() if fits(it) else it for name, it in without_repeats(weights).items()}


def without_repeats(weights: dict[str, Tensor]) -> dict[str, Tensor]:
    """Tied tensors under their first name alone."""
    first: dict[Any, str] = {}
    for name, tensor in weights.items():
        first.setdefault((tensor.data_ptr(), tensor.shape), name)
    return {name: weights[name].contiguous() for name in first.values()}
