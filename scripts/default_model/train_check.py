"""Train the English check's adapter and its grammar head.

Usage: python -m default_model.train_check OUT [--start ADAPTER] --round N
"""

import argparse
import random
from collections.abc import Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from default_model.corpora import rows_in
from default_model.labelled_edits import LabelledEdits, labelled_edits
from default_model.optimizing import optimize
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.checks import edits
from fairseq_paraphrase.checks.entailment import Entailment, batches_of
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained import adapters, int8

BASE, RANK = "cross-encoder/nli-deberta-v3-xsmall", 16
BATCH_TOKENS = 640
RATES, WRITTEN_PARAPHRASES = (
    {1: 7e-4, 2: 7e-4, 3: 4e-4, 4: 6e-4},
    {1: 1200, 2: 1200, 3: 400, 4: 300},
)
FIRST, LATER = ("details", "order"), ("grammar_short", "grammar_prose", "speech_acts")
ROUNDS: dict[int, dict[str, float]] = {  # the share of each file that a round sees
    1: {"round1": 1, **dict.fromkeys(FIRST, 1)},
    2: {"round2": 1, **dict.fromkeys(FIRST, 1 / 3), **dict.fromkeys(LATER, 1)},
    3: {"round3": 1, "round2": 0.15, **dict.fromkeys(FIRST + LATER, 0.1)},
    4: {"round3": 0.15, "round2": 0.15, **dict.fromkeys(FIRST + LATER, 0.1)},
}
ROUND_WITH_EDITS = 4  # of the phrase table, which are read as the screen reads them
SENTENCES_WITH_EDITS = 10  # in a batch
KEPT_OF_EDITS = 0.7  # of that round's change; with all of it, the check overlooks swapped roles
SMOOTHING = 0.02  # some labels are wrong
UNKNOWN = -1.0
# Whether a sentence with a fault of grammar still means the same is often anybody's guess.
TARGETS = {"keep": (1, 1), "meaning": (0, 1), "grammar": (UNKNOWN, 0), "both": (0, 0)}
EDIT_TARGETS = TARGETS | {"meaning": (0, UNKNOWN)}  # a word in a wrong sense often reads badly too


class Example(NamedTuple):
    source: str
    candidate: str
    meaning: float
    grammar: float


def examples(round_: int, rng: random.Random) -> Iterator[Example]:
    shares = ROUNDS[round_]
    for name, rows in (rows_in("labelled") | rows_in("near_misses")).items():
        fault = (UNKNOWN, 0) if name.startswith("grammar") else (0, UNKNOWN)
        for source, first, second in rng.sample(rows, int(shares.get(name, 0) * len(rows))):
            if name.startswith("round"):
                yield Example(source, first, *TARGETS[second])
            else:
                yield from (Example(source, first, 1, 1), Example(source, second, *fault))
    written = [row for rows in rows_in("paraphrases").values() for row in rows]
    for source, *others in rng.sample(written, WRITTEN_PARAPHRASES[round_]):
        yield Example(source, rng.choice(others), 1, 1)


def cross_entropy(log_prob: Tensor, targets: Tensor) -> Tensor:
    """Summed over the targets that are known."""
    wanted = targets.clamp(SMOOTHING, 1 - SMOOTHING)
    log_rest = (-log_prob.clamp(max=-1e-6).expm1()).log()
    return -(wanted * log_prob + (1 - wanted) * log_rest)[targets != UNKNOWN].sum()


def new_model(start: Path | None) -> Entailment:
    model = Entailment(Base.find(BASE), grammar=True)
    read, width = model.reader(), model.classifier.in_features
    head = {"grammar.weight": torch.zeros(1, width), "grammar.bias": torch.tensor([-4.0])}
    adapters.fill_for_training(model, lambda it: head[it] if it in head else read(it), RANK)
    if start:
        model.load_state_dict(load_file(start))
    if int8.is_available(torch.device("cpu")):
        adapters.use_int8_products(model)
    return model


def summed_losses(meaning: Tensor, grammar: Tensor, targets: Sequence[Sequence[float]]) -> Tensor:
    wanted = torch.tensor(targets, dtype=torch.float32).T
    terms = cross_entropy(meaning, wanted[0]), cross_entropy(F.logsigmoid(grammar), wanted[1])
    return torch.stack(terms)


def losses_of_pairs(model: Entailment, batch: list[Example]) -> Tensor:
    pairs = (model.encode((it.source, it.candidate)) for it in batch)
    meaning, grammar = model.read([it for x, y in pairs for it in ((x, y), (y, x))])
    assert grammar is not None
    return summed_losses(meaning.view(-1, 2).sum(dim=1), grammar[::2], [it[2:] for it in batch])


def losses_of_edits(model: Entailment, batch: list[LabelledEdits]) -> Tensor:
    bundles = [
        edits.bundle(model, model.tokens_of(source), list(map(model.tokens_of, labels)))
        for source, labels in batch
    ]
    meaning, grammar = edits.read(model, bundles)
    assert grammar is not None
    targets = [EDIT_TARGETS[label] for it in batch for label in it.labels.values()]
    return summed_losses(meaning, grammar, targets)


def train(model: Entailment, round_: int, out: Path) -> None:
    rng = random.Random(round_)
    data = list(examples(round_, rng))
    rng.shuffle(data)
    encoded = [model.encode((it.source, it.candidate)) for it in data]
    batches = [
        partial(losses_of_pairs, model, [data[index] for index in batch])
        for batch in batches_of(encoded, BATCH_TOKENS)
    ]
    edited = labelled_edits("train") if round_ == ROUND_WITH_EDITS else []
    for start in range(0, len(edited), SENTENCES_WITH_EDITS):
        batches.append(partial(losses_of_edits, model, edited[start:][:SENTENCES_WITH_EDITS]))
    rng.shuffle(batches)
    size = (len(data) + sum(len(it.labels) for it in edited)) / len(batches)
    before = {name: it.clone() for name, it in model.state_dict().items()}
    optimize(model, batches, lambda losses: losses() / size, RATES[round_])
    share, after = KEPT_OF_EDITS if edited else 1.0, model.state_dict()
    save_file({name: it.lerp(after[name], share).half() for name, it in before.items()}, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--start", type=Path, help="the adapter of the round before")
    parser.add_argument("--round", type=int, choices=ROUNDS, required=True)
    args = parser.parse_args()
    keep_freed_memory()
    torch.manual_seed(args.round)
    train(new_model(args.start), args.round, args.out)


if __name__ == "__main__":
    main()
