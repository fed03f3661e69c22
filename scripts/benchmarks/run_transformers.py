"""One timed run of the default model and its check in transformers.

Arguments: FILE OUT DIR DEVICE float|int8.
"""

import json
import sys
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors.torch import load_file

from benchmarks import rivals
from fairseq_paraphrase.checks.verdict import Pair
from fairseq_paraphrase.formats.text import write_lines
from fairseq_paraphrase.generators.native.engine import GROWTH, SLACK
from fairseq_paraphrase.networks.precision import has_fast_bfloat16

SENTENCES, PAIRS = 16, 16  # in a batch; a GPU gets eight times as many


def converted(model: Any, device: str, precision: str) -> Any:
    """To torch's dynamic 8-bit layers, or to the fastest floating point that the machine has."""
    if precision == "int8":
        return torch.ao.quantization.quantize_dynamic(model, {torch.nn.Linear}, inplace=True)
    on_cpu = torch.bfloat16 if has_fast_bfloat16() else torch.float32
    return model.to(device, torch.float16 if device == "cuda" else on_cpu)


class Rival:
    def __init__(self, folder: Path, device: str, precision: str) -> None:
        generator, check = folder / rivals.GENERATOR, folder / rivals.CHECK
        self.settings = json.loads((folder / rivals.SETTINGS).read_text(encoding="utf-8"))
        self.device, self.scale = device, 1 if device == "cpu" else 8
        self.tokenizer = transformers.AutoTokenizer.from_pretrained(generator)
        self.check_tokenizer = transformers.PreTrainedTokenizerFast(
            tokenizer_file=str(check / "tokenizer.json"), pad_token="[PAD]"
        )
        self.generator = transformers.AutoModelForSeq2SeqLM.from_pretrained(generator)
        self.check = transformers.AutoModelForSequenceClassification.from_pretrained(check)
        self.generator = converted(self.generator, device, precision)
        self.check = converted(self.check, device, precision)
        self.grammar = load_file(check / rivals.GRAMMAR, device)

    def generate(self, batch: list[str]) -> list[list[str]]:
        inputs = self.tokenizer(batch, padding=True, return_tensors="pt").to(self.device)
        beam, most = self.settings["beam"], int(GROWTH * inputs.input_ids.size(1) + SLACK)
        search = {"num_beams": beam, "num_return_sequences": beam, "early_stopping": True}
        tokens = self.generator.generate(**inputs, **search, max_new_tokens=most)
        texts = [it.strip() for it in self.tokenizer.batch_decode(tokens, skip_special_tokens=True)]
        return [texts[start : start + beam] for start in range(0, len(texts), beam)]

    def passing(self, batch: list[Pair]) -> list[Pair]:
        firsts, seconds = map(list, zip(*batch, strict=True))
        inputs = self.check_tokenizer(
            firsts + seconds,
            seconds + firsts,
            padding=True,
            return_tensors="pt",
            return_token_type_ids=True,
        ).to(self.device)
        found = self.check(inputs.input_ids, inputs.attention_mask, output_hidden_states=True)
        entailed = found.logits.float().softmax(dim=1)[:, self.check.config.label2id["entailment"]]
        faults = torch.nn.functional.linear(found.hidden_states[-1].float(), **self.grammar)
        faults = faults.squeeze(2).masked_fill(inputs.token_type_ids.eq(0), -torch.inf)
        grammar = faults[: len(batch)].logsumexp(dim=1).neg().sigmoid()
        sound = entailed.view(2, -1).prod(dim=0) >= self.settings["least_meaning"]
        sound &= grammar >= self.settings["least_grammar"]
        return [pair for pair, passes in zip(batch, sound.tolist(), strict=True) if passes]

    @torch.inference_mode()
    def paraphrase(self, sources: list[str]) -> list[str]:
        found: dict[str, list[str]] = {}
        for batch in rivals.by_length(sources, SENTENCES * self.scale, len):
            found.update(zip(batch, self.generate(batch), strict=True))
        candidates = [found[it] for it in sources]
        pairs = rivals.worth_checking(sources, candidates)
        batches = rivals.by_length(pairs, PAIRS * self.scale, lambda it: len("".join(it)))
        passed = {pair for batch in batches for pair in self.passing(batch)}
        return rivals.best_passing(sources, candidates, passed)


def main(file: str, out: str, folder: str, device: str, precision: str) -> None:
    write_lines(Path(out), rivals.timed(Rival(Path(folder), device, precision).paraphrase, file))


if __name__ == "__main__":
    main(*sys.argv[1:])
