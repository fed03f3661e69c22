"""Where a model is, and where one may go. This needs no torch, so mistakes show at once."""

import os
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import is_hub_name
from fairseq_paraphrase.tokenizers.language import DICTIONARY
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER

FORMAT = "fairseq-paraphrase model"
CONFIG, WEIGHTS, CARD = "config.json", "model.safetensors", "README.md"
SIDES = "sides"  # a round trip's other dictionaries and tokenisers
ENTRIES = (CONFIG, WEIGHTS, DICTIONARY, FOLDER, SIDES, CARD)
READY = Path(__file__).parent.parent / "ready"  # the models that come with the package
DEFAULT = READY / "english"
PIVOTS, MOST_PIVOTS = 4, 16


def find_model(model: str | os.PathLike[str]) -> Path:
    """A model folder or checkpoint file; the hub is asked only for OWNER/NAME that is neither."""
    path = Path(model).expanduser()
    if path.is_dir() and not (path / CONFIG).is_file():
        hint = "; name one of its checkpoints" if any(path.glob("*.pt")) else ""
        raise InputError(f"{path}: not a model folder, as it has no {CONFIG}{hint}")
    if path.exists():
        return path
    if not isinstance(model, str) or "/" not in model or not is_hub_name(model):
        raise InputError(f"{path}: no such model folder")

    from huggingface_hub import hf_hub_download, snapshot_download  # slow to import

    try:
        config = Path(hf_hub_download(model, CONFIG))
        if not is_our_config(config):  # before the weights of some other model are fetched
            raise ValueError("it is another kind of model")
        wanted = [CONFIG, WEIGHTS, DICTIONARY, f"{FOLDER}/*", f"{SIDES}/*"]
        return Path(snapshot_download(model, allow_patterns=wanted))
    except Exception as error:  # the hub client and its HTTP library share no base class
        reason = str(error).strip().partition("\n")[0]
        raise InputError(
            f"{model}: not a folder, nor a paraphraser on the hub ({reason})"
        ) from None


def weights_of(model: Path) -> Path:
    return model / WEIGHTS if model.is_dir() else model


def modified(model: Path) -> int:
    return weights_of(model).stat().st_mtime_ns


def is_our_config(path: Path) -> bool:
    return path.is_file() and FORMAT.encode() in path.read_bytes()


def check_model_destination(out: Path, overwrite: bool) -> None:
    """Refuse to replace anything but a model, and that on request."""
    if out.exists() and not out.is_dir():
        raise InputError(f"--out {out}: not a folder")
    taken = [name for name in ENTRIES if (out / name).exists()]
    if taken and not is_our_config(out / CONFIG):
        raise InputError(f"--out {out}: holds {taken[0]}, and is not a model folder")
    if taken and not overwrite:
        raise InputError(f"--out {out}: already holds a model; --overwrite replaces it")
