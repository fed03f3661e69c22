"""One timed epoch of LoRA in transformers with peft. Arguments: TEXT RATE WARM_UP MAX_TOKENS.

The adapter, the optimizer and the batches are like ours, so that the losses can be compared.
"""

import json
import math
import random
import sys
import time
from pathlib import Path
from typing import Any

import peft
import torch
import transformers

from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.batches import by_length
from fairseq_paraphrase.networks.precision import has_fast_bfloat16
from fairseq_paraphrase.tokenizers.pretrained import BART

RANK = 16
DEVICE = "cuda" if torch.cuda.is_available() else "cpu"


def batches_of(pairs: list[tuple[str, str]], most_tokens: int) -> list[Any]:
    tokenizer = transformers.AutoTokenizer.from_pretrained(BART, add_prefix_space=True)
    sizes = [max(map(len, tokenizer(list(it)).input_ids)) - 1 for it in pairs]
    batches = []
    for rows in by_length(sizes, most_tokens):
        sources, targets = map(list, zip(*(pairs[row] for row in rows), strict=True))
        batch = tokenizer(sources, text_target=targets, padding=True, return_tensors="pt")
        labels, end = batch["labels"], tokenizer.eos_token_id
        batch["decoder_input_ids"] = torch.nn.functional.pad(labels[:, :-1], (1, 0), value=end)
        labels[labels.eq(tokenizer.pad_token_id) | labels.eq(tokenizer.bos_token_id)] = -100
        batches.append(batch.to(DEVICE))
    return batches


def adapted() -> Any:
    base = transformers.AutoModelForSeq2SeqLM.from_pretrained(
        BART, attention_dropout=0.0, activation_dropout=0.0
    )
    # peft's first factor starts smaller than ours by the root of 3.
    config = peft.LoraConfig(r=RANK, lora_alpha=round(RANK * 3**0.5), target_modules="all-linear")
    model = peft.get_peft_model(base, config)
    for name, parameter in model.named_parameters():
        parameter.requires_grad |= "norm" in name
    return model.to(DEVICE)


def main(text: str, rate: str, warm_up: str, most_tokens: str) -> None:
    def pairs_of(split: str) -> list[tuple[str, str]]:
        sides = (read_lines(Path(text) / f"{split}.{it}") for it in ("src", "tgt"))
        return list(zip(*sides, strict=True))

    torch.manual_seed(1)
    model, pairs = adapted().train(), pairs_of("train")
    batches = batches_of([*pairs, *((y, x) for x, y in pairs)], int(most_tokens))
    random.Random(1).shuffle(batches)
    learning = [it for it in model.parameters() if it.requires_grad]
    optimizer = torch.optim.AdamW(learning, betas=(0.9, 0.98), weight_decay=0, fused=True)
    times = []
    for update, batch in enumerate(batches):
        share = update / int(warm_up)
        optimizer.param_groups[0]["lr"] = float(rate) * (share if share < 1 else share**-0.5)
        with torch.autocast(DEVICE, torch.bfloat16, DEVICE == "cuda" or has_fast_bfloat16()):
            loss = model(**batch).loss
        loss.backward()
        torch.nn.utils.clip_grad_norm_(learning, 1).item()  # which makes the clock wait for a GPU
        optimizer.step()
        optimizer.zero_grad()
        times.append(time.perf_counter())
    learnt = sum(len(it["labels"]) for it in batches[1:])
    with torch.inference_mode():
        valid = batches_of(pairs_of("valid"), int(most_tokens))
        counts = [int(it["labels"].ge(0).sum()) for it in valid]
        nats = sum(n * model.eval()(**it).loss.item() for n, it in zip(counts, valid, strict=True))
    bits = nats / sum(counts) / math.log(2)
    print(json.dumps({"rate": learnt / (times[-1] - times[0]), "loss": bits}))


if __name__ == "__main__":
    main(*sys.argv[1:])
