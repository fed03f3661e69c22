"""Vectors for the pieces of a corpus, from the pieces around them.

This factorises the matrix that skip-gram training approximates (Levy and Goldberg, 2014). On two
languages at once, the pieces that they share draw translations towards each other.
"""

from collections.abc import Iterable
from itertools import chain
from typing import Any

import numpy as np

from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vectors import with_equal_lengths

WIDTH = 512
WINDOW = 3  # pieces on either side
SMOOTHING = 0.75  # of the contexts' counts, as in word2vec
CHUNK = 2_000_000  # tokens that are counted together


def context_vectors(tokenizer: Tokenizer, sentences: Iterable[str]) -> np.ndarray:
    """A row for each piece of the vocabulary, all equally long. An unseen piece's is random."""
    from sklearn.utils.extmath import randomized_svd  # slow to import

    counts = neighbour_counts(tokenizer, sentences).tocoo()
    pieces, contexts = counts.sum(axis=1), counts.sum(axis=0) ** SMOOTHING
    expected = pieces[counts.row] * contexts[counts.col] / contexts.sum()
    counts.data = np.log(counts.data / expected).clip(min=0)  # positive mutual information
    width = min(WIDTH, counts.shape[0] // 2)
    axes, weights, _ = randomized_svd(counts.tocsr(), width, n_iter=3, random_state=1)
    return with_equal_lengths(axes * np.sqrt(weights))


def neighbour_counts(tokenizer: Tokenizer, sentences: Iterable[str]) -> Any:
    """V x 2V, sparse: how often each piece has each other one to its left, and to its right."""
    from scipy.sparse import coo_array, csr_array, hstack

    index = {piece: number for number, piece in enumerate(tokenizer.pieces.vocabulary)}
    shape, gap = (len(index), len(index)), [-1] * WINDOW
    counts, tokens = csr_array(shape), list[int]()
    for sentence in chain(sentences, [None]):
        if sentence is not None:
            tokens += [index.get(piece, -1) for piece in tokenizer.encode(sentence).split()] + gap
        if sentence is None or len(tokens) > CHUNK:
            ids, tokens = np.array(tokens, dtype=np.int64), []
            for distance in range(1, WINDOW + 1):
                pairs = np.stack([ids[:-distance], ids[distance:]])
                left, right = pairs[:, pairs.min(axis=0) >= 0]
                counts += coo_array((np.full(len(left), 1 / distance), (left, right)), shape)
    return hstack([counts.T, counts])
