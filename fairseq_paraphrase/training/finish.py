"""From a finished run to a tested model folder."""

from pathlib import Path
from typing import NamedTuple
from warnings import catch_warnings, simplefilter

from fairseq_paraphrase.errors import InputError, counted
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.scores import evaluate
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.engine import Engine
from fairseq_paraphrase.generators.native.generator import NativeGenerator
from fairseq_paraphrase.paraphraser import Paraphraser
from fairseq_paraphrase.results import ShortfallWarning
from fairseq_paraphrase.storage.card import training_history, updates_of
from fairseq_paraphrase.storage.checkpoint import read_checkpoint
from fairseq_paraphrase.storage.checkpoint_file import read_state
from fairseq_paraphrase.storage.stored_model import StoredModel

TESTED, TESTED_SLOWLY = 300, 20  # sentences, at most; BART takes seconds for each on a CPU
EXAMPLES = 5
UNCHECKED = "These outputs are unchecked; generate gives only those that pass its check."
NO_REFERENCES = "Plain text has no references: each sentence is its own, so read only the overlap."


class Report(NamedTuple):
    scores: str
    examples: str  # These are the user's own rows, so they must never reach the model folder.


def best_model(work: Path) -> tuple[StoredModel, str]:
    """The checkpoint that validated best, or else the last, and what its weights went through."""
    paths = [it for name in ("best", "last") if (it := work / f"checkpoint_{name}.pt").exists()]
    if not paths:
        raise InputError(f"{work}: training saved no checkpoint; see {work / 'train.log'}")
    total, state = updates_of(read_state(paths[-1])), read_state(paths[0])
    model = read_checkpoint(paths[0], state, work / "data")
    chosen = "that validated best" if paths[0].stem == "checkpoint_best" else "that was saved last"
    return model, (
        f"The run had {counted(total, 'update')}, and this is the checkpoint {chosen}.\n"
        f"{training_history(state)}\n"
        f"The model has {'its' if 'discriminator' in model.networks else 'no'} discriminator."
    )


def test_report(model: StoredModel, text: Path, paired: bool) -> Report:
    """Scores and examples of what ``generate --no-check`` gives on the held-out test set."""
    engine = Engine(model)
    slow = model.networks["generator"]["arch"] == "bart" and engine.device.type == "cpu"
    count = TESTED_SLOWLY if slow else TESTED
    sources, references = (read_lines(text / f"test.{side}")[:count] for side in ("src", "tgt"))
    paraphraser = Paraphraser(NativeGenerator(engine), check=False)
    with catch_warnings():
        simplefilter("ignore", ShortfallWarning)  # the scores show it, as copies
        outputs = [found[0].text for found in paraphraser.paraphrase(sources)]
    scores = str(evaluate(sources, [references], outputs, IBLEU_ALPHA)) + f"\n{UNCHECKED}"
    shown = list(zip(sources, outputs, strict=True))[:EXAMPLES]
    return Report(
        scores if paired else f"{scores}\n{NO_REFERENCES}",
        "\n".join(f"{source}\n  -> {output}" for source, output in shown),
    )
