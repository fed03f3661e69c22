"""Vectors for the pieces of two languages, from a multilingual encoder such as mBERT.

In the middle layers of such a model, translations lie close together once each language's mean is
taken away (Libovický et al., 2020).
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
import torch
from tqdm import tqdm

from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.generators.native.batches import by_length
from fairseq_paraphrase.hub import from_pretrained, transformers_folder
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.networks.transformers.loading import load_model
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vectors import with_equal_lengths

DEPTH = 2 / 3  # of the layers; mBERT's sixth and eighth translate better than its fourth
CONTEXTS = 4  # sentences of each language in which a piece is read, at least, if it has so many
MOST_SENTENCES = 200_000  # of each language, among which those are chosen
BATCH_TOKENS, MOST_TOKENS = 600, 128


class Encoder:
    def __init__(self, name: str) -> None:
        folder, self.device = transformers_folder(name), choose_device()
        self.tokenizer = from_pretrained("AutoTokenizer", folder)
        self.model = load_model("AutoModel", folder, int8.is_available(self.device))
        layers: Any = getattr(getattr(self.model, "encoder", None), "layer", None)
        if layers is None:
            raise InputError(f"--pretrained {name}: is no encoder like BERT")
        del layers[round(DEPTH * len(layers)) :]
        self.model.to(self.device)

    def read(self, texts: Sequence[str]) -> Iterator[tuple[int, np.ndarray, np.ndarray]]:
        """A text's index, its tokens' ranges of characters (T x 2), and their states (T x C)."""
        options: dict[str, Any] = {"truncation": True, "max_length": MOST_TOKENS}
        sizes = list(map(len, self.tokenizer(list(texts), **options).input_ids))
        options |= {"padding": True, "return_tensors": "pt", "return_offsets_mapping": True}
        for batch in tqdm(list(by_length(sizes, BATCH_TOKENS)), "Reading", disable=None):
            inputs = self.tokenizer([texts[it] for it in batch], **options)
            ranges = inputs.pop("offset_mapping").numpy()
            with torch.inference_mode():
                states = self.model(**inputs.to(self.device)).last_hidden_state
            yield from zip(batch, ranges, states.cpu().numpy(), strict=True)


def encoder_vectors(
    encoder: Encoder, tokenizer: Tokenizer, languages: Sequence[Sequence[str]]
) -> np.ndarray:
    """A row for each piece of the vocabulary, all equally long. An unseen piece's is random."""
    vectors: Any = 0
    for sentences in languages:
        sums, counts = summed_states(encoder, tokenizer, sentences[:MOST_SENTENCES])
        centre = (sums[counts > 0] / counts[counts > 0, None]).mean(axis=0)
        vectors += sums - counts[:, None] * centre
    return with_equal_lengths(vectors)


def summed_states(
    encoder: Encoder, tokenizer: Tokenizer, sentences: Sequence[str]
) -> tuple[np.ndarray, np.ndarray]:
    """By piece, and how often each was read. It gets the mean state of its characters."""
    pieces = tokenizer.pieces
    index = {piece: number for number, piece in enumerate(pieces.vocabulary)}
    chosen = covering([tokenizer.encode(it).split() for it in sentences])
    spelt = [[(pieces.to_bytes(it) or b"").decode(errors="ignore") for it in own] for own in chosen]
    sums, counts = np.zeros((len(index), encoder.model.config.hidden_size)), np.zeros(len(index))
    for row, ranges, states in encoder.read(list(map("".join, spelt))):
        edges = np.cumsum([0, *map(len, spelt[row])])[:, None]
        shared = np.minimum(edges[1:], ranges[:, 1]) - np.maximum(edges[:-1], ranges[:, 0])
        shares = shared.clip(min=0) / shared.clip(min=0).sum(axis=1, keepdims=True).clip(min=1)
        ids = [index[it] for it in chosen[row]]
        np.add.at(sums, ids, shares @ states)
        np.add.at(counts, ids, shares.sum(axis=1))
    return sums, counts


def covering(sentences: Sequence[list[str]]) -> list[list[str]]:
    """Few and short sentences that show each piece often enough. Rare ones bring common ones."""
    sentences, places = sorted(sentences, key=len), defaultdict(list)
    for row, sentence in enumerate(sentences):
        for piece in dict.fromkeys(sentence):
            places[piece].append(row)
    chosen, seen = set[int](), Counter[str]()
    for piece in sorted(places, key=lambda it: len(places[it])):
        for row in places[piece][:CONTEXTS]:
            if seen[piece] < CONTEXTS and row not in chosen:
                chosen.add(row)
                seen.update(set(sentences[row]))
    return [sentences[row] for row in sorted(chosen)]
