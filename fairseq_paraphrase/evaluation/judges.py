"""Models that judge finished outputs. They are not the check's, which has had its say already."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.errors import InputError, first_line
from fairseq_paraphrase.hub import model_file
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.networks.pretrained.adapters import is_wide
from fairseq_paraphrase.quiet import quietly

BATCH, MOST_TOKENS = 16, 512


class Judge:
    def __init__(self, name: str, kind: str) -> None:
        model_file(name, "config.json")  # a wrong name fails here, before the slow import
        self.device = choose_device()
        with quietly():
            import transformers

            try:
                self.tokenizer = transformers.AutoTokenizer.from_pretrained(name)
                self.model = getattr(transformers, kind).from_pretrained(name).float().eval()
            except Exception as error:  # the hub client and the loaders share no base class
                raise InputError(f"{name}: cannot serve as a judge ({first_line(error)})") from None
        self.model.to(self.device)
        self.tokenizer.split_special_tokens = True  # "</s>" in a user's text is only text

    @torch.inference_mode()
    def in_batches(self, work: Callable[[list[Any]], Tensor], items: Sequence[Any]) -> list[float]:
        """Each distinct item is judged once, beside others of its length."""
        ordered = sorted(set(items), key=lambda it: (len(str(it)), it))
        results: dict[Any, float] = {}
        for start in tqdm(range(0, len(ordered), BATCH), "Judging", disable=None, leave=False):
            batch = ordered[start : start + BATCH]
            results.update(zip(batch, work(batch).tolist(), strict=True))
        return [results[it] for it in items]


class EntailmentJudge(Judge):
    def __init__(self, name: str) -> None:
        super().__init__(name, "AutoModelForSequenceClassification")
        labels = {label.lower(): index for label, index in self.model.config.label2id.items()}
        if "entailment" not in labels:
            raise InputError(f"{name}: cannot serve as a judge (it has no label 'entailment')")
        self.entailed = labels["entailment"]
        for path, layer in list(self.model.named_modules()):
            if int8.is_available(self.device) and is_wide(layer) and isinstance(layer, nn.Linear):
                self.model.set_submodule(path, int8.Int8Linear(layer.weight, layer.bias))

    def __call__(self, pairs: Sequence[tuple[str, str]]) -> list[float]:
        """The probability that the second sentence follows from the first."""

        def work(batch: list[tuple[str, str]]) -> Tensor:
            sides = map(list, zip(*batch, strict=True))
            limits = {"truncation": True, "max_length": MOST_TOKENS}
            inputs = self.tokenizer(*sides, padding=True, return_tensors="pt", **limits)
            return self.model(**inputs.to(self.device)).logits.softmax(dim=1)[:, self.entailed]

        return self.in_batches(work, pairs)


class FluencyJudge(Judge):
    def __init__(self, name: str) -> None:
        super().__init__(name, "AutoModelForCausalLM")

    def __call__(self, texts: Sequence[str]) -> list[float]:
        """The mean negative log-likelihood of each text's tokens."""

        def work(batch: list[str]) -> Tensor:
            start, encoded = (
                self.tokenizer.eos_token_id,
                self.tokenizer(batch, add_special_tokens=False),
            )
            rows = [torch.tensor([start, *it[:MOST_TOKENS]]) for it in encoded.input_ids]
            tokens = nn.utils.rnn.pad_sequence(rows, True, -1).to(self.device)
            logits, wanted = self.model(tokens[:, :-1].clamp(min=0)).logits, tokens[:, 1:]
            nll = F.cross_entropy(
                logits.flatten(0, 1), wanted.flatten(), ignore_index=-1, reduction="none"
            )
            return nll.view_as(wanted).sum(dim=1) / wanted.ge(0).sum(dim=1)

        return self.in_batches(work, texts)
