"""From users' files to a model folder in a given time, by way of fairseq-train."""

import json
import shlex
import sys
from collections import Counter
from dataclasses import replace
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.folders import clear, working_in
from fairseq_paraphrase.languages import language_of
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import CONFIG, check_model_destination
from fairseq_paraphrase.storage.prepared import REPORT
from fairseq_paraphrase.tokenizers.pretrained import BART
from fairseq_paraphrase.training import preparing, recipe, trial
from fairseq_paraphrase.training.deadline import Deadline, slowness
from fairseq_paraphrase.training.plan import DEFAULT_MINUTES, Plan, Training
from fairseq_paraphrase.training.process import run_fairseq_train, time_updates
from fairseq_paraphrase.training.record import beside

HELD_OUT, HELD_OUT_SLOWLY = 500, 100  # examples for validation, and as many for the test, at most
UPDATING_SHARE = 0.88  # of a new model's training; the rest is for validation and saving
# Seconds of one core: to start fairseq-train, and to validate, save and export when it has stopped.
OVERHEAD, PRETRAINED_OVERHEAD = 15, 30
MOST_TRIAL_SHARE = 0.35  # of the whole time
LANGUAGE_SAMPLE = 50  # sentences
LOG = "train.log"
PACKAGE = Path(__file__).parent.parent  # By its name alone, fairseq looks only beside itself.


def train(job: Training, teacher: str | None = None) -> None:
    """``teacher`` names the model that wrote the targets, if one did."""
    work, own_flags = beside(job.out, "training"), job.checked_flags()
    deadline = Deadline(job.minutes or DEFAULT_MINUTES, work / LOG)
    trial.check_destination(job.out)
    with working_in(work) as lock:
        plan = open_run(job, work, deadline)
        deadline.seconds = 60 * plan.minutes
        folders = [str(work / "data/bin"), "--user-dir", str(PACKAGE), "--save-dir", str(work)]
        # A length that the user asks for runs in full, and is still tested.
        timed = recipe.LENGTH_FLAGS.isdisjoint(it.partition("=")[0] for it in own_flags)
        if plan.flags is None:
            plan.flags = planned_flags(job, plan, work, folders, deadline, lock, bool(teacher))
            if timed:
                hours = training_seconds(job, plan, deadline) / 3600
                plan.flags += ["--stop-time-hours", f"{hours:.5f}"]
            plan.save(work)
        if not plan.trained:
            fit([*folders, *plan.flags], deadline, lock)
            plan.trained = True
            plan.save(work)
        if not timed:
            deadline.seconds += max(0, MOST_TRIAL_SHARE * deadline.seconds - deadline.left())
        deadline.say(f"Writing {job.out}")
        with quietly():
            from fairseq_paraphrase.training.finish import finish  # slow to import
        finish(job, plan, work, deadline, teacher)


def open_run(job: Training, work: Path, deadline: Deadline) -> Plan:
    """The run to resume, or a new one with its data prepared."""
    request, earlier = job.request(), Plan.load(work)
    # A run that failed before its first checkpoint has nothing to lose.
    if earlier and any(work.glob("checkpoint*.pt")) and not job.overwrite:
        earlier.check_resumable(job, work)
        print("Training has finished already." if earlier.trained else f"Resuming from {work}")
        return earlier

    overwrite = job.overwrite or bool(earlier and earlier.request == request and earlier.overwrite)
    check_model_destination(job.out, overwrite)
    corpus = preparing.read_corpus(job)
    sample = corpus.pairs[:: len(corpus.pairs) // LANGUAGE_SAMPLE + 1]
    languages = Counter(language_of(" ".join(pair), "en") for pair in sample)
    plan = Plan(request, job.minutes or DEFAULT_MINUTES, corpus.unit, prompt=job.prompt)
    plan.overwrite = overwrite and (job.out / CONFIG).exists()
    plan.language = max(languages, key=languages.__getitem__, default="en")
    plan.start = job.chosen_start(corpus, plan.language)
    with deadline.paused():  # for its download
        start = plan.starting_model()
    needs_pairs = (not start.is_base or start.prompt) if start else job.tokens == "bart"
    if needs_pairs and corpus.unit != "pairs":
        raise InputError(
            f"{job.inputs[0]}: is plain text, and this model is fine-tuned on pairs; "
            "for plain text, --from takes a BART or T5 without a prompt"
        )
    if start and Path(start.model) == job.out.resolve():
        raise InputError(f"--out {job.out}: is the model to start from; choose another name")
    splits = preparing.split_corpus(job, corpus, HELD_OUT_SLOWLY if start else HELD_OUT)
    clear(work)  # only now, as bad input must stop before anything goes
    plan.save(work)
    deadline.say(f"Preparing the data for {start.name if start else 'a new model'}")
    preparing.write(replace(job, **start.tokens) if start else job, corpus, splits, work / "data")
    return plan


def planned_flags(
    job: Training,
    plan: Plan,
    work: Path,
    folders: list[str],
    deadline: Deadline,
    lock: list[int],
    student: bool,
) -> list[str]:
    import torch  # these two are slow to import

    from fairseq_paraphrase.networks.pretrained import int8

    gpu, seed, own = torch.cuda.is_available(), ["--seed", str(job.seed)], job.checked_flags()
    if start := plan.starting_model():
        in_int8 = not gpu and int8.is_available(torch.device("cpu"))
        flags_for = recipe.fine_tuning_flags if plan.unit == "pairs" else recipe.autoencoder_flags
        return [*flags_for(start, gpu, in_int8), *seed, *own]

    examples = json.loads((work / "data" / REPORT).read_text(encoding="utf-8"))["sizes"]["train"]
    bart = (job.pretrained or BART) if job.tokens == "bart" else None
    if examples < (enough := recipe.ENOUGH[plan.unit]) and not bart:
        print(
            f"warning: {examples:,} {plan.unit} are too few to learn a language from. The model "
            f"will reword only text very like them; aim for {enough:,} or more.",
            file=sys.stderr,
        )
    new = recipe.Recipe(plan.unit, examples, gpu, bart, student)
    flags = [*new.model_flags(), *seed]
    deadline.say("Timing a few updates")
    speed = time_updates([*folders, *flags, *own], deadline.log, lock)
    flags += new.schedule_flags(speed, UPDATING_SHARE * training_seconds(job, plan, deadline))
    return recipe.with_own_flags(flags, own, speed)


def training_seconds(job: Training, plan: Plan, deadline: Deadline) -> float:
    """What the other stages leave. The trial comes last, and takes up what this misjudges."""
    start, slow = plan.starting_model(), slowness()
    pretrained = job.tokens == "bart" or bool(start and start.is_pretrained)
    left = deadline.left() - slow * (PRETRAINED_OVERHEAD if pretrained else OVERHEAD)
    testing = slow * trial.core_seconds(job, plan, pretrained)
    return max(1.0, left - min(testing, MOST_TRIAL_SHARE * deadline.seconds, left / 2))


def fit(arguments: list[str], deadline: Deadline, lock: list[int]) -> None:
    deadline.say("Training")
    print(f"\n{shlex.join(['fairseq-train', *arguments])}\n", flush=True)
    try:
        run_fairseq_train(arguments, deadline.log, lock)
    except KeyboardInterrupt:
        print("Stopped. The same command resumes from the last checkpoint.", file=sys.stderr)
        raise
