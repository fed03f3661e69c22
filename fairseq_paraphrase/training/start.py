"""The model that training starts from: which it is, and how fairseq-train takes it up."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import MISREADINGS, InputError
from fairseq_paraphrase.hub import model_file
from fairseq_paraphrase.storage.location import CONFIG, DEFAULT, find_model, is_our_config
from fairseq_paraphrase.tokenizers.pretrained import read_config

SCRATCH, READY = "scratch", "default"  # what --from takes besides models
FAMILIES = ("bart", "t5")
PRETRAINED = "pretrained_generator"


@dataclass(frozen=True)
class Start:
    name: str  # for people, and so without this machine's folders
    model: str  # as --model takes it
    tokens: dict[str, Any]  # the fields of a Preparation that give the data its pieces
    arch: str = PRETRAINED
    adapter: bool = True  # otherwise all its weights learn
    tuning: dict[str, Any] = field(default_factory=dict)

    @classmethod
    def find(cls, given: str) -> "Start":
        model = str(DEFAULT) if given == READY else given
        if (path := Path(model).expanduser()).is_file():
            raise InputError(f"--from {given}: is a file; export makes a folder of a checkpoint")
        model = str(path.resolve()) if path.exists() else model
        name = "the default model" if given == READY else Path(model).name
        config = read_config(model)
        if (family := config.get("model_type")) in FAMILIES:
            return cls(name, model, {"tokens": family, "pretrained": model})
        if not is_our_config(model_file(model, CONFIG)):
            raise InputError(
                f"--from {given}: is a {family!r} model, and only a BART, a T5 or a model folder "
                "can be fine-tuned; distill trains a student of any model"
            )
        folder = find_model(model)
        try:
            own, tuning = config["networks"]["generator"], dict(config.get("tuning", {}))
            if "translator" in config["networks"]:
                raise InputError(f"--from {given}: is a round trip, which only distill learns from")
            return cls(name, str(folder), {"tokenizer": folder}, own["arch"], "base" in own, tuning)
        except MISREADINGS as error:
            raise InputError(f"{folder / CONFIG}: not a paraphraser's config ({error!r})") from None

    @property
    def is_pretrained(self) -> bool:
        return self.arch == PRETRAINED

    def flags(self) -> list[str]:
        flag = "--pretrained-model" if self.is_pretrained else "--generator-checkpoint"
        # fairseq's BART is the one family that has no architecture of its own name.
        return ["--arch", "bart_base" if self.arch == "bart" else self.arch, flag, self.model]
