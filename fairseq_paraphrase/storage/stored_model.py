"""The model folder: JSON, text and safetensors, none of which can hold code."""

import json
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

from safetensors import SafetensorError
from safetensors.torch import load_file, save
from torch import Tensor

from fairseq_paraphrase import __version__
from fairseq_paraphrase.errors import MISREADINGS, InputError, check_format_version
from fairseq_paraphrase.formats.folders import replacing_entries
from fairseq_paraphrase.networks.pretrained.loading import ARCH as PRETRAINED
from fairseq_paraphrase.storage.location import (
    CARD,
    CONFIG,
    ENTRIES,
    FORMAT,
    MOST_PIVOTS,
    SIDES,
    WEIGHTS,
    check_model_destination,
)
from fairseq_paraphrase.tokenizers.language import DICTIONARY, Language
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary
from fairseq_paraphrase.tuning import FOR_PRETRAINED, Tuning, tuning_with

FORMAT_VERSION = 2  # adds pretrained generators, and the tuning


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

    @property
    def is_pretrained(self) -> bool:
        return self.networks["generator"].get("arch") == PRETRAINED

    @property
    def tuning(self) -> Tuning:
        try:
            return tuning_with(self.own_tuning, FOR_PRETRAINED if self.is_pretrained else Tuning())
        except InputError as error:
            raise InputError(f"{self.origin}: {error}") from None

    def dictionaries(self, network: str) -> tuple[Vocabulary, Vocabulary]:
        """Of a network's source and target."""
        if (trip := self.round_trip) is None:
            return self.dictionary, self.dictionary
        if network == "translator":
            return trip.source.dictionary, trip.written.dictionary
        return trip.read.dictionary, self.dictionary


def read_folder(folder: Path) -> StoredModel:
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
        "format_version": FORMAT_VERSION,
        "written_by": __version__,
        "longest_input": model.longest_input,
        "networks": model.networks,
        "tuning": model.own_tuning,
    }
    with replacing_entries(out, ENTRIES) as new:
        (new / WEIGHTS).write_bytes(save(without_repeats(model.weights)))
        Language(model.dictionary, model.tokenizer).save(new)
        if trip := model.round_trip:
            config["pivots"] = trip.pivots
            for name, language in zip(trip._fields, trip[:3], strict=False):
                language.save(new / SIDES / name)
        (new / CARD).write_text(card, encoding="utf-8", errors="backslashreplace")
        (new / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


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
