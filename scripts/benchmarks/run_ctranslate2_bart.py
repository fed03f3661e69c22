"""One timed run of the default model in CTranslate2. Arguments: FILE OUT DIR DEVICE THREADS.

CTranslate2 cannot run DeBERTa. So an encoder of the same size with random weights stands in for
the check's time, and OUT gets all candidates, for the true check. The stand-in has no relative
positions to attend to, so it is the faster of the two.
"""

import json
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer

sys.modules["torch"] = None  # type: ignore[assignment]  # CTranslate2 would load it for nothing

import ctranslate2  # noqa: E402

from benchmarks import random_weights, rivals  # noqa: E402
from fairseq_paraphrase.formats.text import write_lines  # noqa: E402
from fairseq_paraphrase.storage.location import CONFIG, DEFAULT  # noqa: E402
from fairseq_paraphrase.tokenizers.tokenizer import FOLDER  # noqa: E402
from fairseq_paraphrase.tokenizers.tokenizer import Tokenizer as Subwords  # noqa: E402

SENTENCES, TEXTS = 16, 16  # in a batch; a GPU gets eight times as many
MOST_TOKENS = 128


def write_stand_in(folder: str, config: dict[str, Any]) -> None:
    width, specs = config["hidden_size"], ctranslate2.specs
    encoder = specs.TransformerEncoderSpec(
        config["num_hidden_layers"], config["num_attention_heads"], activation=specs.Activation.GELU
    )
    encoder.embeddings[0].weight = random_weights.matrix(config["vocab_size"], width)
    random_weights.fill_stack(encoder, width, config["intermediate_size"])
    spec = specs.TransformerEncoderModelSpec(encoder)
    spec.register_vocabulary(list(map(str, range(config["vocab_size"]))))
    random_weights.save(spec, folder)


def main(file: str, out: str, models: str, device: str, threads: str) -> None:
    folder, scale = Path(models), 1 if device == "cpu" else 8
    beam = json.loads((folder / rivals.SETTINGS).read_text(encoding="utf-8"))["beam"]
    workers = {"inter_threads": int(threads) if device == "cpu" else 1, "intra_threads": 1}
    generator = ctranslate2.Translator(str(folder / "ctranslate2"), device, **workers)
    subwords, check = Subwords.load(DEFAULT / FOLDER), folder / rivals.CHECK
    pairing = Tokenizer.from_file(str(check / "tokenizer.json"))
    pairing.no_padding()
    with tempfile.TemporaryDirectory() as stand_in:
        write_stand_in(stand_in, json.loads((check / CONFIG).read_text(encoding="utf-8")))
        encoder = ctranslate2.Encoder(stand_in, device, **workers)

    def paraphrase(sources: list[str]) -> list[list[str]]:
        found = generator.translate_batch(
            [["<s>", *subwords.encode(it).split(), "</s>"] for it in sources],
            [["<s>"]] * len(sources),
            max_batch_size=SENTENCES * scale,
            max_decoding_length=MOST_TOKENS,
            beam_size=beam,
            num_hypotheses=beam,
        )
        candidates = [[subwords.decode(" ".join(it)) for it in own.hypotheses] for own in found]
        pairs = rivals.worth_checking(sources, candidates)
        texts = [it.ids for it in pairing.encode_batch([*pairs, *(it[::-1] for it in pairs)])]
        with ThreadPoolExecutor(workers["inter_threads"]) as pool:
            list(pool.map(encoder.forward_batch, rivals.by_length(texts, TEXTS * scale, len)))
        return candidates

    write_lines(Path(out), [json.dumps(rivals.timed(paraphrase, file))])


if __name__ == "__main__":
    main(*sys.argv[1:])
