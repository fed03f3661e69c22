"""Train the English check's adapter and its grammar head.

Usage: python -m default_model.train_check OUT [--start ADAPTER] --round N
"""

import argparse
import random
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from safetensors.torch import load_file, save_file
from torch import Tensor

from default_model.corpora import rows_in
from default_model.optimizing import optimize
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.checks.entailment import Entailment, batches_of
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained import adapters, int8

BASE, RANK = "cross-encoder/nli-deberta-v3-xsmall", 16
BATCH_TOKENS, RATE = 640, 7e-4
WRITTEN_PARAPHRASES = 1200  # in each round
FIRST_NEAR_MISSES = ("details", "order")
SMOOTHING = 0.02  # some labels are wrong
UNKNOWN = -1.0
# Whether a sentence with a fault of grammar still means the same is often anybody's guess.
TARGETS = {"keep": (1, 1), "meaning": (0, 1), "grammar": (UNKNOWN, 0), "both": (0, 0)}


class Example(NamedTuple):
    source: str
    candidate: str
    meaning: float
    grammar: float


def examples(round_: int, rng: random.Random) -> Iterator[Example]:
    """Each round has its own outputs of the generator. Round 2 repeats some near misses."""
    for rows in rows_in("labelled", f"round{round_}*").values():
        yield from (Example(source, output, *TARGETS[label]) for source, output, label in rows)
    for name, rows in rows_in("near_misses").items():
        if round_ == 1 and name not in FIRST_NEAR_MISSES:
            continue
        repeated = round_ > 1 and name in FIRST_NEAR_MISSES
        fault = (UNKNOWN, 0) if name.startswith("grammar") else (0, UNKNOWN)
        for source, same, other in rng.sample(rows, len(rows) // 3) if repeated else rows:
            yield from (Example(source, same, 1, 1), Example(source, other, *fault))
    written = [row for rows in rows_in("paraphrases").values() for row in rows]
    for source, *others in rng.sample(written, WRITTEN_PARAPHRASES):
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


def train(model: Entailment, data: list[Example], rng: random.Random, out: Path) -> None:
    rng.shuffle(data)
    encoded = [model.encode((it.source, it.candidate)) for it in data]
    batches = list(batches_of(encoded, BATCH_TOKENS))
    rng.shuffle(batches)

    def losses(batch: list[int]) -> Tensor:
        meaning, grammar = model.judge([encoded[index] for index in batch])
        assert grammar is not None
        targets = torch.tensor([data[index][2:] for index in batch], dtype=torch.float32).T
        terms = cross_entropy(meaning, targets[0]), cross_entropy(F.logsigmoid(grammar), targets[1])
        return torch.stack(terms) * len(batches) / len(data)

    optimize(model, batches, losses, RATE)
    save_file({name: it.half() for name, it in model.state_dict().items()}, out)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("out", type=Path)
    parser.add_argument("--start", type=Path, help="the adapter of the round before")
    parser.add_argument("--round", type=int, required=True)
    args = parser.parse_args()
    keep_freed_memory()
    torch.manual_seed(args.round)
    rng = random.Random(args.round)
    train(new_model(args.start), list(examples(args.round, rng)), rng, args.out)


if __name__ == "__main__":
    main()
