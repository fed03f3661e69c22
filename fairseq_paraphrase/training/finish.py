"""From a finished run to a tested model folder."""

from collections.abc import Mapping
from pathlib import Path
from warnings import catch_warnings, simplefilter

from fairseq_paraphrase.corpus.text import read_lines
from fairseq_paraphrase.data.checkpoint_file import read_state
from fairseq_paraphrase.decoding.engine import Engine
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.scores import evaluate
from fairseq_paraphrase.paraphraser import Paraphraser
from fairseq_paraphrase.results import ShortfallWarning
from fairseq_paraphrase.storage.checkpoint import read_checkpoint
from fairseq_paraphrase.storage.stored_model import StoredModel

TESTED, TESTED_SLOWLY = 300, 20  # sentences, at most; BART takes seconds for each on a CPU
EXAMPLES = 5
NO_REFERENCES = "Plain text has no references: each sentence is its own, so read only the overlap."


def best_model(work: Path) -> StoredModel:
    """The generator that validated best, with the discriminator that trained longest."""
    paths = [work / f"checkpoint_{name}.pt" for name in ("best", "last")]
    found = [read_checkpoint(p, read_state(p), work / "data") for p in paths if p.exists()]
    best, last = found[0], found[-1]
    generator = {name: t for name, t in best.weights.items() if name.startswith("generator.")}
    last.weights |= generator
    return last


def test_report(model: StoredModel, text: Path, paired: bool) -> Mapping[str, str]:
    """Scores and examples of what ``generate`` gives on the held-out test set."""
    engine = Engine(model)
    slow = model.networks["generator"]["arch"] == "bart" and engine.device.type == "cpu"
    count = TESTED_SLOWLY if slow else TESTED
    sources, references = (read_lines(text / f"test.{side}")[:count] for side in ("src", "tgt"))
    with catch_warnings():
        simplefilter("ignore", ShortfallWarning)  # the scores show it, as copies
        outputs = [found[0].text for found in Paraphraser(engine).paraphrase(sources)]
    scores = str(evaluate(sources, [references], outputs, IBLEU_ALPHA))
    shown = list(zip(sources, outputs, strict=True))[:EXAMPLES]
    return {
        "Test scores": scores if paired else f"{scores}\n{NO_REFERENCES}",
        "Examples": "\n".join(f"{source}\n  -> {output}" for source, output in shown),
    }
