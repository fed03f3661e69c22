"""Models that judge finished outputs. They are not the check's, which has had its say already."""

from collections.abc import Callable, Sequence
from typing import Any

import torch
import torch.nn.functional as F
from torch import Tensor, nn
from tqdm import tqdm

from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.hub import from_pretrained, transformers_folder
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.networks.transformers.loading import load_model

BATCH, MOST_TOKENS = 16, 512


class Judge:
    def __init__(self, name: str, kind: str, approximate: bool = False) -> None:
        folder, self.device = transformers_folder(name), choose_device()
        try:
            self.tokenizer = from_pretrained("AutoTokenizer", folder)
            in_int8 = approximate and int8.is_available(self.device)
            self.model = load_model(kind, folder, in_int8).to(self.device)
        except InputError as error:
            raise InputError(f"{name}: cannot serve as a judge ({error})") from None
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
        super().__init__(name, "AutoModelForSequenceClassification", approximate=True)
        labels = {label.lower(): index for label, index in self.model.config.label2id.items()}
        if "entailment" not in labels:
            raise InputError(f"{name}: cannot serve as a judge (it has no label 'entailment')")
        self.entailed = labels["entailment"]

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
