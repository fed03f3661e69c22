"""Two checkpoints of fairseq's translation task as one paraphraser: there and back."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

from fairseq import utils
from torch import Tensor

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.storage import architectures
from fairseq_paraphrase.storage.checkpoint import LONGEST_INPUT, languages_of
from fairseq_paraphrase.storage.checkpoint_file import read_state
from fairseq_paraphrase.storage.stored_model import RoundTrip, StoredModel
from fairseq_paraphrase.tokenizers.foreign_pieces import foreign_tokenizer, subwords_in
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary


class Leg(NamedTuple):
    """Where a translator and its parts are. The pairs are for its source and its target."""

    checkpoint: Path
    data: Path | None
    subwords: Sequence[Path | None]
    moses: Sequence[str | None]


class Translator(NamedTuple):
    direction: tuple[Any, ...]
    settings: dict[str, Any]
    weights: dict[str, Tensor]
    source: Language
    target: Language


def read_round_trip(there: Leg, back: Leg, pivots: int) -> StoredModel:
    first, second = read_translator(there), read_translator(back)
    if first.direction == second.direction:
        raise InputError(f"{back.checkpoint}: translates the same way as {there.checkpoint}")
    legs = {"translator": first, "generator": second}
    return StoredModel(
        back.checkpoint,
        {name: leg.settings for name, leg in legs.items()},
        {f"{name}.{key}": it for name, leg in legs.items() for key, it in leg.weights.items()},
        *second.target,
        LONGEST_INPUT,
        RoundTrip(first.source, first.target, second.source, pivots),
    )


def read_translator(leg: Leg) -> Translator:
    state = read_state(leg.checkpoint)
    task = state["cfg"]["task"]
    if "format_version" in state["model"] or "source_lang" not in task:
        raise InputError(f"{leg.checkpoint}: was not trained with fairseq's --task translation")
    trained_on = Path(utils.split_paths(task["data"])[0])
    folder = find_dictionaries(leg, trained_on)
    codes = languages_of(leg.checkpoint, task, folder)
    source, target = (
        read_language(folder / f"dict.{code}.txt", subwords, moses)
        for code, subwords, moses in zip(codes, leg.subwords, leg.moses, strict=True)
    )
    try:
        settings = architectures.describe(state["cfg"]["model"])
        weights = architectures.upgraded(
            state["model"], settings, source.dictionary, target.dictionary
        )
    except InputError as error:
        raise InputError(f"{leg.checkpoint}: {error}") from None
    return Translator((trained_on, *codes), settings, weights, source, target)


def find_dictionaries(leg: Leg, trained_on: Path) -> Path:
    """Published models have theirs beside the checkpoint."""
    places = [leg.data, leg.data / "bin"] if leg.data else [leg.checkpoint.parent, trained_on]
    for folder in places:
        if any(folder.glob("dict.*.txt")):
            return folder
    raise InputError(
        f"{leg.checkpoint}: its dictionaries are not in {' or '.join(map(str, places))}; "
        "name their folder with --data"
    )


def read_language(path: Path, subwords: Path | None, moses: str | None) -> Language:
    dictionary, folder = Vocabulary.load(path), path.parent
    if (folder / FOLDER).is_dir() and not (subwords or moses):
        return Language(dictionary, Tokenizer.load(folder / FOLDER))
    return Language(
        dictionary, foreign_tokenizer(dictionary, subwords or subwords_in(folder), moses)
    )
