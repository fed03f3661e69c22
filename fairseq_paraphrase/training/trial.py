"""A new model and its start on held-out sentences, for as long as there is time."""

from dataclasses import dataclass, field
from pathlib import Path

from fairseq_paraphrase.comparing import first_outputs
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.evaluation.usable import Grade, Judges, grades
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.paraphraser import Paraphraser
from fairseq_paraphrase.training.deadline import Deadline, slowness
from fairseq_paraphrase.training.plan import Plan, Training
from fairseq_paraphrase.training.record import beside

FOLDER, PAGE = "report", "report.html"
TRAINED, START = "trained", "start"
MOST_SENTENCES, FIRST_ROUND, LARGEST_ROUND = 300, 4, 32
# Seconds of one core, to load and for each sentence.
MODEL_COST, JUDGES_COST = (6, 0.6), (20, 0.5)
WANTED = 100  # sentences that time is set aside for


@dataclass
class Trial:
    sources: list[str] = field(default_factory=list)
    references: list[str] = field(default_factory=list)
    outputs: dict[str, list[str]] = field(default_factory=dict)  # by model
    grades: dict[str, list[Grade]] = field(default_factory=dict)  # empty without the judges
    notes: list[str] = field(default_factory=list)  # on what was left out, and why


def check_destination(out: Path) -> None:
    folder = beside(out, FOLDER)
    if folder.is_file() or (any(folder.glob("[!.]*")) and not (folder / PAGE).is_file()):
        raise InputError(f"{folder}: is in the way, and is not a report of train")


def core_seconds(job: Training, plan: Plan, pretrained: bool) -> float:
    """About what a whole trial takes."""
    models = 2 if plan.model_to_beat() else 1
    costs = [MODEL_COST if pretrained or job.check else (2, 0.05)]
    costs += [JUDGES_COST] if job.judges and plan.language == "en" else []
    return sum(loading + models * WANTED * each for loading, each in costs)


def run_trial(job: Training, plan: Plan, text: Path, deadline: Deadline) -> Trial:
    """In rounds, each of which takes half of the time that is left at most."""
    trial, start = Trial(), plan.model_to_beat()
    paths = {TRAINED: job.out} | ({START: start} if start else {})
    if deadline.left() < slowness() * len(paths) * MODEL_COST[0]:
        trial.notes.append("There was no time left for a test; give more --minutes.")
        return trial
    deadline.say("Loading the models for the test")
    check = job.check and has_check(plan.language, trial)
    trial.notes.append(f"These are the first outputs of generate{'' if check else ' --no-check'}.")
    models = {
        name: Paraphraser.load(path, workers=1, check=check, prompt=plan.prompt)
        for name, path in paths.items()
    }
    judges = judges_for(plan.language, deadline, trial) if job.judges else None

    pairs = zip(*(read_lines(text / f"test.{side}") for side in ("src", "tgt")), strict=True)
    waiting, size = list(pairs)[:MOST_SENTENCES], FIRST_ROUND
    while waiting and size > 0:
        sources, references = map(list, zip(*waiting[:size], strict=True))
        deadline.say(f"Testing {len(sources)} of the {len(waiting)} sentences that are left")
        waiting, before = waiting[size:], deadline.left()
        trial.sources += sources
        trial.references += references
        for name, model in models.items():
            outputs = first_outputs(model, sources, plan.language)
            trial.outputs.setdefault(name, []).extend(outputs)
            if judges:
                trial.grades.setdefault(name, []).extend(grades(sources, outputs, judges))
        each = max(before - deadline.left(), 0.01) / len(sources)
        size = min(LARGEST_ROUND, int(deadline.left() / 2 / each))
    return trial


def has_check(language: str, trial: Trial) -> bool:
    """A new model needs no download, so a machine without the check's model still gets its test."""
    from fairseq_paraphrase.checks import ready  # these two need torch
    from fairseq_paraphrase.devices import choose_device

    try:
        return bool(ready.check([("Yes.", "Yes.")], language, choose_device(None)))
    except InputError as error:
        trial.notes.append(f"The check is missing: {error}")
        return False


def judges_for(language: str, deadline: Deadline, trial: Trial) -> Judges | None:
    try:
        if language != "en":
            raise InputError("the judges know only English")
        if deadline.left() < 2 * slowness() * JUDGES_COST[0]:
            raise InputError("the time was too short to load the judges")
        deadline.say("Loading the judges")
        return Judges.load()
    except InputError as error:
        trial.notes.append(f"There is no usable share, as {error}; see evaluate --usable.")
        return None
