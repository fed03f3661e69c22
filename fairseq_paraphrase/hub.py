"""Files of pretrained models, from a folder or from the Hugging Face hub."""

import hashlib
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from threading import Thread
from typing import Any

from tqdm import tqdm

from fairseq_paraphrase.errors import InputError, first_line
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.weight_files import INDEX, files_of

HUB_NAME = re.compile(r"\w[\w.-]*(/\w[\w.-]*)?")
COMMIT = re.compile(r"[0-9a-f]{40}")
CONFIG, WEIGHTS, PICKLED = "config.json", "model.safetensors", "pytorch_model.bin"
SMALL_FILES = [  # a transformers model's settings and tokeniser
    *(
        CONFIG,
        "generation_config.json",
        "chat_template.jinja",
        "tokenizer*.json",
        "tokenizer.model",
    ),
    *("special_tokens_map.json", "added_tokens.json", "vocab.*", "target_vocab.json", "merges.txt"),
    *("spiece.model", "sentencepiece*.model", "source.spm", "target.spm"),
]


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


def find_file(model: str, name: str, revision: str | None = None) -> Path | None:
    """None if the model has no such file. The hub is asked about each file only once."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder / name if (folder / name).is_file() else None
    with downloading(model, name) as hub:
        try:
            found = hub.try_to_load_from_cache(model, name, revision=revision)
            found = hub.hf_hub_download(model, name, revision=revision) if found is None else found
        except hub.utils.EntryNotFoundError as error:
            if isinstance(error, hub.utils.LocalEntryNotFoundError):  # the hub is out of reach
                raise
        return Path(found) if isinstance(found, str) else None


def model_file(model: str, name: str, revision: str | None = None) -> Path:
    if (path := find_file(model, name, revision)) is None:
        raise InputError(f"{model}: the folder has no {name}")
    return path


def weights_file(model: str, revision: str | None = None) -> Path:
    """The file of a transformers model's weights, or their index with the shards beside it."""
    for name in (WEIGHTS, WEIGHTS + INDEX, PICKLED, PICKLED + INDEX):
        if path := find_file(model, name, revision):
            for part in files_of(path):
                model_file(model, part.name, revision or commit_of(path))
            return path
    raise InputError(f"{model}: the folder has no {WEIGHTS} or {PICKLED}")


def commit_of(path: Path) -> str | None:
    """Of a file in the hub's cache."""
    return path.parent.name if COMMIT.fullmatch(path.parent.name) else None


def model_folder(model: str, patterns: list[str], revision: str | None = None) -> Path:
    """A folder with those files of the model that match. The hub's is named after its commit."""
    if (folder := Path(model).expanduser()).is_dir():
        return folder
    with downloading(model, "files") as hub:
        options = {"revision": revision, "allow_patterns": patterns, "tqdm_class": PassingBar}
        return Path(hub.snapshot_download(model, **options))


def transformers_folder(model: str, revision: str | None = None) -> Path:
    """With all that transformers needs, and with none of the model's own code."""
    folder = model_folder(model, SMALL_FILES, revision)
    weights_file(model, commit_of(folder / CONFIG))
    return folder


def from_pretrained(kind: str, folder: Path, **options: Any) -> Any:
    """``kind`` names an Auto class of transformers. It reads a pickle only as tensors."""
    with quietly():
        import transformers  # slow to import

        bars, logging = transformers.logging.is_progress_bar_enabled(), transformers.logging
        try:
            logging.disable_progress_bar()
            options |= {"trust_remote_code": False, "local_files_only": True}
            return getattr(transformers, kind).from_pretrained(folder, **options)
        except Exception as error:  # the loaders share no base class
            raise InputError(f"transformers cannot open {folder} ({first_line(error)})") from None
        finally:
            if bars:
                logging.enable_progress_bar()


class PassingBar(tqdm):
    """It shows only on a terminal, and leaves no trace, as the files are mostly there already."""

    def __init__(self, *args: Any, **options: Any) -> None:
        options.pop("name", None)  # of the hub's own groups of bars
        super().__init__(*args, **options | {"disable": None, "leave": False})


def sha256_of(*paths: Path) -> str:
    digest = hashlib.sha256()
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(2**20):
                digest.update(block)
    return digest.hexdigest()


def checksum_of(weights: Path) -> str:
    """Files that have not changed are read once in a process."""
    paths = files_of(weights)
    return remembered_sha256(*((it, it.stat().st_ctime_ns, it.stat().st_size) for it in paths))


@lru_cache(maxsize=8)
def remembered_sha256(*files: tuple[Path, int, int]) -> str:
    return sha256_of(*(path for path, *_ in files))


@dataclass(frozen=True)
class Base:
    """The pretrained model that an adapter belongs to, with the very weights it was trained on."""

    name: str
    revision: str | None
    sha256: str

    @classmethod
    def find(cls, model: str) -> "Base":
        weights = weights_file(model)
        digest = checksum_of(weights)
        if Path(model).expanduser().is_dir():
            return cls(str(weights.parent.resolve()), None, digest)
        return cls(model, commit_of(weights), digest)

    def file(self, name: str) -> Path:
        return model_file(self.name, name, self.revision)

    def config(self) -> dict[str, Any]:
        path = self.file(CONFIG)
        try:
            return dict(json.loads(path.read_text(encoding="utf-8-sig")))
        except (ValueError, TypeError) as error:
            raise InputError(f"{path}: not a model's config ({error})") from None

    def downloaded_weights(self) -> Path | None:
        with downloading(self.name, WEIGHTS) as hub:
            found = hub.try_to_load_from_cache(self.name, WEIGHTS, revision=self.revision)
        return Path(found) if isinstance(found, str) else None

    def checked_weights(self) -> Path:
        path = weights_file(self.name, self.revision)
        if checksum_of(path) != self.sha256:
            raise InputError(
                f"{self.name} has other weights than the adapter was trained on; "
                f"if {path.resolve()} is a damaged download, delete it"
            )
        return path


def check_early(bases: Iterable[Base]) -> None:
    """Has another core work out the checksums of those weights that are downloaded already."""
    paths = [path for base in bases if (path := base.downloaded_weights())]
    Thread(target=list, args=(map(checksum_of, paths),), daemon=True).start()
