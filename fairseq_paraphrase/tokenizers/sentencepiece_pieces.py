"""Subwords learnt from the data by sentencepiece, with bytes for all that it never saw."""

import io
from collections.abc import Sequence
from pathlib import Path

import sentencepiece

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.tokenizers.pieces import SPACE, Pieces

SPACE_AS_BYTES = [f"<0x{byte:02X}>" for byte in SPACE.encode()]
LONGEST = 4192 // 4  # characters; the trainer silently skips a line of more than 4,192 bytes


def default_size(sentences: Sequence[str]) -> int:
    """Bytes, the alphabet, and few enough longer pieces that a small corpus repeats them."""
    text = "".join(sentences)
    return 256 + len(set(text)) + min(100 + len(text) // 200, 8_000)


class SentencePieces(Pieces):
    kind, file = "sentencepiece", "sentencepiece.model"

    def __init__(self, model: bytes) -> None:
        if not model:
            raise ValueError("the sentencepiece model is empty")
        self._model = model
        self._processor = processor = sentencepiece.SentencePieceProcessor(model_proto=model)
        spellings = {}
        self.ids = {processor.id_to_piece(it): it for it in range(processor.get_piece_size())}
        for piece, index in self.ids.items():
            if processor.is_byte(index):
                spellings[piece] = bytes([int(piece[1:-1], 16)])
            elif not (processor.is_unknown(index) or processor.is_control(index)):
                spellings[piece] = piece.replace(SPACE, " ").encode()
        super().__init__(spellings.keys(), spellings)

    @classmethod
    def learn(cls, sentences: Sequence[str], size: int | None) -> "SentencePieces":
        """Learn at most ``size`` pieces."""
        size = size or default_size(sentences)
        parts = (it[at : at + LONGEST] for it in sentences for at in range(0, len(it), LONGEST))
        model = io.BytesIO()
        try:
            sentencepiece.SentencePieceTrainer.train(
                sentence_iterator=parts,
                model_writer=model,
                model_type="bpe",
                vocab_size=size,
                hard_vocab_limit=False,
                byte_fallback=True,
                normalization_rule_name="identity",
                add_dummy_prefix=False,
                remove_extra_whitespaces=False,
                bos_id=-1,
                eos_id=-1,
                minloglevel=2,
            )
        except (RuntimeError, ValueError) as error:
            reason = str(error).rpartition("] ")[2]
            raise InputError(f"sentencepiece failed with --vocab-size {size}: {reason}") from None
        return cls(model.getvalue())

    @classmethod
    def load(cls, folder: Path) -> "SentencePieces":
        return cls((folder / cls.file).read_bytes())

    def save(self, folder: Path) -> None:
        (folder / self.file).write_bytes(self._model)

    def split(self, text: str) -> list[str]:
        # The space symbol, where the text itself has one, would come back as a space.
        first, *others = text.split(SPACE)
        pieces = list(self._processor.encode(first, out_type=str))
        for part in others:
            pieces += SPACE_AS_BYTES + self._processor.encode(part, out_type=str)
        return pieces
