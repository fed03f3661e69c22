"""Teach a model folder's adapter to prefer those of its own outputs that were labelled "keep".

Usage: python -m default_model.calibrate MODEL OUT

The loss is the likelihood of the kept outputs, and a ranking loss between kept and faulty outputs
for one input, on the mean log-probabilities by which the search ranks.
"""

import random
import sys
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import torch
import torch.nn.functional as F
from torch import Tensor

from default_model.corpora import rows_in
from default_model.optimizing import optimize
from fairseq_paraphrase.allocator import keep_freed_memory
from fairseq_paraphrase.generators.native.batches import by_length, padded
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.networks.pretrained import adapters, int8
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.networks.pretrained.families import Shape
from fairseq_paraphrase.networks.pretrained.loading import weight_reader
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.storage.stored_model import StoredModel, halved, read_folder, write_folder
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Tokens
from fairseq_paraphrase.words import changed_share

PREFIX = "generator.network."
RATE, BATCH_TOKENS, SAMPLED = 3e-4, 220, 2000
SHARPNESS, RANKING_WEIGHT = 5.0, 1.0
LEAST_CHANGE = 0.18  # of a kept output, or the model would learn that copying is safest


class Group(NamedTuple):
    source: Tokens
    kept: list[Tokens]
    faulty: list[Tokens]


def groups(language: Language) -> Iterator[Group]:
    by_source = defaultdict(list)
    for rows in rows_in("labelled", "round[12]").values():
        for source, output, label in rows:
            by_source[source].append((output, label))
    for source, own in by_source.items():
        kept = [
            y for y, label in own if label == "keep" and changed_share(source, y) >= LEAST_CHANGE
        ]
        faulty = [y for y, label in own if label != "keep"]
        if kept:
            sides = (list(map(language.encode, it)) for it in (kept, faulty))
            yield Group(language.encode(source), *sides)


def network_of(model: StoredModel) -> EncoderDecoder:
    settings = model.networks["generator"]
    trained = {name.removeprefix(PREFIX): it for name, it in model.weights.items()}
    shape, rank = Shape(**settings["shape"]), len(trained["encoder.layers.0.own.key.down"])
    with torch.device("meta"):
        network = EncoderDecoder(shape, len(model.dictionary))
    adapters.fill_for_training(network, weight_reader(settings, trained), rank)
    network.load_state_dict({name: trained[name] for name in network.state_dict()})
    if int8.is_available(torch.device("cpu")):
        adapters.use_int8_products(network)
    return network


def losses(network: EncoderDecoder, batch: list[Group]) -> Tensor:
    outputs = [(row, y, y in it.kept) for row, it in enumerate(batch) for y in it.kept + it.faulty]
    rows, kept = (torch.tensor([it[index] for it in outputs]) for index in (0, 2))
    source = padded([(*it.source, EOS) for it in batch], left=True)
    prefix, target = (
        padded([(EOS, *it[1]) for it in outputs]),
        padded([(*it[1], EOS) for it in outputs]),
    )
    (features,), weight = network.features(source, [prefix], rows), network.output.weight
    nll = token_nll(features, Dense(weight, torch.zeros(len(weight))), target, source, PAD, SAMPLED)
    mean = nll.sum(dim=1) / target.ne(PAD).sum(dim=1)
    rivals = (rows[:, None] == rows) & kept[:, None] & ~kept
    ranking = F.softplus(SHARPNESS * (mean[:, None] - mean))[rivals].sum()
    return torch.stack([mean[kept].sum(), RANKING_WEIGHT * ranking]) / len(batch)


def main(folder: Path, out: Path) -> None:
    keep_freed_memory()
    torch.manual_seed(1)
    model, rng = read_folder(folder), random.Random(1)
    network, data = network_of(model), list(groups(Language(model.dictionary, model.tokenizer)))
    rng.shuffle(data)
    sizes = [len(it.source) + 1 for it in data]
    batches = [[data[index] for index in batch] for batch in by_length(sizes, BATCH_TOKENS)]
    rng.shuffle(batches)
    optimize(network, batches, lambda batch: losses(network, batch), RATE)
    model.weights = halved(model.weights | network.state_dict(prefix=PREFIX))
    write_folder(model, (folder / "README.md").read_text(encoding="utf-8"), out, overwrite=False)


if __name__ == "__main__":
    main(*map(Path, sys.argv[1:3]))
