"""What ``train`` is asked for, and what its run decided at the first start."""

import shlex
from dataclasses import dataclass
from pathlib import Path

from fairseq_paraphrase.data.splits import PAPER_PLANS
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.pairs import PairCorpus
from fairseq_paraphrase.hub import sha256_of
from fairseq_paraphrase.storage.location import CONFIG, check_model_destination
from fairseq_paraphrase.tokenizers.pretrained import BART
from fairseq_paraphrase.training.preparing import Preparation, check_flags
from fairseq_paraphrase.training.record import Record, other_run
from fairseq_paraphrase.training.start import READY, SCRATCH, Start

DEFAULT_MINUTES = 20.0
NOT_PART_OF_THE_RUN = ("inputs", "out", "overwrite", "minutes", "check", "judges")
FOR_A_NEW_MODEL = ("tokens", "vocab_size", "lowercase", "tokenizer")


@dataclass(frozen=True)
class Training(Preparation):
    start: str | None = None  # --from
    prompt: str | None = None
    minutes: float | None = None
    fairseq: str = ""  # further flags of fairseq-train
    check: bool = True  # of the test outputs
    judges: bool = True

    def checked_flags(self) -> list[str]:
        """Gives the user's own for fairseq-train."""
        check_flags(self)
        if self.start not in (None, SCRATCH) and (flag := self.flag_for_a_new_model()):
            raise InputError(f"{flag} is for a new model, and --from {self.start} has its pieces")
        if self.prompt is not None and self.start in (None, SCRATCH):
            raise InputError("--prompt is for the BART or T5 that --from names")
        if self.tokens == "t5":
            raise InputError("--tokens t5 is for prepare; to fine-tune a T5, name it with --from")
        try:
            return shlex.split(self.fairseq)
        except ValueError as error:
            raise InputError(f"--fairseq: {error}") from None

    def flag_for_a_new_model(self) -> str | None:
        return next((f"--{it.replace('_', '-')}" for it in FOR_A_NEW_MODEL if vars(self)[it]), None)

    def chosen_start(self, corpus: PairCorpus, language: str) -> str:
        """A rate or a size in ``--fairseq`` suits one model alone, so it must not meet another."""
        if self.start:
            return self.start
        reasons = {
            f"the {corpus.unit} are not in English": language != "en",
            f"of {self.flag_for_a_new_model()}": self.flag_for_a_new_model(),
            f"of --split {self.split}": self.split in PAPER_PLANS,
            "--fairseq is given without --from": self.fairseq,
        }
        if reason := next((text for text, holds in reasons.items() if holds), None):
            print(f"This trains a new model, because {reason}.")
        # An auto-encoder would only unlearn what the default model has learnt from pairs.
        return SCRATCH if reason else READY if corpus.unit == "pairs" else BART

    def request(self) -> dict[str, str]:
        own = {k: str(v) for k, v in vars(self).items() if v and k not in NOT_PART_OF_THE_RUN}
        return own | {"input": " ".join(map(sha256_of, self.inputs))}


@dataclass
class Plan(Record):
    file = "plan.json"
    minutes: float
    unit: str = ""  # "pairs" or "sentences"
    flags: list[str] | None = None  # for fairseq-train, without its folders
    trained: bool = False
    overwrite: bool = False  # It began with --overwrite on a model, which it has yet to replace.
    start: str = SCRATCH
    prompt: str | None = None
    language: str = "en"  # of most of the text

    def starting_model(self) -> Start | None:
        return None if self.start == SCRATCH else Start.find(self.start, self.prompt)

    def model_to_beat(self) -> str | None:
        """The start of fine-tuning. That of an auto-encoder only copies."""
        return start.model if self.unit == "pairs" and (start := self.starting_model()) else None

    def check_resumable(self, job: Training, work: Path) -> None:
        changed = {"--from" if it == "start" else it for it in self.differences(job.request())}
        changed |= set() if job.minutes in (None, self.minutes) else {"minutes"}
        if changed:
            raise other_run(work, changed)
        self.check_may_write(work, job.out)

    def check_may_write(self, work: Path, out: Path) -> None:
        """A run replaces a model only if it began with ``--overwrite``, and then only once."""
        check_model_destination(out, overwrite=True)
        if (out / CONFIG).exists() and not self.overwrite:
            raise InputError(
                f"--out {out}: already holds a model; move it away to get that of the run in "
                f"{work}, or train afresh and replace it with --overwrite"
            )
