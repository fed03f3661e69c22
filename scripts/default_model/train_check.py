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
BATCH_TOKENS = 640
RATES, WRITTEN_PARAPHRASES = {1: 7e-4, 2: 7e-4, 3: 4e-4}, {1: 1200, 2: 1200, 3: 400}
FIRST, LATER = ("details", "order"), ("grammar_short", "grammar_prose", "speech_acts")
ROUNDS: dict[int, dict[str, float]] = {  # the share of each file that a round sees
    1: {"round1": 1, **dict.fromkeys(FIRST, 1)},
    2: {"round2": 1, **dict.fromkeys(FIRST, 1 / 3), **dict.fromkeys(LATER, 1)},
    3: {"round3": 1, "round2": 0.15, **dict.fromkeys(FIRST + LATER, 0.1)},
}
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


def train(model: Entailment, round_: int, out: Path) -> None:
    rng = random.Random(round_)
    data = list(examples(round_, rng))
    rng.shuffle(data)
    encoded = [model.encode((it.source, it.candidate)) for it in data]
    batches = list(batches_of(encoded, BATCH_TOKENS))
    rng.shuffle(batches)

    def losses(batch: list[int]) -> Tensor:
        pairs = (encoded[index] for index in batch)
        meaning, grammar = model.read([it for x, y in pairs for it in ((x, y), (y, x))])
        assert grammar is not None
        meaning, grammar = meaning.view(-1, 2).sum(dim=1), grammar[::2]
        targets = torch.tensor([data[index][2:] for index in batch], dtype=torch.float32).T
        terms = cross_entropy(meaning, targets[0]), cross_entropy(F.logsigmoid(grammar), targets[1])
        return torch.stack(terms) * len(batches) / len(data)

    optimize(model, batches, losses, RATES[round_])
    save_file({name: it.half() for name, it in model.state_dict().items()}, out)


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
