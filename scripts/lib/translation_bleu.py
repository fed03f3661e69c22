"""The BLEU of a round trip's two translators, decoding greedily, beside that of copying."""

import argparse
import json
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.pairs import read_aligned_pairs
from fairseq_paraphrase.generators.native.round_trip import RoundTripEngine
from fairseq_paraphrase.paraphraser import load_engine

EXAMPLES = 3


def bleu(outputs: Sequence[str], references: Sequence[str]) -> float:
    return round(bleu_from(bleu_statistics(outputs, [references])), 2)


def scores(
    sources: Sequence[str], outputs: Sequence[str], references: Sequence[str]
) -> dict[str, object]:
    return {
        "bleu": bleu(outputs, references),
        "source_bleu": bleu(outputs, sources),
        "copy_bleu": bleu(sources, references),
        "examples": list(zip(sources, outputs, strict=True))[:EXAMPLES],
    }


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path)
    parser.add_argument("own", type=Path, help="sentences in the language that it paraphrases")
    parser.add_argument("pivot", type=Path, help="their translations")
    args = parser.parse_args()
    own, pivot = zip(*read_aligned_pairs(args.own, args.pivot).pairs, strict=True)
    if not isinstance(engine := load_engine(args.model, None), RoundTripEngine):
        raise InputError(f"{args.model}: is no round trip")
    results = {}
    for leg, sources, references in ((engine.there, own, pivot), (engine.back, pivot, own)):
        sizes = [len(engine.encode(it)) + 1 for it in sources]
        outputs = engine.in_batches(partial(leg, choose=None), sources, sizes, 4000)
        results[leg.__name__] = scores(sources, outputs, references)
    print(json.dumps(results, indent=2, ensure_ascii=False))


if __name__ == "__main__":
    main()
