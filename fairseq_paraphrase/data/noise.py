"""Dropping, blanking and local shuffling of words, after Lample et al. (2018).

fairseq's own noising finds words only by a mark at the end of a piece, and our tokenisers mark
the start.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from fairseq.data import LanguagePairDataset, data_utils
from torch import Tensor

from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, UNK
from fairseq_paraphrase.tokenizers.word_starts import WordFinder


@dataclass(frozen=True)
class Noise:
    words: WordFinder
    drop: float  # the probability of losing each word
    shuffle: int  # how many places a word may move
    blank: float = 0.0  # the probability that a remaining word has all its pieces made <unk>

    def apply(self, sentence: Tensor, rng: np.random.Generator) -> Tensor:
        """At least one word stays, and the end mark stays last."""
        words = self.words.split(sentence[:-1].numpy())
        kept = [word for word in words if rng.random() >= self.drop]
        kept = kept or [words[rng.integers(len(words))]]
        if self.blank:
            kept = [np.full_like(it, UNK) if rng.random() < self.blank else it for it in kept]
        order = np.argsort(np.arange(len(kept)) + rng.uniform(0, self.shuffle + 1, len(kept)))
        return torch.cat([*(torch.from_numpy(kept[index]) for index in order), sentence[-1:]])

    def apply_to_batch(self, batch: Tensor, rng: np.random.Generator) -> Tensor:
        """The noisy sentences, padded left."""
        noisy = [self.apply(row[row.ne(PAD)], rng) for row in batch.cpu()]
        return data_utils.collate_tokens(noisy, PAD, EOS, left_pad=True).to(batch.device)


class DenoisingPairs(LanguagePairDataset):
    """Each sentence is its own target. Its noise depends on the seed, the epoch and its index."""

    def __init__(self, sentences: Any, dictionary: Any, noise: Noise, seed: int) -> None:
        sizes = sentences.sizes
        super().__init__(sentences, sizes, dictionary, sentences, sizes, dictionary)
        self.noise, self.seed, self.epoch = noise, seed, 1

    def set_epoch(self, epoch: int) -> None:
        self.epoch = epoch

    def __getitem__(self, index: int) -> dict[str, Any]:
        item = super().__getitem__(index)
        rng = np.random.default_rng([self.seed, self.epoch, index])
        return dict(item, source=self.noise.apply(item["source"], rng))
