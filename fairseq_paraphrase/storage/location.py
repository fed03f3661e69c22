"""Where a model is, and where one may go. This needs no torch, so mistakes show at once."""

import os
from pathlib import Path
from typing import NamedTuple

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import check_folder
from fairseq_paraphrase.hub import is_hub_name, model_folder
from fairseq_paraphrase.tokenizers.language import DICTIONARY
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER

FORMAT = "fairseq-paraphrase model"
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
SIDES = "sides"  # a round trip's other dictionaries and tokenisers
ENTRIES = (CONFIG, WEIGHTS, DICTIONARY, FOLDER, SIDES, CARD)
READY = Path(__file__).parent.parent / "ready"  # the models that come with the package
DEFAULT = READY / "english"
PIVOTS, MOST_PIVOTS = 4, 16


def find_model(model: str | os.PathLike[str], revision: str | None = None) -> Path:
    """A model folder or checkpoint file; the hub is asked only for OWNER/NAME that is neither."""
    path = Path(model).expanduser()
    if is_on_hub(model):
        path = model_folder(str(model), [CONFIG], revision)
        if not is_our_config(path / CONFIG):  # before the weights of some other model are fetched
            raise InputError(f"{model}: another kind of model than a paraphraser")
        wanted = [WEIGHTS, DICTIONARY, f"{FOLDER}/*", f"{SIDES}/*"]
        return model_folder(str(model), wanted, path.name)
    if path.is_dir() and not (path / CONFIG).is_file():
        hint = "; name one of its checkpoints" if any(path.glob("*.pt")) else ""
        raise InputError(f"{path}: not a model folder, as it has no {CONFIG}{hint}")
    if not path.exists():
        raise InputError(f"{path}: no such model folder")
    return path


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
    return model / WEIGHTS if model.is_dir() else model


def is_our_config(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()


def check_model_destination(out: Path, overwrite: bool) -> None:
    check_folder(out, ENTRIES, is_our_config(out / CONFIG), "a model", overwrite)
