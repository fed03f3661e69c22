"""Where a model is, and where one may go. This needs no torch, so mistakes show at once."""

import os
import re
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import check_folder
from fairseq_paraphrase.hub import (
    SMALL_FILES,
    is_hub_name,
    model_folder,
    transformers_folder,
    weights_file,
)
from fairseq_paraphrase.tokenizers.language import DICTIONARY
from fairseq_paraphrase.tokenizers.pretrained import read_config
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER

FORMAT = "fairseq-paraphrase model"
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
SIDES = "sides"  # a round trip's other dictionaries and tokenisers
ENTRIES = (CONFIG, WEIGHTS, DICTIONARY, FOLDER, SIDES, CARD)
READY = Path(__file__).parent.parent / "ready"  # the models that come with the package
DEFAULT, DEFAULT_NAME = READY / "english", "default"
ENGLISH_CHECK = READY / "check-english"
PIVOTS, MOST_PIVOTS = 4, 16
# How transformers names the classes of decoders, and of models that only read.
DECODER = re.compile("CausalLM|LMHeadModel")
READER = re.compile("Classification|QuestionAnswering|EncoderModel")


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    """A model folder or checkpoint file; the hub is asked only for OWNER/NAME that is neither."""
    path = Path(model).expanduser()
    if model == DEFAULT_NAME and not path.exists():
        return DEFAULT
    if is_on_hub(model):
        return downloaded(str(model), revision)
    if path.is_dir() and not (path / CONFIG).is_file():
        hint = "; name one of its checkpoints" if any(path.glob("*.pt")) else ""
        raise InputError(f"{path}: not a model folder, as it has no {CONFIG}{hint}")
    if not path.exists():
        hint = "; a name on the hub has the form OWNER/NAME" * (len(path.parts) == 1)
        raise InputError(f"{path}: no such model folder{hint}")
    if is_for_transformers(path):
        check_generator(path, path)
    return path


def downloaded(model: str, revision: str | None) -> Path:
    """The weights come last, when it is known that they can be used."""
    folder = model_folder(model, [CONFIG], revision)
    if is_our_config(folder / CONFIG):
        return model_folder(model, [WEIGHTS, DICTIONARY, f"{FOLDER}/*", f"{SIDES}/*"], folder.name)
    check_generator(model, model_folder(model, SMALL_FILES, folder.name))
    return transformers_folder(model, folder.name)


def check_generator(model: object, folder: Path) -> None:
    """Refuse a transformers model that is neither an encoder-decoder nor made for chat."""
    config = read_config(str(folder))
    if "model_type" not in config:
        raise InputError(f"{model}: neither a paraphraser's folder nor a model of transformers")
    classes = str(config.get("architectures") or config["model_type"]).strip("[']")
    if config.get("is_encoder_decoder") and not READER.search(classes):
        return
    if not DECODER.search(classes):
        raise InputError(f"{model}: writes no text, as it is a {classes}")
    settings = folder / "tokenizer_config.json"
    inline = settings.is_file() and b'"chat_template"' in settings.read_bytes()
    if not inline and not (folder / "chat_template.jinja").is_file():
        raise InputError(f"{model}: has no chat template; choose an instruction-tuned model")


def is_for_transformers(model: Path) -> bool:
    return (config := model / CONFIG).is_file() and b'"model_type"' in config.read_bytes()


def is_on_hub(model: str | os.PathLike[str]) -> bool:
    named = isinstance(model, str) and "/" in model and is_hub_name(model)
    return named and not Path(model).exists()


class Pinned(NamedTuple):
    """One state of a model. The default and a hub model are found again on any machine."""

    name: str | None = None  # on the hub, or an absolute path; the default model has none
    revision: str | None = None  # on the hub
    modified: int | None = None  # of a path's weights

    @classmethod
    def of(cls, model: str | os.PathLike[str] | None) -> "Pinned":
        if model is None or (path := find_model(model).absolute()) == DEFAULT:
            return cls()
        if is_on_hub(model):
            return cls(str(model), revision=path.name)
        return cls(str(path), modified=modified(path))

    def find(self) -> Path:
        path = find_model(self.name or DEFAULT, self.revision)
        if self.modified not in (None, modified(path)):
            raise InputError(f"{path}: has changed since it was loaded")
        return path


def modified(model: Path) -> int:
    return weights_of(model).stat().st_mtime_ns


def weights_of(model: Path) -> Path:
    """A round trip of transformers models has no weights, and its config stands for them."""
    if is_for_transformers(model):
        return weights_file(str(model))
    return next((it for it in (model / WEIGHTS, model / CONFIG) if it.is_file()), model)


def is_our_config(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()


def check_model_destination(out: Path, overwrite: bool) -> None:
    check_folder(out, ENTRIES, is_our_config(out / CONFIG), "a model", overwrite)
