"""An entailment model that reads a pair in both orders, and may also judge its grammar."""

import math
from collections import defaultdict
from collections.abc import Iterator, Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from fairseq_paraphrase.checks.verdict import Pair
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained.adapters import Read
from fairseq_paraphrase.networks.pretrained.deberta import Deberta, stored_name
from fairseq_paraphrase.weight_files import read_tensor

PAD = 0
LENGTH_STEP = 4  # a pair's padding follows from its own length, so no batch changes its scores
BATCH_TOKENS = 1024  # of each order

Encoded = tuple[list[int], list[int]]  # the two sentences' tokens, without marks


class Entailment(Deberta):
    """The grammar head is a discriminator of tokens: one faulty token makes a faulty sentence."""

    def __init__(self, base: Base, grammar: bool) -> None:
        config = base.config()
        with torch.device("meta"):
            super().__init__(config)
            self.grammar = nn.Linear(config["hidden_size"], 1) if grammar else None
        self.base, self.entailed = base, config["label2id"]["entailment"]
        self.tokenizer = Tokenizer.from_str(base.file("tokenizer.json").read_text(encoding="utf-8"))
        self.tokenizer.no_padding()
        self.tokenizer.no_truncation()
        self.tokenizer.encode_special_tokens = True  # "[SEP]" in a user's text is only text
        self.start, self.separator = map(self.tokenizer.token_to_id, ("[CLS]", "[SEP]"))

    def reader(self) -> Read:
        weights = self.base.checked_weights()
        return lambda name: read_tensor(weights, stored_name(name))

    def encode(self, pair: Pair) -> Encoded:
        texts = (text.encode(errors="replace").decode() for text in pair)
        first, second = (self.tokenizer.encode(it, add_special_tokens=False).ids for it in texts)
        return first, second

    def judge(self, pairs: Sequence[Encoded]) -> tuple[Tensor, Tensor | None]:
        """Log-probabilities that the sentences entail each other, and logits of good grammar."""
        length, device = max(map(padded_length, pairs)), self.classifier.weight.device
        orders = [*pairs, *((second, first) for first, second in pairs)]
        rows = [[self.start, *x, self.separator, *y, self.separator] for x, y in orders]
        tokens = torch.tensor([row + [PAD] * (length - len(row)) for row in rows], device=device)
        logits, features = self(tokens, tokens.eq(PAD))
        meaning = logits.log_softmax(dim=1)[:, self.entailed].view(2, -1).sum(dim=0)
        if self.grammar is None:
            return meaning, None
        starts = torch.tensor([len(first) + 2 for first, _ in pairs], device=device)[:, None]
        others = (torch.arange(length, device=device) < starts) | tokens[: len(pairs)].eq(PAD)
        faults = self.grammar(features[: len(pairs)]).squeeze(2).masked_fill(others, -math.inf)
        return meaning, -faults.logsumexp(dim=1)

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[Pair]) -> list[tuple[float, float | None]]:
        """Of the same meaning, and of good grammar."""
        encoded = list(map(self.encode, pairs))
        results: dict[int, tuple[float, float | None]] = {}
        for batch in batches_of(encoded, BATCH_TOKENS):
            meaning, grammar = self.judge([encoded[index] for index in batch])
            fluent = [None] * len(batch) if grammar is None else grammar.sigmoid().tolist()
            results.update(
                zip(batch, zip(meaning.exp().tolist(), fluent, strict=True), strict=True)
            )
        return [results[index] for index in range(len(pairs))]


def padded_length(pair: Encoded) -> int:
    return math.ceil((len(pair[0]) + len(pair[1]) + 3) / LENGTH_STEP) * LENGTH_STEP


def batches_of(pairs: Sequence[Encoded], most_tokens: int) -> Iterator[list[int]]:
    """Indices of pairs with the same padded length."""
    groups = defaultdict(list)
    for index, pair in enumerate(pairs):
        groups[padded_length(pair)].append(index)
    for length, indices in groups.items():
        size = max(1, most_tokens // length)
        yield from (indices[start : start + size] for start in range(0, len(indices), size))
