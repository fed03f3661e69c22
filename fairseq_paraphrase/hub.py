"""Files of pretrained models, from a folder or from the Hugging Face hub."""

import hashlib
import json
import re
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from safetensors import SafetensorError, safe_open
from tqdm import tqdm

from fairseq_paraphrase.errors import InputError, first_line

if TYPE_CHECKING:
    from torch import Tensor

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
COMMIT = re.compile(r"[0-9a-f]{40}")
WEIGHTS = "model.safetensors"


def is_hub_name(model: str) -> bool:
    """What begins with a folder that exists is a mistyped path, and the hub never hears of it."""
    owner, _, name = model.partition("/")
    return bool(HUB_NAME.fullmatch(model)) and not (name and Path(owner).is_dir())


@contextmanager
def downloading(model: str, what: str) -> Iterator[Any]:
    """Gives the hub's client, and turns its failures into one line."""
    if not is_hub_name(model):
        raise InputError(f"{model}: no such folder")
    import huggingface_hub  # slow to import

    try:
        yield huggingface_hub
    except Exception as error:  # the hub client and its HTTP library share no base class
        cause = f"the hub did not give its {what} ({first_line(error)})"
        raise InputError(f"{model}: not a folder, and {cause}") from None


def model_file(model: str, name: str, revision: str | None = None) -> Path:
    """A file that has been downloaded once is found without the network."""
    if (folder := Path(model).expanduser()).is_dir():
        if not (folder / name).is_file():
            raise InputError(f"{model}: the folder has no {name}")
        return folder / name
    with downloading(model, name) as hub:
        cached = hub.try_to_load_from_cache(model, name, revision=revision)
        is_cached = isinstance(cached, str)
        return Path(cached if is_cached else hub.hf_hub_download(model, name, revision=revision))


def model_folder(model: str, patterns: list[str], revision: str | None = None) -> Path:
    """A folder with those files of the model that match. The hub's is named after its commit."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    with downloading(model, "files") as hub:
        options = {"revision": revision, "allow_patterns": patterns, "tqdm_class": PassingBar}
        return Path(hub.snapshot_download(model, **options))


class PassingBar(tqdm):
    """It shows only on a terminal, and leaves no trace, as the files are mostly there already."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.pop("name", None)  # of the hub's own groups of bars
        super().__init__(*args, **options | {"disable": None, "leave": False})


def sha256_of(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


@dataclass(frozen=True)
class Base:
    """The pretrained model that an adapter belongs to, with the very weights it was trained on."""

    name: str
    revision: str | None
    sha256: str

    @classmethod
    def find(cls, model: str) -> "Base":
        weights = model_file(model, WEIGHTS)
        if Path(model).expanduser().is_dir():
            return cls(str(weights.parent.resolve()), None, sha256_of(weights))
        commit = weights.parent.name
        return cls(model, commit if COMMIT.fullmatch(commit) else None, sha256_of(weights))

    def file(self, name: str) -> Path:
        return model_file(self.name, name, self.revision)

    def config(self) -> dict[str, Any]:
        path = self.file("config.json")
        try:
            return dict(json.loads(path.read_text(encoding="utf-8-sig")))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: not a model's config ({error})") from None

    def checked_weights(self) -> Path:
        if sha256_of(path := self.file(WEIGHTS)) != self.sha256:
            raise InputError(
                f"{self.name} has other weights than the adapter was trained on; "
                f"if {path.resolve()} is a damaged download, delete it"
            )
        return path


def read_tensor(path: Path, *names: str) -> "Tensor":
    """The first of these names that the file has.

    The file is opened for each tensor, so that memory is freed as soon as the tensor is.
    """
    try:
        with safe_open(path, framework="pt") as file:
            stored = set(file.keys())
            if name := next((it for it in names if it in stored), None):
                return file.get_tensor(name)
    except SafetensorError as error:
        raise InputError(f"{path}: cannot read the weights ({error})") from None
    raise InputError(f"{path}: holds no {names[0]}")
