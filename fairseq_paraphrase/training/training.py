"""From users' files to a model folder in a given time, by way of fairseq-train."""

import json
import shlex
import sys
import time
from dataclasses import dataclass
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import clear, working_in
from fairseq_paraphrase.hub import sha256_of
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import CONFIG, check_model_destination
from fairseq_paraphrase.storage.prepared import REPORT, describe_prepared
from fairseq_paraphrase.tokenizers.pretrained import BART
from fairseq_paraphrase.training import preparing
from fairseq_paraphrase.training.plan import Plan
from fairseq_paraphrase.training.process import run_fairseq_train, time_updates
from fairseq_paraphrase.training.recipe import ENOUGH, Recipe, with_own_flags
from fairseq_paraphrase.training.record import other_run

DEFAULT_MINUTES = 20.0
HELD_OUT = 500  # examples for validation, and as many for the test, at most
TRAINING_SHARE = 0.88  # of the time left; the rest is for validation, saving and the test
START_UP_SECONDS = 15
LOG = "train.log"
NOT_PART_OF_THE_RUN = ("inputs", "out", "overwrite", "minutes")


@dataclass(frozen=True)
class Training(preparing.Preparation):
    minutes: float | None = None
    fairseq: str = ""  # further flags of fairseq-train


def beside(out: Path, suffix: str) -> Path:
    """A work folder for the model ``out``, which may be named like "."."""
    return Path(f"{out if out.name == out.resolve().name else out.resolve()}.{suffix}")


def train(job: Training, teacher: str | None = None) -> None:
    """``teacher`` names the model that wrote the targets, if one did."""
    start, work = time.monotonic(), beside(job.out, "training")
    own_flags = checked_flags(job)
    with working_in(work) as lock:
        plan = open_run(job, work)
        if plan.flags is None:
            recipe = recipe_for(work / "data", plan.unit, bart_of(job), student=bool(teacher))
            flags = [*recipe.model_flags(), "--seed", str(job.seed)]
            speed = time_updates([*folder_flags(work), *flags, *own_flags], work / LOG, lock)
            left = 60 * plan.minutes - (time.monotonic() - start) - START_UP_SECONDS
            flags += recipe.schedule_flags(speed, TRAINING_SHARE * left)
            plan.flags = with_own_flags(flags, own_flags, speed)
            plan.save(work)
        if not plan.trained:
            fit([*folder_flags(work), *plan.flags], work, lock)
            plan.trained = True
            plan.save(work)
        finish(plan, work, job.out, teacher)


def folder_flags(work: Path) -> list[str]:
    return [str(work / "data" / "bin"), "--user-dir", "fairseq_paraphrase", "--save-dir", str(work)]


def fit(arguments: list[str], work: Path, lock: list[int]) -> None:
    print(f"\n{shlex.join(['fairseq-train', *arguments])}\n", flush=True)
    try:
        run_fairseq_train(arguments, work / LOG, lock)
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise


def checked_flags(job: Training) -> list[str]:
    """Gives the user's own for fairseq-train."""
    preparing.check_flags(job)
    if job.tokens == "t5":
        raise InputError("--tokens t5 is for prepare and --arch pretrained_generator")
    try:
        return shlex.split(job.fairseq)
    except ValueError as error:
        raise InputError(f"--fairseq: {error}") from None


def open_run(job: Training, work: Path) -> Plan:
    """The run to resume, or a new one with its data prepared."""
    request = {k: str(v) for k, v in vars(job).items() if v and k not in NOT_PART_OF_THE_RUN}
    request["input"] = " ".join(map(sha256_of, job.inputs))
    earlier = Plan.load(work)
    # A run that failed before its first checkpoint has nothing to lose.
    resumable = earlier is not None and any(work.glob("checkpoint*.pt"))
    if earlier and resumable and not job.overwrite:
        changed = earlier.differences(request)
        changed |= set() if job.minutes in (None, earlier.minutes) else {"minutes"}
        if changed:
            raise other_run(work, changed)
        check_may_write(earlier, work, job.out)
        print("Training has finished already." if earlier.trained else f"Resuming from {work}")
        return earlier

    overwrite = job.overwrite or bool(earlier and earlier.request == request and earlier.overwrite)
    check_model_destination(job.out, overwrite)
    corpus = preparing.read_corpus(job)
    if bart_of(job) and corpus.unit != "pairs":
        raise InputError(f"{job.inputs[0]}: is plain text, and BART is trained on pairs")
    splits = preparing.split_corpus(job, corpus, HELD_OUT)  # bad input stops before anything goes
    clear(work)
    plan = Plan(request, job.minutes or DEFAULT_MINUTES, corpus.unit)
    plan.overwrite = overwrite and (job.out / CONFIG).exists()
    plan.save(work)
    preparing.write(job, corpus, splits, work / "data")
    return plan


def check_may_write(plan: Plan, work: Path, out: Path) -> None:
    """A run replaces a model only if it began with ``--overwrite``, and then only once."""
    check_model_destination(out, overwrite=True)
    if (out / CONFIG).exists() and not plan.overwrite:
        raise InputError(
            f"--out {out}: already holds a model; move it away to get that of the run in {work}, "
            "or train afresh and replace it with --overwrite"
        )


def bart_of(job: Training) -> str | None:
    return (job.pretrained or BART) if job.tokens == "bart" else None


def recipe_for(data: Path, unit: str, bart: str | None, student: bool) -> Recipe:
    import torch  # slow to import

    examples = json.loads((data / REPORT).read_text(encoding="utf-8"))["sizes"]["train"]
    if examples < ENOUGH[unit] and not bart:
        print(
            f"warning: {examples:,} {unit} are too few to learn a language from. The model will "
            f"reword only text very like them; aim for {ENOUGH[unit]:,} or more.",
            file=sys.stderr,
        )
    return Recipe(unit, examples, torch.cuda.is_available(), bart, student)


def finish(plan: Plan, work: Path, out: Path, teacher: str | None) -> None:
    with quietly():
        from fairseq_paraphrase.storage import card, stored_model
        from fairseq_paraphrase.training.finish import best_model, test_report

        model, history = best_model(work)
        report = test_report(model, work / "data" / "text", paired=plan.unit == "pairs")
    summary = {"Weights": history, "Test scores": report.scores}
    if teacher:
        summary = {"Teacher": f"The targets and references are outputs of {teacher}.", **summary}
    command = ["fairseq-train", "DATA", "--user-dir", "fairseq_paraphrase", *(plan.flags or ())]
    sections = {"Data": describe_prepared(work / "data"), "Training": shlex.join(command)}
    check_may_write(plan, work, out)
    stored_model.write_folder(
        model, card.model_card(model, sections | summary), out, overwrite=True
    )
    plan.overwrite = False
    plan.save(work)
    for text in (*summary.values(), report.examples):
        print(f"\n{text}")
    print(f"\nWrote {out}. It does not need {work}, which holds the checkpoints.")
    print(f"Try: fairseq-paraphrase generate --model {shlex.quote(str(out))} 'Your sentence.'")
