"""The tokeniser of a model that was prepared elsewhere, from its sentencepiece model or codes."""

from pathlib import Path

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.tokenizers.dictionary_pieces import FILLER, DictionaryPieces
from fairseq_paraphrase.tokenizers.fastbpe_pieces import FastBpePieces, read_codes
from fairseq_paraphrase.tokenizers.pieces import MORE, Pieces
from fairseq_paraphrase.tokenizers.sentencepiece_pieces import SentencePieces
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary

USUAL_NAMES = ("sentencepiece.bpe.model", "sentencepiece.model", "bpecodes", "codes", "code")
CHECKED, LEAST_KNOWN = 500, 0.8  # of a dictionary's commonest symbols


def subwords_in(folder: Path) -> Path | None:
    return next((folder / name for name in USUAL_NAMES if (folder / name).is_file()), None)


def foreign_tokenizer(
    dictionary: Vocabulary, subwords: Path | None, moses: str | None = None
) -> Tokenizer:
    """Without ``subwords``, text is split into the dictionary's longest pieces."""
    symbols = [it for it in dictionary.symbols[dictionary.nspecial :] if not FILLER.fullmatch(it)]
    own = DictionaryPieces(symbols)
    spellings = ((own.to_bytes(it) or b"").decode(errors="ignore") for it in symbols)
    lowercase = all(text == text.lower() for text in spellings)
    return Tokenizer(read_subwords(subwords, symbols) if subwords else own, lowercase, moses)


def read_subwords(path: Path, symbols: list[str]) -> Pieces:
    pieces: Pieces
    try:
        pieces = SentencePieces(path.read_bytes())
        known = set(pieces.vocabulary)
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (RuntimeError, ValueError):  # so it can only be codes
        pieces = FastBpePieces(read_codes(path), symbols)
        merged = (merge.replace(" ", "") for merge in pieces.merges)
        known = {it[:-4] if it.endswith("</w>") else it + MORE for it in merged}
        known.update(it for it in symbols if len(it.removesuffix(MORE)) == 1)
    commonest = symbols[:CHECKED]
    if (share := sum(it in known for it in commonest) / max(1, len(commonest))) < LEAST_KNOWN:
        raise InputError(f"{path}: makes only {share:.0%} of the dictionary's commonest pieces")
    return pieces
