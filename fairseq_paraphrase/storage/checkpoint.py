"""Reading a training checkpoint as data, without fairseq building anything from it."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from fairseq import utils
from fairseq.data import data_utils
from torch import Tensor

from fairseq_paraphrase.errors import InputError, check_format_version
from fairseq_paraphrase.models import stamp, unsupervised_transformer
from fairseq_paraphrase.models.pretrained_generator import DESCRIPTION, description_in
from fairseq_paraphrase.storage.architectures import describe
from fairseq_paraphrase.storage.checkpoint_file import read_state
from fairseq_paraphrase.storage.location import PIVOTS
from fairseq_paraphrase.storage.stored_model import RoundTrip, StoredModel
from fairseq_paraphrase.tokenizers.foreign_pieces import foreign_tokenizer
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary

LONGEST_INPUT = 64  # where training cut nothing; few corpora of sentences go far past it


def average_into(first: dict[str, Tensor], others: Sequence[Path]) -> None:
    """In place, so that tied tensors stay tied. Whole numbers, such as counters, are left alone."""
    sums = {name: tensor.double() for name, tensor in first.items() if tensor.is_floating_point()}
    shapes = {name: tensor.shape for name, tensor in first.items()}
    for path in others:
        weights = read_state(path)["model"]
        same_words = weights.get("dictionary_checksum") == first.get("dictionary_checksum")
        if {name: tensor.shape for name, tensor in weights.items()} != shapes or not same_words:
            raise InputError(f"{path}: has another architecture or dictionary than the first")
        sums = {name: total + weights[name] for name, total in sums.items()}
    for name, total in sums.items():
        first[name].copy_(total / (1 + len(others)))


def read_checkpoint(path: Path, state: dict[str, Any], data: Path | None = None) -> StoredModel:
    """``data`` is where the dictionary and tokeniser are now, if not where they were."""
    try:
        return stored_model_of(path, state, data)
    except (LookupError, TypeError, ValueError, AttributeError, RuntimeError) as error:
        raise InputError(f"{path}: not a paraphraser's checkpoint ({error!r:.100})") from None


def stored_model_of(path: Path, state: dict[str, Any], data: Path | None) -> StoredModel:
    task, weights = state["cfg"]["task"], dict(state["model"])
    is_pair = any(name.startswith("generator.") for name in weights)
    check_format_version(path, int(weights.get("format_version", 1)), stamp.FORMAT_VERSION)
    if is_pair:
        weights["generator.dictionary_checksum"] = weights["dictionary_checksum"]
    else:
        weights = {f"generator.{name}": tensor for name, tensor in weights.items()}
    try:
        if f"generator.{DESCRIPTION}" in weights:
            networks = {"generator": description_in(weights, "generator.")}
            del weights[f"generator.{DESCRIPTION}"]
        else:
            networks = {"generator": describe(state["cfg"]["model"])}
        by_token = str(task.get("adversarial_objective", "penalty")) == "penalty"
        is_small = f"discriminator.{DESCRIPTION}" not in weights  # or it would be a second base
        if is_pair and by_token and is_small and discriminator_has_learnt(state):
            networks["discriminator"] = describe(state["task_state"]["discriminator"])
    except InputError as error:
        raise InputError(f"{path}: {error}") from None
    weights = {name: tensor for name, tensor in weights.items() if name.split(".")[0] in networks}

    folder = find_data(path, data or Path(utils.split_paths(task["data"])[0]))
    named = folder / f"dict.{task.get('source_lang')}.txt"
    dictionary = Vocabulary.load(named if named.is_file() else min(folder.glob("dict*.txt")))
    if (folder / FOLDER).is_dir():
        tokenizer = Tokenizer.load(folder / FOLDER)
    else:
        tokenizer = foreign_tokenizer(dictionary, None)
    longest = task.get("truncate_training") or LONGEST_INPUT
    model = StoredModel(path, networks, weights, dictionary, tokenizer, longest)
    model.prompt = networks["generator"].pop("prompt", None)
    if networks["generator"]["arch"] == unsupervised_transformer.NAME:
        go_there_and_back(model, *languages_of(path, task, folder))
    return model


def languages_of(checkpoint: Path, task: dict[str, Any], data: Path) -> tuple[str, str]:
    """A run that was given no languages took them from the names of its files, and stored none."""
    source, target = task.get("source_lang"), task.get("target_lang")
    if not (source and target) and data.is_dir():
        source, target = data_utils.infer_language_pair(str(data))
    if not (source and target):
        raise InputError(
            f"{checkpoint}: names no languages; give --data the folder that it was trained on"
        )
    return source, target


def go_there_and_back(model: StoredModel, own: str, pivot: str) -> None:
    """One network translates both ways, with a tag for each language that it writes."""
    settings, language = model.networks["generator"], Language(model.dictionary, model.tokenizer)
    model.networks = {
        "generator": settings | {"language": int(own > pivot)},
        "translator": settings | {"language": int(pivot > own), "weights": "generator"},
    }
    model.round_trip = RoundTrip(language, language, language, PIVOTS)


def find_data(checkpoint: Path, data: Path) -> Path:
    for folder in (data, data / "bin"):
        if any(folder.glob("dict*.txt")):
            return folder
    raise InputError(
        f"{checkpoint}: its dictionary is not in {data}; "
        "run fairseq-paraphrase export with --data DIR, the folder that it was trained on"
    )


def discriminator_has_learnt(state: dict[str, Any]) -> bool:
    position = state["extra_state"]["train_iterator"]
    # At the end of an epoch fairseq stores the start of the next.
    epochs_begun = position["epoch"] - (position["iterations_in_epoch"] == 0)
    task = state["cfg"]["task"]
    first = task["generator_pretrain_epochs"] + (1 if task["discriminator_pretrain_epochs"] else 2)
    return bool(epochs_begun >= first)
