"""The model that training starts from: which it is, and how fairseq-train takes it up."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from fairseq_paraphrase.errors import MISREADINGS, InputError
from fairseq_paraphrase.hub import weights_file
from fairseq_paraphrase.storage.location import CONFIG, DEFAULT, find_model, is_on_hub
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
    prompt: str | None = None

    @classmethod
    def find(cls, given: str, prompt: str | None = None) -> "Start":
        """``prompt`` takes the place of the model's own."""
        model = str(DEFAULT) if given == READY else given
        if (path := Path(model).expanduser()).is_file():
            raise InputError(f"--from {given}: is a file; export makes a folder of a checkpoint")
        if not is_on_hub(model):
            model = str(find_model(path).resolve())
        name, config = (
            "the default model" if given == READY else Path(model).name,
            read_config(model),
        )
        prompt = prompt or config.get("prompt")
        if (family := config.get("model_type")) in FAMILIES:
            find_model(model)  # It is downloaded now, and not on training's time.
            return cls(name, model, {"tokens": family, "pretrained": model}, prompt=prompt)
        networks = config.get("networks", {})
        if family or "translator" in networks:
            kind = f"{family!r} model" if family else "round trip"
            raise InputError(
                f"--from {given}: is a {kind}, and only a BART, a T5 or a model that train wrote "
                "can be fine-tuned; distill trains a student of any model"
            )
        folder = find_model(model)
        try:
            own, tuning = networks["generator"], dict(config.get("tuning", {}))
            if prompt and own["arch"] != PRETRAINED:
                raise InputError(f"--from {given}: takes no prompt, as it began from nothing")
            if "base" in own:
                weights_file(own["base"]["name"], own["base"]["revision"])  # as above
            tokens = {"tokenizer": folder}
            return cls(name, str(folder), tokens, own["arch"], "base" in own, tuning, prompt)
        except MISREADINGS as error:
            raise InputError(f"{folder / CONFIG}: not a paraphraser's config ({error!r})") from None

    @property
    def is_pretrained(self) -> bool:
        return self.arch == PRETRAINED

    @property
    def is_base(self) -> bool:
        """Whether it is a BART or T5 as transformers stores them, and not a folder of ours."""
        return "tokens" in self.tokens

    def flags(self) -> list[str]:
        flag = "--pretrained-model" if self.is_pretrained else "--generator-checkpoint"
        # fairseq's BART is the one family that has no architecture of its own name.
        arch = "bart_base" if self.arch == "bart" else self.arch
        return [
            "--arch",
            arch,
            flag,
            self.model,
            *([f"--prompt={self.prompt}"] if self.prompt else []),
        ]
