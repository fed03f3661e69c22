"""Finding the words in a sentence of subword tokens."""

import numpy as np

from fairseq_paraphrase.tokenizers.pieces import GPT2_SPACE, MORE, SPACE

START_MARKS = (SPACE, GPT2_SPACE)


class WordFinder:
    def __init__(self, symbols: list[str]) -> None:
        marked = np.array([symbol.startswith(START_MARKS) for symbol in symbols])
        self.may_start = marked if marked.any() else ~marked
        self.continued = np.array([symbol.endswith(MORE) for symbol in symbols])

    def split(self, tokens: np.ndarray) -> list[np.ndarray]:
        starts = 1 + np.flatnonzero(self.may_start[tokens[1:]] & ~self.continued[tokens[:-1]])
        # In a script without spaces the pieces have to stand in for words.
        return np.split(tokens, starts if len(starts) else np.arange(1, len(tokens)))
