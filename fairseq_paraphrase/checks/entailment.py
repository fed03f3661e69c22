"""An entailment model that reads a pair, and may also judge the second sentence's grammar."""

from collections.abc import Sequence

import torch
from tokenizers import Tokenizer
from torch import Tensor, nn

from fairseq_paraphrase.checks.verdict import Pair
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained.adapters import Read
from fairseq_paraphrase.networks.pretrained.deberta import Deberta, stored_name
from fairseq_paraphrase.weight_files import read_tensor

MARKS = 3  # that a pair is read with
BATCH_TOKENS = 1024

Encoded = tuple[list[int], list[int]]  # the two sentences' tokens, without marks
# That the second sentence follows from the first, and that its grammar is good.
Probabilities = tuple[float, float | None]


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
        self.start, self.separator = self.tokenizer.encode("").ids  # only its marks

    def reader(self) -> Read:
        weights = self.base.checked_weights()
        return lambda name: read_tensor(weights, stored_name(name))

    def tokens_of(self, text: str) -> list[int]:
        valid = text.encode(errors="replace").decode()
        return list(self.tokenizer.encode(valid, add_special_tokens=False).ids)

    def encode(self, pair: Pair) -> Encoded:
        return self.tokens_of(pair[0]), self.tokens_of(pair[1])

    def marked(self, first: list[int], second: list[int]) -> list[int]:
        return [self.start, *first, self.separator, *second, self.separator]

    def read(self, pairs: Sequence[Encoded]) -> tuple[Tensor, Tensor | None]:
        """Log-probabilities that each second sentence follows, and logits of its good grammar."""
        texts = [self.marked(*it) for it in pairs]
        logits, features = self(texts)
        meaning = logits.log_softmax(dim=1)[:, self.entailed]
        if self.grammar is None:
            return meaning, None
        by_text = self.grammar(features).squeeze(1).split(list(map(len, texts)))
        faults = (it[len(first) + 2 :] for it, (first, _) in zip(by_text, pairs, strict=True))
        return meaning, -torch.stack([it.logsumexp(dim=0) for it in faults])

    @staticmethod
    def as_probabilities(meaning: Tensor, grammar: Tensor | None) -> list[Probabilities]:
        fluent = [None] * len(meaning) if grammar is None else grammar.sigmoid().tolist()
        return list(zip(meaning.exp().tolist(), fluent, strict=True))

    @torch.inference_mode()
    def probabilities(self, pairs: Sequence[Pair]) -> list[Probabilities]:
        encoded = list(map(self.encode, pairs))
        results: dict[int, Probabilities] = {}
        for batch in batches_of(encoded, BATCH_TOKENS):
            found = self.as_probabilities(*self.read([encoded[index] for index in batch]))
            results.update(zip(batch, found, strict=True))
        return [results[index] for index in range(len(pairs))]


def batches_of(pairs: Sequence[Encoded], most_tokens: int) -> list[list[int]]:
    """Indices of pairs, by length."""
    lengths = [len(first) + len(second) + MARKS for first, second in pairs]
    batches: list[list[int]] = []
    room = 0
    for index in sorted(range(len(pairs)), key=lengths.__getitem__):
        if lengths[index] > room:
            batches.append([])
            room = most_tokens
        batches[-1].append(index)
        room -= lengths[index]
    return batches
