"""From a finished run to a tested model folder."""

import shlex
from pathlib import Path

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.formats.writing import replacing
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage import card
from fairseq_paraphrase.storage.checkpoint import read_checkpoint
from fairseq_paraphrase.storage.checkpoint_file import read_state
from fairseq_paraphrase.storage.location import CARD
from fairseq_paraphrase.storage.prepared import describe_prepared
from fairseq_paraphrase.storage.stored_model import StoredModel, halved, write_folder
from fairseq_paraphrase.training import summary
from fairseq_paraphrase.training.deadline import Deadline
from fairseq_paraphrase.training.plan import Plan, Training
from fairseq_paraphrase.training.process import STOPPED
from fairseq_paraphrase.training.record import beside
from fairseq_paraphrase.training.search_settings import tuning_for
from fairseq_paraphrase.training.trial import FOLDER, run_trial


def finish(job: Training, plan: Plan, work: Path, deadline: Deadline, teacher: str | None) -> None:
    """The model is written before it is tested, so the test is of the very folder."""
    with quietly():
        model, history = best_model(work)
    command = ["fairseq-train", "DATA", "--user-dir", "fairseq_paraphrase", *(plan.flags or ())]
    told = {"Teacher": f"The targets and references are outputs of {teacher}."} if teacher else {}
    if start := plan.starting_model():
        told["Start"] = f"It was fine-tuned from {start.name}, whose terms apply too."
        command = ["START" if it == start.model else it for it in command]
        model.own_tuning = tuning_for(start, plan.language) if plan.unit == "pairs" else {}
        model.weights = halved(model.weights) if start.adapter else model.weights
    timed_out = STOPPED.encode() in deadline.log.read_bytes()
    told["Weights"] = history + "\nThe deadline cut training short." * timed_out
    sections = {"Data": describe_prepared(work / "data"), "Training": shlex.join(command)}
    plan.check_may_write(work, job.out)
    write_folder(model, card.model_card(model, sections | told), job.out, overwrite=True)
    plan.overwrite = False
    plan.save(work)

    trial = run_trial(job, plan, work / "data" / "text", deadline)
    told["Test scores"] = summary.scores(trial, paired=plan.unit == "pairs")
    with replacing(job.out / CARD) as file:
        file.write(card.model_card(model, sections | told).encode(errors="replace").decode())
    summary.write_report(trial, deadline.log, report := beside(job.out, FOLDER))
    # The examples are the user's own rows, so they must never reach the model folder.
    print(*(f"\n{it}" for it in (summary.examples(trial), *told.values()) if it), "", sep="\n")
    deadline.say(f"Wrote {job.out}. It does not need {work}, which holds the checkpoints.")
    if trial.sources:
        print(f"The test's outputs are in {report}; open {report / summary.PAGE} to read them.")
    print(f"Try: fairseq-paraphrase generate --model {shlex.quote(str(job.out))} 'Your sentence.'")


def best_model(work: Path) -> tuple[StoredModel, str]:
    """The checkpoint that validated best, or else the last, and what its weights went through."""
    paths = [it for name in ("best", "last") if (it := work / f"checkpoint_{name}.pt").exists()]
    if not paths:
        raise InputError(f"{work}: training saved no checkpoint; see {work / 'train.log'}")
    total, state = card.updates_of(read_state(paths[-1])), read_state(paths[0])
    model = read_checkpoint(paths[0], state, work / "data")
    chosen = "that validated best" if paths[0].stem == "checkpoint_best" else "that was saved last"
    return model, (
        f"The run had {counted(total, 'update')}, and this is the checkpoint {chosen}.\n"
        f"{card.training_history(state)}\n"
        f"The model has {'its' if 'discriminator' in model.networks else 'no'} discriminator."
    )
