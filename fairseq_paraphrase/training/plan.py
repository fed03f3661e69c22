"""What a run of ``train`` decided at its first start."""

from dataclasses import dataclass

from fairseq_paraphrase.training.record import Record


@dataclass
class Plan(Record):
    file = "plan.json"
    minutes: float
    unit: str = ""  # "pairs" or "sentences", once the data is prepared
    flags: list[str] | None = None  # for fairseq-train, without its folders
    trained: bool = False
    overwrite: bool = False  # It began with --overwrite on a model, which it has yet to replace.
