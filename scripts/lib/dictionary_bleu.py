"""The BLEU of translating each piece into its nearest one, by the vectors of --two-languages."""

import argparse
import json
from pathlib import Path

import torch
from translation_bleu import scores

from fairseq_paraphrase.data.two_languages import foreign_tokens, word_by_word
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.formats.pairs import read_aligned_pairs
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.batches import padded
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer
from fairseq_paraphrase.tokenizers.vectors import load_vectors
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="as prepare wrote it")
    parser.add_argument("own", type=Path, help="sentences in its first language")
    parser.add_argument("pivot", type=Path, help="their translations")
    args = parser.parse_args()
    texts = list(zip(*read_aligned_pairs(args.own, args.pivot).pairs, strict=True))
    if (vectors := load_vectors(folder := args.data / "bin" / FOLDER)) is None:
        raise InputError(f"{folder}: holds no vectors")
    dictionary, tokenizer = Vocabulary.load(args.data / "bin/dict.src.txt"), Tokenizer.load(folder)
    language, table = (
        Language(dictionary, tokenizer),
        torch.zeros(len(dictionary), vectors.shape[1]),
    )
    table[list(map(dictionary.index, tokenizer.pieces.vocabulary))] = torch.from_numpy(vectors)
    first, second = (
        [torch.tensor(language.encode(it)) for it in read_lines(args.data / f"text/train.{side}")]
        for side in ("src", "tgt")
    )
    foreign, results = foreign_tokens(first, second, len(dictionary)), {}
    for name, into in (("there", 1), ("back", 0)):
        batch = padded(list(map(language.encode, texts[1 - into])))
        outputs = list(map(language.decode, word_by_word(batch, table, foreign[into]).tolist()))
        results[name] = scores(texts[1 - into], outputs, texts[into])
    print(json.dumps(results, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
