"""Paraphrasing through another language, with several pivots (Mallinson et al., 2017)."""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import torch
from torch import Tensor

from fairseq_paraphrase.generators.native.batches import as_source
from fairseq_paraphrase.generators.native.beam import beam_search
from fairseq_paraphrase.generators.native.engine import Choose, Engine, translate
from fairseq_paraphrase.generators.native.mixture import MixtureDecoding
from fairseq_paraphrase.generators.native.shortlist import Shortlist
from fairseq_paraphrase.generators.native.steering import Steering, token_bars
from fairseq_paraphrase.networks.network import Searchable
from fairseq_paraphrase.storage.loading import load_network
from fairseq_paraphrase.storage.stored_model import RoundTrip, StoredModel
from fairseq_paraphrase.tokenizers.vocabulary import UNK, Tokens

REMEMBERED = 20_000  # sentences whose pivots are kept; searches and rankings come back to them


class Pivots(NamedTuple):
    """A sentence's K likeliest translations, as the generator reads them."""

    tokens: list[Tokens]
    weights: list[float]  # log P(z|x), normalised over these K


class RoundTripEngine(Engine):
    """The ``translator`` goes there and the ``generator`` back. Tokens are those of the output."""

    def __init__(
        self, model: StoredModel, trip: RoundTrip, device: str | None, exact: bool
    ) -> None:
        super().__init__(model, device, exact)
        self.trip, self.translator = trip, load_network(model, "translator", self.device)
        self.search_tokens //= trip.pivots
        self.known: dict[Tokens, Pivots] = {}

    @cached_property
    def searcher(self) -> Searchable:
        return Pivoting(self)

    def translator_input(self, texts: Iterable[str]) -> Tensor:
        tokens = list(map(self.trip.source.encode, texts))
        return as_source(tokens, self.translator.most_positions).to(self.device)

    def pivots(self, sentences: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        """The generator's sources (B*K x S), and their weights (B x K)."""
        if len(self.known) > REMEMBERED:
            self.known.clear()
        if new := [it for it in dict.fromkeys(sentences) if it not in self.known]:
            self.known.update(zip(new, self.search_pivots(new), strict=True))
        found = [self.known[it] for it in sentences]
        source = as_source([z for it in found for z in it.tokens], self.network.most_positions)
        return source.to(self.device), torch.tensor([it.weights for it in found]).to(self.device)

    def search_pivots(self, sentences: Sequence[Tokens]) -> list[Pivots]:
        source, count = self.translator_input(map(self.decode, sentences)), self.trip.pivots
        size, (_, written, read, _) = len(self.trip.written.dictionary), self.trip
        never = torch.zeros(size, dtype=torch.bool, device=self.device)
        unknown = torch.arange(size, device=self.device) == UNK
        steering = Steering(token_bars(unknown, never, never), [()] * len(source))
        everything = Shortlist.whole(self.translator.output, source, size)
        limits = [2 * len(tokens) + 10 for tokens in sentences]
        results = []
        for found in beam_search(self.translator, source, everything, steering, count, limits):
            gap = count - len(found)  # where the search found fewer
            totals = [it.score * (len(it.tokens) + 1) for it in found] + [-math.inf] * gap
            weights = torch.tensor(totals if found else [0.0] * count).log_softmax(0).tolist()
            tokens = [read.encode(written.decode(it.tokens)) for it in found]
            results.append(Pivots(tokens + [()] * gap, weights))
        return results

    def pair_scores(
        self, sources: Sequence[Tokens], sentences: Tensor, targets: Sequence[Tokens]
    ) -> tuple[Tensor, Tensor]:
        """P(y|x) is taken as the sum over the pivots z of w(z) P(y|z)."""
        (source, weights), count = self.pivots(sources), self.trip.pivots
        scores = [self.generator_scores(source[z::count], sentences, targets) for z in range(count)]
        totals = torch.stack([total for total, _ in scores], dim=1) + weights[sentences]
        return totals.logsumexp(dim=1), scores[0][1]

    def sample_batch(self, sentences: list[Tokens], choose: Choose | None) -> list[str]:
        """One pivot each, drawn like the output."""
        return self.back(self.there(list(map(self.decode, sentences)), choose), choose)

    def there(self, texts: Sequence[str], choose: Choose | None) -> list[str]:
        source = self.translator_input(texts)
        return translate(self.translator, source, self.trip.written, choose, growth=2)

    def back(self, texts: Sequence[str], choose: Choose | None) -> list[str]:
        tokens = list(map(self.trip.read.encode, texts))
        source = as_source(tokens, self.generator.most_positions).to(self.device)
        return translate(self.generator, source, self.language, choose)


class Pivoting:
    """The whole round trip, as one network for the search."""

    output = None

    def __init__(self, engine: RoundTripEngine) -> None:
        self.engine, self.most_positions = engine, engine.network.most_positions

    def start(self, source: Tensor, overlap: float | None = None) -> MixtureDecoding:
        engine = self.engine
        sentences = [tuple(token for token in row if token >= UNK) for row in source.tolist()]
        return MixtureDecoding(engine.network, len(engine.dictionary), *engine.pivots(sentences))
