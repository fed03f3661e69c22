"""Text in two languages that is not parallel: its batches, and its own tokens."""

from typing import Any

import numpy as np
import torch
import torch.nn.functional as F
from fairseq.data import LanguagePairDataset
from torch import Tensor

from fairseq_paraphrase.data.views import Reordered, paired
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD, UNK

COUNTED = 200_000  # sentences of each language, at most
FOREIGN_SHARE = 0.1  # of a token's use in both languages
NEIGHBOURS, TEMPERATURE = 4, 0.04  # of the draw among a token's translations, by their cosines


def side_by_side(first: Any, second: Any, dictionary: Any) -> LanguagePairDataset:
    """Sentences of like length, one of each language. The smaller set repeats.

    Whatever order the files had is lost here, so parallel text would give nothing away.
    """
    count, rng = max(len(first), len(second)), np.random.default_rng(1)
    sides = []
    for sentences in (first, second):
        by_length = np.lexsort((rng.random(len(sentences)), sentences.sizes))
        sides.append(Reordered(sentences, by_length[np.arange(count) * len(sentences) // count]))
    return paired(sides[0], sides[1], dictionary)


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


def word_by_word(
    batch: Tensor, table: Tensor, barred: Tensor, rng: np.random.Generator | None = None
) -> Tensor:
    """Each token becomes that with the nearest embedding, or with ``rng`` one of the nearest."""
    vectors, (tokens, places) = F.normalize(table.float()), batch.unique(return_inverse=True)
    allowed = (~barred[UNK + 1 :]).nonzero()[:, 0].to(batch.device) + UNK + 1
    cosines, nearest = (vectors[tokens] @ vectors[allowed].T).topk(min(NEIGHBOURS, len(allowed)))
    scores = cosines[places] / TEMPERATURE
    if rng:
        scores += scores.new_tensor(rng.gumbel(size=scores.shape))
    return allowed[nearest[places, scores.argmax(dim=2)]].where(batch > UNK, batch)


def padded_on(side: str, batch: Tensor) -> Tensor:
    """The same sentences with their padding on the "left" or "right"."""
    last = batch.ne(PAD) if side == "left" else batch.eq(PAD)
    return batch.gather(1, last.to(torch.uint8).argsort(dim=1, stable=True))
