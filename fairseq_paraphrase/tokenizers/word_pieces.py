"""BERT's word pieces, or the whole words of a file of vectors.

The WordPiece of the tokenizers library drops spaces and accents, so it cannot give the text back.
"""

import unicodedata
from collections import Counter
from collections.abc import Callable, Container, Iterator, Sequence

import regex

from fairseq_paraphrase.tokenizers.pieces import SPACE, UNKNOWN, Pieces

INNER = "##"
LONGEST_WORD = 100  # characters; BERT gives up on longer ones too
APART = rf"\p{{P}}\p{{Han}}!-/:-@\[-`{{-~{SPACE}"  # each of these characters is a word
WORD = regex.compile(rf"( ?)([^ {APART}]+|[^ ])")


class WordPieces(Pieces):
    """A word that its pieces cannot spell becomes ``<unk>``.

    BERT's own notation forgets where the spaces were. Here a piece that follows a space is marked
    as in sentencepiece, and shares the vector of the unmarked one.
    """

    kind, file = "wordpiece", "wordpieces.json"

    def __init__(self, vocabulary: Sequence[str]) -> None:
        spellings = {it: it.removeprefix(INNER).replace(SPACE, " ").encode() for it in vocabulary}
        super().__init__(vocabulary, spellings)

    @classmethod
    def learn(cls, entries: Container[str], sentences: Sequence[str]) -> "WordPieces":
        """Keep the pieces that ``sentences`` use, and single characters in every role."""

        def known(piece: str) -> bool:
            return entry_of(piece, entries) is not None

        words = Counter(word for sentence in sentences for word in words_of(sentence))
        counts: Counter[str] = Counter()
        for word, count in words.items():
            counts.update(dict.fromkeys(longest_pieces(*word, known), count))
        characters = sorted({character for _, word in words for character in word} - {SPACE})
        singles = (mark + it for it in characters for mark in (SPACE, "", INNER))
        pieces = dict.fromkeys([*(piece for piece, _ in counts.most_common()), *singles])
        return cls([piece for piece in pieces if piece != UNKNOWN and known(piece)])

    def split(self, text: str) -> list[str]:
        known = self._bytes.__contains__
        return [piece for word in words_of(text) for piece in longest_pieces(*word, known)]


def words_of(text: str) -> Iterator[tuple[str, str]]:
    """Each word's mark, and the word."""
    return ((SPACE if space else "", word) for space, word in WORD.findall(text))


def longest_pieces(mark: str, word: str, known: Callable[[str], bool]) -> list[str]:
    if len(word) > LONGEST_WORD or word == SPACE:
        return [UNKNOWN]
    pieces = []
    while word:
        if not (end := next((n for n in range(len(word), 0, -1) if known(mark + word[:n])), 0)):
            return [UNKNOWN]
        pieces.append(mark + word[:end])
        mark, word = INNER, word[end:]
    return pieces


def entry_of(piece: str, entries: Container[str]) -> str | None:
    """The pretrained entry behind a piece. Uncased BERT knows letters only without accents."""
    entry = piece.removeprefix(SPACE)
    if entry not in entries and not entry.isascii():
        entry = regex.sub(r"\p{Mn}", "", unicodedata.normalize("NFD", entry))
    return entry if entry in entries else None
