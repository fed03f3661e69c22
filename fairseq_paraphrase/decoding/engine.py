"""A trained model as functions of text: probabilities, encoder features and samples."""

from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.data.data_utils import collate_tokens
from fairseq.models.fconv import FConvDecoder
from torch import Tensor

from fairseq_paraphrase.decoding.greedy import greedy_decode
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.storage.architectures import load_networks
from fairseq_paraphrase.storage.checkpoint import read_checkpoint, read_state
from fairseq_paraphrase.storage.stored_model import StoredModel, read_folder

Tokens = tuple[int, ...]  # a sentence, without its end mark

LOGIT_ROWS = 256  # at a time, which stay in the cache
SORTING_WINDOW = 512  # pairs that are sorted by length together; neighbours often share a source


class LogProbability(NamedTuple):
    total: float  # natural logarithm
    tokens: int  # with the end mark

    @property
    def per_token(self) -> float:
        return self.total / self.tokens


class Engine:
    def __init__(self, model: StoredModel, device: str | None = None) -> None:
        networks: Any = load_networks(model)
        try:
            self.device = torch.device(device or ("cuda" if torch.cuda.is_available() else "cpu"))
            networks.to(self.device)
        except (RuntimeError, AssertionError) as error:
            raise InputError(f"device {device}: {str(error).splitlines()[0]}") from None
        self.generator: Any = networks["generator"]
        self.discriminator: Any = getattr(networks, "discriminator", None)
        self.generator.make_generation_fast_(need_attn=False)
        self.dictionary, self.tokenizer = model.dictionary, model.tokenizer
        self.most_tokens: int = min(self.generator.max_positions()) - 2
        self.longest_input = min(model.longest_input, self.most_tokens)
        self.scale = 1 if self.device.type == "cpu" else 8  # of batches

    @classmethod
    def load(cls, path: Path, device: str | None = None) -> "Engine":
        model = read_folder(path) if path.is_dir() else read_checkpoint(path, read_state(path))
        return cls(model, device)

    def encode(self, text: str) -> Tokens:
        pieces = self.tokenizer.encode(text.encode(errors="replace").decode()).split()
        return tuple(map(self.dictionary.index, pieces))

    def too_long(self, texts: Sequence[str]) -> str | None:
        """Why these texts cannot be read whole, if they cannot. A token has at least one byte."""
        if any(4 * len(t) > self.most_tokens < len(self.encode(t)) for t in texts):
            return f"a side has more than the {self.most_tokens:,} tokens that the model can read"
        return None

    def decode(self, tokens: Sequence[int]) -> str:
        return self.tokenizer.decode(" ".join(self.dictionary.symbols[token] for token in tokens))

    def pad(self, sentences: Sequence[Tokens], left: bool = False, shift: bool = False) -> Tensor:
        """A batch with end marks; ``shift`` moves them to the front, as a decoder's input."""
        pad, eos = self.dictionary.pad(), self.dictionary.eos()
        rows = [torch.tensor([*tokens[: self.most_tokens], eos]) for tokens in sentences]
        return collate_tokens(rows, pad, eos, left, shift).to(self.device)

    def source_batch(self, sentences: Sequence[Tokens]) -> tuple[Tensor, Tensor]:
        tokens = self.pad(sentences, left=True)
        return tokens, tokens.ne(self.dictionary.pad()).sum(dim=1)

    def in_batches(
        self,
        work: Callable[[list[Any]], Any],
        items: Sequence[Any],
        sizes: Sequence[int],
        most: int,
    ) -> list[Any]:
        """``work``'s result for each item, in order, from batches of about ``most`` tokens."""
        results: list[Any] = [None] * len(items)
        with torch.no_grad():
            for batch in by_length(sizes, most * self.scale):
                for index, result in zip(batch, work([items[i] for i in batch]), strict=True):
                    results[index] = result
        return results

    def log_probabilities(self, pairs: Sequence[tuple[str, str]]) -> list[LogProbability]:
        """log P(y|x) for each (x, y)."""
        tokens = {text: self.encode(text) for text in {text for pair in pairs for text in pair}}
        return self.score_tokens([(tokens[x], tokens[y]) for x, y in pairs])

    def score_tokens(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[LogProbability]:
        results = []
        for start in range(0, len(pairs), SORTING_WINDOW):
            window = pairs[start : start + SORTING_WINDOW]
            sizes = [max(len(y), len(x) // 4) + 1 for x, y in window]
            results += self.in_batches(self._score_batch, window, sizes, 1200)
        return results

    def _score_batch(self, pairs: list[tuple[Tokens, Tokens]]) -> list[LogProbability]:
        rows = {x: row for row, x in enumerate(sorted({x for x, _ in pairs}))}
        encoder, targets = self.generator.encoder, [y for _, y in pairs]
        encoded = encoder.reorder_encoder_out(
            encoder(*self.source_batch(list(rows))),
            torch.tensor([rows[x] for x, _ in pairs], device=self.device),
        )
        decoder, target, prefix = (
            self.generator.decoder,
            self.pad(targets),
            self.pad(targets, shift=True),
        )
        if isinstance(decoder, FConvDecoder) and decoder.fc3 is not None:  # has no separate steps
            states, to_logits = decoder(prefix, encoded)[0], torch.nn.Identity()
        else:
            states, to_logits = decoder.extract_features(prefix, encoded)[0], decoder.output_layer
        real, block = target.ne(self.dictionary.pad()), LOGIT_ROWS * self.scale
        losses = [
            F.cross_entropy(to_logits(part).float(), wanted, reduction="none")
            for part, wanted in zip(
                states[real].split(block), target[real].split(block), strict=True
            )
        ]
        counts = real.sum(dim=1).tolist()
        parts = torch.cat(losses).cpu().split(counts)
        return [LogProbability(-float(part.sum()), len(part)) for part in parts]

    def fake_probabilities(self, pairs: Sequence[tuple[Tokens, Tokens]]) -> list[list[float]]:
        """The discriminator's verdict on each token of y and on its end mark."""

        def judge(batch: list[tuple[Tokens, Tokens]]) -> list[list[float]]:
            sources, targets = zip(*batch, strict=True)
            (logits,) = self.discriminator(*self.source_batch(sources), [self.pad(targets)])
            rows = logits.sigmoid().tolist()
            return [row[: len(y) + 1] for row, y in zip(rows, targets, strict=True)]

        return self.in_batches(judge, pairs, [max(map(len, pair)) + 1 for pair in pairs], 4000)

    def features(self, texts: Sequence[str]) -> np.ndarray:
        """The mean of the encoder's output vectors for each text: N x C."""

        def mean_vectors(batch: list[Tokens]) -> np.ndarray:
            vectors, padding = encoder_vectors(self.generator.encoder(*self.source_batch(batch)))
            weights = (~padding).float()[:, :, None]
            return ((vectors * weights).sum(dim=1) / weights.sum(dim=1)).cpu().numpy()

        sentences = list(map(self.encode, texts))
        sizes = [len(tokens) + 1 for tokens in sentences]
        return np.stack(self.in_batches(mean_vectors, sentences, sizes, 3000))

    def sample(self, texts: Sequence[str], temperature: float, seed: int) -> list[str]:
        """One output for each text, with no steering or filtering. Temperature 0 is greedy."""
        random = torch.Generator(self.device).manual_seed(seed)

        def draw(logits: Tensor) -> Tensor:
            cumulative = (logits.float() / temperature).softmax(dim=1).cumsum(dim=1)
            points = torch.rand(len(logits), 1, generator=random, device=self.device)
            return torch.searchsorted(cumulative, (1 - points) * cumulative[:, -1:]).squeeze(1)

        def decode(batch: list[Tokens]) -> list[str]:
            source, lengths = self.source_batch(batch)
            steps, choose = 3 * source.size(1) // 2 + 8, draw if temperature else None
            rows = greedy_decode(self.generator, source, lengths, steps, choose).tolist()
            return list(map(self.decode, rows))

        sentences = list(map(self.encode, texts))
        return self.in_batches(decode, sentences, [len(tokens) + 1 for tokens in sentences], 4000)


def by_length(sizes: Sequence[int], most: int) -> Iterator[list[int]]:
    """Indices in batches of like size, the longest first, each ``most`` padded tokens or fewer."""
    order, start = sorted(range(len(sizes)), key=lambda index: -sizes[index]), 0
    while start < len(order):
        count = max(1, most // sizes[order[start]])
        yield order[start : start + count]
        start += count


def encoder_vectors(output: Any) -> tuple[Tensor, Tensor]:
    """B x S x C and the padding mask B x S, from the layout of any supported encoder."""
    if not isinstance(output, dict):  # LSTM
        return output[0].transpose(0, 1), output[3].T
    vectors, padding = output["encoder_out"][0], output["encoder_padding_mask"]
    if isinstance(padding, list):  # Transformer
        return vectors.transpose(0, 1), padding[0]
    return vectors, torch.zeros_like(vectors[:, :, 0]).bool() if padding is None else padding
