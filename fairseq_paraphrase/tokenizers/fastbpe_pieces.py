"""Subwords as fastBPE makes them. subword-nmt learns and applies the codes, with no compiler."""

import io
import json
from collections import Counter
from collections.abc import Sequence
from contextlib import redirect_stderr
from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.tokenizers.pieces import MORE, UNKNOWN, Pieces, spelling_of_part
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import default_size
from fairseq_paraphrase.tokenizers.vocabulary import SPECIAL

CODES = "codes"
HEADER = "#version: 0.2"  # subword-nmt's name for fastBPE's way of marking a word's end
REMEMBERED_WORDS = 2**16


class FastBpePieces(Pieces):
    """A piece unseen in training is spelt in characters, and an unseen character is ``<unk>``."""

    kind = "fastbpe"

    def __init__(self, merges: Sequence[str], vocabulary: Sequence[str]) -> None:
        from subword_nmt.apply_bpe import BPE  # slow to import

        super().__init__(vocabulary, {piece: spelling_of_part(piece) for piece in vocabulary})
        self.merges = list(merges)
        self._bpe = BPE(io.StringIO("\n".join([HEADER, *merges])))

    @classmethod
    def learn(
        cls, sentences: Sequence[str], size: int | None, codes: Path | None = None
    ) -> "FastBpePieces":
        words = Counter(word for sentence in sentences for word in sentence.split())
        singles = [it + mark for it in sorted(set("".join(words))) for mark in (MORE, "")]
        wanted = (size or default_size(sentences)) - len(singles)
        merges = read_codes(codes) if codes else learn_merges(words, wanted)
        pieces = cls(merges, [])._bpe.segment_tokens(word for word, _ in words.most_common())
        usable = (it for it in pieces if it not in SPECIAL)
        return cls(merges, list(dict.fromkeys([*singles, *usable])))

    @classmethod
    def load(cls, folder: Path) -> "FastBpePieces":
        vocabulary = json.loads((folder / cls.file).read_text(encoding="utf-8"))
        return cls(read_codes(folder / CODES), vocabulary)

    def save(self, folder: Path) -> None:
        # fastBPE demands a count after each merge, and goes by their order alone.
        write_lines(folder / CODES, (f"{merge} 1" for merge in self.merges))
        super().save(folder)

    def split(self, text: str) -> list[str]:
        if len(self._bpe.cache) > REMEMBERED_WORDS:
            self._bpe.cache.clear()
        pieces = []
        for word in text.split():
            *inner, last = self._bpe.segment_tokens([word])
            for letters, mark in [*((it.removesuffix(MORE), MORE) for it in inner), (last, "")]:
                # At the end of a word, a piece like "a@@" would read as the start of one.
                if letters + mark in self._bytes and (mark or not letters.endswith(MORE)):
                    pieces.append(letters + mark)
                else:
                    spelt = [*(it + MORE for it in letters[:-1]), letters[-1] + mark]
                    pieces += [it if it in self._bytes else UNKNOWN for it in spelt]
        return pieces


def learn_merges(words: Counter[str], count: int) -> list[str]:
    from subword_nmt.learn_bpe import learn_bpe  # slow to import

    lines, codes = [f"{word} {times}" for word, times in words.items()], io.StringIO()
    if any(len(word) > 1 for word in words):
        with redirect_stderr(io.StringIO()):  # its progress bar
            learn_bpe(lines, codes, count, is_dict=True)
    if not (merges := codes.getvalue().splitlines()[1:]):
        raise InputError("--tokens fastbpe: found nothing to merge; give more text or pieces")
    return merges


def read_codes(path: Path) -> list[str]:
    """fastBPE's file, or subword-nmt's, which has a header and no counts."""
    merges = []
    for number, line in enumerate(read_lines(path), 1):
        if (fields := line.strip(" ").split(" ")) == [""] or line.strip() == HEADER:
            continue
        if line.startswith("#version") or not (
            len(fields) == 2 or (len(fields) == 3 and fields[2].isdecimal())
        ):
            raise InputError.at(path, number, "not two pieces and a count, as in fastBPE's codes")
        merges.append(" ".join(fields[:2]))
    if not merges:
        raise InputError(f"{path}: holds no codes")
    return merges
