"""A trained model as functions of text: probabilities, encoder features and samples."""

from collections.abc import Callable, Sequence
from functools import cached_property, partial
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from torch import Tensor

from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.generators.native.batches import by_length, padded, within_memory
from fairseq_paraphrase.generators.native.beam import Hypothesis, beam_search
from fairseq_paraphrase.generators.native.greedy import draw_columns, greedy_decode
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.generators.native.steering import Steering
from fairseq_paraphrase.networks.network import Network, Searchable
from fairseq_paraphrase.networks.pointer import nll_with_copying, split_pointer
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.storage.loading import load_network
from fairseq_paraphrase.storage.stored_model import StoredModel
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, Tokens

GROWTH, SLACK = 1.5, 8  # an output has at most this many tokens per source token, and these more
LOGIT_ROWS = 256  # at a time, which stay in the cache
SORTING_WINDOW = 512  # pairs that are sorted by length together; neighbours often share a source

Choose = Callable[[Tensor], Tensor]  # a column for each row of logits


class LogProbability(NamedTuple):
    total: float  # natural logarithm
    tokens: int  # with the end mark

    @property
    def per_token(self) -> float:
        return self.total / self.tokens


class Engine:
    """Only ``search`` approximates, and not if ``exact``; but see ``approximate_scores``."""

    search_tokens = 6000  # of the sources in a search's batch, at beam 1

    def __init__(self, model: StoredModel, device: str | None = None, exact: bool = False) -> None:
        self.model, self.device, self.exact = model, choose_device(device), exact
        self.in_int8 = model.is_pretrained and not exact and int8.is_available(self.device)
        dtype = torch.int8 if self.in_int8 else torch.float32
        self.network = load_network(model, "generator", self.device, dtype)
        self.shortlisted = None if exact else model.tuning.shortlist
        if model.is_pretrained:  # it keeps far more for each token, and is fast in small batches
            self.search_tokens //= 14
        self.discriminator: Any = None
        if "discriminator" in model.networks:
            self.discriminator = load_network(model, "discriminator", self.device)
        self.dictionary, self.tokenizer = model.dictionary, model.tokenizer
        self.language = Language(model.dictionary, model.tokenizer)
        self.encode, self.decode = self.language.encode, self.language.decode
        self.most_tokens = self.network.most_positions - 2
        self.longest_input = min(model.longest_input, self.most_tokens)
        self.has_fixed_latent = bool(getattr(self.network, "latent_positions", 0))
        self.scale = 1 if self.device.type == "cpu" else 8  # of batches

    @cached_property
    def generator(self) -> Network:
        """The network in float32."""
        return load_network(self.model, "generator", self.device) if self.in_int8 else self.network

    @cached_property
    def to_logits(self) -> Callable[..., Tensor]:
        layer: Any = self.generator.output or torch.nn.Identity()
        return layer

    def approximate_scores(self) -> None:
        """From here on, probabilities have the search's 8-bit products, if it has those."""
        if self.in_int8 and (output := self.network.output):
            self.generator, self.to_logits = self.network, int8.Int8Linear(*output)

    @cached_property
    def head(self) -> int8.Int8Linear | None:
        """The output layer for the shortlist's commonest tokens, if that runs in 8 bits."""
        output = self.network.output
        return (
            int8.Int8Linear(output.weight[: self.shortlisted]) if self.in_int8 and output else None
        )

    @cached_property
    def searcher(self) -> Searchable:
        if self.exact or self.device.type != "cuda" or self.model.is_pretrained:
            return self.network
        return load_network(self.model, "generator", self.device, torch.float16)

    def too_long(self, texts: Sequence[str]) -> str | None:
        """Why these texts cannot be read whole, if they cannot. A token has at least one byte."""
        if any(4 * len(t) > self.most_tokens < len(self.encode(t)) for t in texts):
            return f"a side has more than the {self.most_tokens:,} tokens that the model can read"
        return None

    def pad(self, sentences: Sequence[Tokens], left: bool = False, shift: bool = False) -> Tensor:
        """A batch with end marks; ``shift`` moves them to the front, as a decoder's input."""
        cut = (tokens[: self.most_tokens] for tokens in sentences)
        rows = [(EOS, *tokens) if shift else (*tokens, EOS) for tokens in cut]
        return padded(rows, left=left).to(self.device)

    def in_batches(
        self,
        work: Callable[[list[Any]], Any],
        items: Sequence[Any],
        sizes: Sequence[int],
        most: int,
    ) -> list[Any]:
        """``work``'s result for each item, in order, from batches of about ``most`` tokens."""
        results: list[Any] = [None] * len(items)
        with torch.inference_mode():
            for batch in by_length(sizes, most * self.scale):
                found = within_memory(work, [items[index] for index in batch])
                for index, result in zip(batch, found, strict=True):
                    results[index] = result
        return results

    def search(
        self,
        sentences: Sequence[Tokens],
        steering: Steering,
        beam: int,
        limits: Sequence[int],
        overlap: float | None = None,
    ) -> list[list[Hypothesis]]:
        """One batch."""
        source = self.pad(sentences, left=True)
        first = source if steering.penalties is None else steering.penalties.tokens
        shortlist = self.shortlist(torch.cat([first, steering.progress.owed], dim=1))
        return beam_search(self.searcher, source, shortlist, steering, beam, limits, overlap)

    def shortlist(self, own: Tensor) -> Shortlist:
        size = len(self.dictionary)
        return Shortlist(self.searcher.output, own, size, self.shortlisted, self.head)

    def log_probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbability]:
        """log P(y|x) for each (x, y)."""
        tokens = {text: self.encode(text) for text in {text for pair in pairs for text in pair}}
        return self.score_tokens([(tokens[x], tokens[y]) for x, y in pairs])

    def score_tokens(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[LogProbability]:
        results = []
        for start in range(0, len(pairs), SORTING_WINDOW):
            window = pairs[start : start + SORTING_WINDOW]
            sizes = [max(len(y), len(x) // 4) + 1 for x, y in window]
            results += self.in_batches(self.score_batch, window, sizes, 1200)
        return results

    def score_batch(self, pairs: list[tuple[Tokens, Tokens]]) -> list[LogProbability]:
        rows = {x: row for row, x in enumerate(sorted({x for x, _ in pairs}))}
        sentences = torch.tensor([rows[x] for x, _ in pairs], device=self.device)
        totals, tokens = self.pair_scores(list(rows), sentences, [y for _, y in pairs])
        return list(map(LogProbability, totals.tolist(), tokens.tolist()))

    def pair_scores(
        self, sources: Sequence[Tokens], sentences: Tensor, targets: Sequence[Tokens]
    ) -> tuple[Tensor, Tensor]:
        """Each target's log-probability and length. ``sentences`` names each one's source."""
        return self.generator_scores(self.pad(sources, left=True), sentences, targets)

    def generator_scores(
        self, source: Tensor, sentences: Tensor, targets: Sequence[Tokens]
    ) -> tuple[Tensor, Tensor]:
        output = self.generator.output
        (features,) = self.generator.features(source, [self.pad(targets, shift=True)], sentences)
        features, pointer = split_pointer(features, output.weight.size(1) if output else None)
        target = self.pad(targets)
        real, block = target.ne(PAD), LOGIT_ROWS * self.scale
        losses = [
            F.cross_entropy(self.to_logits(part), wanted, reduction="none")
            for part, wanted in zip(
                features[real].split(block), target[real].split(block), strict=True
            )
        ]
        nll = torch.zeros_like(real, dtype=torch.float32).masked_scatter(real, torch.cat(losses))
        if pointer is not None:
            nll = nll_with_copying(nll, pointer, source[sentences], target) * real
        return -nll.sum(dim=1), real.sum(dim=1)

    def fake_probabilities(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[list[float]]:
        """The discriminator's verdict on each token of y and on its end mark."""

        def judge(batch: list[tuple[Tokens, Tokens]]) -> list[list[float]]:
            sources, targets = zip(*batch, strict=True)
            source, target = self.pad(sources, left=True), self.pad(targets)
            (features,) = self.discriminator.features(source, [target])
            rows = self.discriminator.output(features).squeeze(2).sigmoid().tolist()
            return [row[: len(y) + 1] for row, y in zip(rows, targets, strict=True)]

        return self.in_batches(judge, pairs, [max(map(len, pair)) + 1 for pair in pairs], 4000)

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of each text's latent vectors (N x C), if the model ``has_fixed_latent``."""
        network: Any = self.generator

        def mean_vectors(batch: list[Tokens]) -> np.ndarray:
            vectors, _ = network.vectors(self.pad(batch, left=True))
            return vectors.mean(dim=1).cpu().numpy()

        sentences = list(map(self.encode, texts))
        sizes = [len(tokens) + 1 for tokens in sentences]
        return np.stack(self.in_batches(mean_vectors, sentences, sizes, 3000))

    def sample(self, texts: Sequence[str], temperature: float, seed: int) -> list[str]:
        """One output for each text, with no steering or filtering. Temperature 0 is greedy."""
        random = torch.Generator(self.device).manual_seed(seed)

        def draw(logits: Tensor) -> Tensor:
            return draw_columns(logits / temperature, random)

        decode = partial(self.sample_batch, choose=draw if temperature else None)
        sentences = list(map(self.encode, texts))
        return self.in_batches(decode, sentences, [len(tokens) + 1 for tokens in sentences], 4000)

    def sample_batch(self, sentences: list[Tokens], choose: Choose | None) -> list[str]:
        return translate(self.generator, self.pad(sentences, left=True), self.language, choose)


def translate(
    network: Network, source: Tensor, into: Language, choose: Choose | None, growth: float = GROWTH
) -> list[str]:
    """Token by token, over the whole vocabulary. Without ``choose`` it is greedy."""
    everything = Shortlist.whole(network.output, source, len(into.dictionary))
    steps = int(growth * source.size(1)) + SLACK
    rows = greedy_decode(network, source, everything, steps, choose).tolist()
    return list(map(into.decode, rows))
