"""What a pretrained auto-encoder may not see of a sentence, so that it chooses its own words."""

from collections.abc import Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn

from fairseq_paraphrase.networks.common_words import CommonWordDrop
from fairseq_paraphrase.tokenizers.word_starts import START_MARKS
from fairseq_paraphrase.words import NEGATION, NUMBER_WORDS

NEIGHBOURS = 5  # of a word among the embeddings, of which any one may take its place
STEM = 3  # letters; words that share them are mostly forms of one word, which the decoder must keep
COMMONEST = 25_000  # tokens, among which neighbours are sought


class WordNoise(nn.Module):
    """Capitals and function words are always hidden. Words are replaced only in training.

    A decoder that has learnt to doubt each word a little gives its synonyms some probability.
    """

    lowered: Tensor  # V: the token in lower case, where that form is the commoner one
    stems: Tensor  # V: a number for the first letters of a word that may be replaced, or else -1

    def __init__(self, dictionary: Any, function_words: str, drop: float, swap: float) -> None:
        super().__init__()
        symbols, self.swap, self.unit_vectors = dictionary.symbols, swap, torch.empty(0)
        words = function_words.lower().split()
        self.drop = CommonWordDrop(dictionary, len(symbols), drop, only=words)
        lowered = [
            min(index, dictionary.indices.get(symbol[0] + symbol[1:].lower(), index))
            for index, symbol in enumerate(symbols)
        ]
        self.register_buffer("lowered", torch.tensor(lowered), persistent=False)
        self.register_buffer("stems", torch.tensor(stems_of(symbols, words)), persistent=False)

    def forward(self, tokens: Tensor, embeddings: Tensor) -> Tensor:
        tokens = self.drop(self.lowered[tokens].where(self.drop.is_whole(tokens), tokens))
        return self.replaced(tokens, embeddings) if self.training and self.swap else tokens

    @torch.no_grad()
    def replaced(self, tokens: Tensor, embeddings: Tensor) -> Tensor:
        (words,) = self.stems.ge(0).nonzero(as_tuple=True)
        if len(words) <= NEIGHBOURS:
            return tokens
        if not len(self.unit_vectors):
            vectors = embeddings[words].float()
            self.unit_vectors = F.normalize(vectors - vectors.mean(dim=0), dim=1)
        chosen = self.stems[tokens].ge(0) & self.drop.is_whole(tokens)
        chosen &= torch.rand(tokens.shape, device=tokens.device) < self.swap
        own = tokens[chosen]
        cosines = self.unit_vectors[torch.searchsorted(words, own)] @ self.unit_vectors.T
        cosines.masked_fill_(self.stems[own, None] == self.stems[words], -1)
        ranks = torch.randint(NEIGHBOURS, (len(own), 1), device=tokens.device)
        nearest = cosines.topk(NEIGHBOURS).indices.gather(1, ranks)
        return tokens.masked_scatter(chosen, words[nearest])


def stems_of(symbols: Sequence[str], function_words: Sequence[str]) -> list[int]:
    stems, numbers, kept = [-1] * len(symbols), dict[str, int](), {*function_words, *NUMBER_WORDS}
    for index, symbol in enumerate(symbols[:COMMONEST]):
        word = symbol[1:]
        plain = symbol.startswith(START_MARKS) and word.isalpha() and word.islower()
        if plain and len(word) >= STEM and word not in kept and not NEGATION.search(word):
            stems[index] = numbers.setdefault(word[:STEM], len(numbers))
    return stems
