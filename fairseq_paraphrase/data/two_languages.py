"""Text in two languages that is not parallel: its batches, its noise, and its own tokens."""

from typing import Any

import numpy as np
import torch
from fairseq.data import BaseWrapperDataset, LanguagePairDataset, data_utils
from fairseq.data.noising import UnsupervisedMTNoising
from torch import Tensor

from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD
from fairseq_paraphrase.tokenizers.word_starts import WordFinder

COUNTED = 200_000  # sentences of each language, at most
FOREIGN_SHARE = 0.1  # of a token's use in both languages


class Reordered(BaseWrapperDataset):
    def __init__(self, dataset: Any, order: np.ndarray) -> None:
        super().__init__(dataset)
        self.order = order

    def __getitem__(self, index: int) -> Any:
        return self.dataset[self.order[index]]

    def __len__(self) -> int:
        return len(self.order)

    @property
    def sizes(self) -> np.ndarray:
        return np.asarray(self.dataset.sizes[self.order])


def side_by_side(first: Any, second: Any, dictionary: Any) -> LanguagePairDataset:
    """Sentences of like length, one of each language. The smaller set repeats.

    Whatever order the files had is lost here, so parallel text would give nothing away.
    """
    count, rng = max(len(first), len(second)), np.random.default_rng(1)
    sides = []
    for sentences in (first, second):
        by_length = np.lexsort((rng.random(len(sentences)), sentences.sizes))
        sides.append(Reordered(sentences, by_length[np.arange(count) * len(sentences) // count]))
    source, target = sides
    return LanguagePairDataset(source, source.sizes, dictionary, target, target.sizes, dictionary)


def foreign_tokens(first: Any, second: Any, tokens: int) -> Tensor:
    """2 x V: the tokens that each language hardly uses, compared with the other."""

    def frequencies(sentences: Any) -> Tensor:
        chosen = range(0, len(sentences), 1 + len(sentences) // COUNTED)
        counts = torch.cat([sentences[index] for index in chosen]).bincount(minlength=tokens)
        return counts / counts.sum()

    own = torch.stack([frequencies(first), frequencies(second)])
    foreign = own <= FOREIGN_SHARE * own.sum(dim=0)
    foreign[:, EOS] = False
    return foreign


def padded_on(side: str, batch: Tensor) -> Tensor:
    """The same sentences with their padding on the "left" or "right"."""
    last = batch.ne(PAD) if side == "left" else batch.eq(PAD)
    return batch.gather(1, last.to(torch.uint8).argsort(dim=1, stable=True))


class BatchNoise:
    """fairseq's shuffling, dropping and blanking of words, told where our pieces' words begin."""

    def __init__(self, dictionary: Any, shuffle: int, drop: float, blank: float) -> None:
        self.words = WordFinder(dictionary.symbols)
        # fairseq's distance is that of the random offsets, of which a word moves one place less.
        self.noising = UnsupervisedMTNoising(dictionary, shuffle and shuffle + 1, drop, blank)
        for step in (self.noising.word_shuffle, self.noising.word_dropout):
            step.get_word_idx = self.word_numbers

    def word_numbers(self, batch: Tensor) -> np.ndarray:
        """T x B, as fairseq has it. The end mark and the padding are the last word."""
        tokens = batch.numpy()
        starts = self.words.may_start[tokens[1:]] & ~self.words.continued[tokens[:-1]]
        starts = (starts | (tokens[1:] == EOS)) & (tokens[1:] != PAD)
        return np.pad(starts.cumsum(axis=0), ((1, 0), (0, 0)))

    def __call__(self, batch: Tensor, *seed: int) -> Tensor:
        """From sentences that are padded right, to noisy ones that are padded left."""
        columns = batch.T.cpu()
        with data_utils.numpy_seed(*seed):
            noisy = self.noising.noising(columns, columns.ne(PAD).sum(dim=0))
        return padded_on("left", noisy.T).to(batch.device)
