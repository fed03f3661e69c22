"""One timed run of CTranslate2 in int8, from text to text.

The Transformer has random weights, and is made to take as many steps as our model does.
"""

import json
import sys
import tempfile
import time
from itertools import groupby
from pathlib import Path
from statistics import fmean

sys.modules["torch"] = None  # type: ignore[assignment]  # CTranslate2 would load it for nothing

import ctranslate2  # noqa: E402

from benchmarks import random_weights  # noqa: E402
from benchmarks.arithmetic import WIDTH  # noqa: E402
from fairseq_paraphrase.formats.text import read_lines  # noqa: E402
from fairseq_paraphrase.storage.location import DICTIONARY  # noqa: E402
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER, Tokenizer  # noqa: E402
from fairseq_paraphrase.tokenizers.vocabulary import Vocabulary  # noqa: E402

LAYERS, HEADS, BATCH = 3, 4, 64


def write_model(folder: Path, symbols: list[str], parameters: int, common: int) -> None:
    """One embedding table, and feed-forward layers as wide as the parameters allow."""
    inner = (parameters - len(symbols) * WIDTH - LAYERS * 12 * WIDTH**2) // (LAYERS * 4 * WIDTH)
    spec = ctranslate2.specs.TransformerSpec.from_config((LAYERS, LAYERS), HEADS)
    random_weights.fill_dense(spec.decoder.projection, len(symbols), WIDTH)
    spec.encoder.embeddings[0].weight = spec.decoder.projection.weight
    spec.decoder.embeddings.weight = spec.decoder.projection.weight
    for stack in (spec.encoder, spec.decoder):
        random_weights.fill_stack(stack, WIDTH, 16 * round(inner / 16))
    spec.register_source_vocabulary(symbols)
    spec.register_target_vocabulary(symbols)
    random_weights.save(spec, str(folder))
    if common:  # as our shortlist: the commonest tokens, and the source's
        rows = [f"\t{' '.join(symbols[:common])}", *(f"{it}\t{it}" for it in symbols[common:])]
        (folder / "vmap.txt").write_text("\n".join(rows) + "\n", "utf-8")


def main(
    model: str, file: str, parameters: str, length: str, common: str, device: str, threads: str
) -> None:
    tokenizer, lines = Tokenizer.load(Path(model) / FOLDER), read_lines(Path(file))
    with tempfile.TemporaryDirectory() as folder:
        symbols = Vocabulary.load(Path(model) / DICTIONARY).symbols
        write_model(Path(folder), symbols, int(parameters), int(common))
        workers = int(threads) if device == "cpu" else 1  # faster than threads inside a batch
        translator = ctranslate2.Translator(folder, device, inter_threads=workers, intra_threads=1)

    def translate(texts: list[str]) -> float:
        sources = sorted(([*tokenizer.encode(text).split(), "</s>"] for text in texts), key=len)
        growth, pending = float(length) / fmean(map(len, sources)), []
        for size, group in groupby(sources, len):
            steps = max(1, round(growth * size))
            pending += translator.translate_batch(
                list(group),
                beam_size=1,
                max_batch_size=BATCH if device == "cpu" else 16 * BATCH,
                min_decoding_length=steps,
                max_decoding_length=steps,
                use_vmap=common != "0",
                asynchronous=True,
            )
        lengths = []
        for future in pending:
            tokenizer.decode(" ".join(tokens := future.result().hypotheses[0]))
            lengths.append(len(tokens))
        return fmean(lengths)

    translate(lines[: 4 * BATCH])
    start = time.perf_counter()
    written = translate(lines)
    print(
        json.dumps({"rate": len(lines) / (time.perf_counter() - start), "output_tokens": written})
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
