"""An encoder-decoder or a chat model as a network, so that our search and scoring can drive it.

A source is turned back into text, and reaches the model in its prompt, through its own tokeniser.
"""

from collections.abc import Sequence
from inspect import signature
from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.networks.network import MAX_POSITIONS
from fairseq_paraphrase.networks.transformers.columns import Columns
from fairseq_paraphrase.prompts import filled
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.transformers_tokenizer import TransformersPieces


class Seq2SeqNetwork:
    output = None
    takes_hint = False

    def __init__(
        self, model: Any, source: Language, target: TransformersPieces, prompt: str
    ) -> None:
        self.model, self.source, self.target, self.prompt = model, source, target, prompt
        outputs, ends = model.get_output_embeddings().out_features, self.end_marks()
        self.columns = Columns(target, outputs, ends).to(model.device)
        self.longest = min(getattr(model.config, "max_position_embeddings", 512), MAX_POSITIONS)
        self.first = self.first_marks()
        self.most_positions = self.room()
        renamed = "cache" in signature(model.forward).parameters  # in later releases
        self.cache_name = "cache" if renamed else "past_key_values"

    def end_marks(self) -> list[int]:
        ends = self.model.generation_config.eos_token_id
        ends = [*(ends if isinstance(ends, list) else [ends]), self.target.inner.eos_token_id]
        return [it for it in dict.fromkeys(ends) if it is not None]

    def first_marks(self) -> list[int]:
        """What the decoder reads before an output, such as BART's ``</s> <s>``."""
        settings, inner = self.model.generation_config, self.target.inner
        start, forced = settings.decoder_start_token_id, settings.forced_bos_token_id
        opening = inner(text_target="").input_ids[:-1] if forced is None else [forced]
        return [settings.bos_token_id if start is None else start, *opening]

    def room(self) -> int:
        return self.longest - max(len(self.ids("")), len(self.first))

    def ids(self, text: str) -> list[int]:
        limits = {"truncation": True, "max_length": self.longest}
        return list(self.target.inner(filled(self.prompt, text), **limits).input_ids)

    def inputs(self, source: Tensor, side: str = "right") -> tuple[Tensor, Tensor]:
        """The model's own ids, and which of them are not padding."""
        texts = (self.target.defused(self.source.decode(row)) for row in source.tolist())
        rows = [source.new_tensor(self.ids(text)) for text in texts]
        ids = torch.nn.utils.rnn.pad_sequence(rows, True, -1, padding_side=side)
        return ids.clamp(min=0), ids.ge(0)

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        source = source if sentences is None else source[sentences]
        return [self.start(source).read(prefix) for prefix in prefixes]

    def start(self, source: Tensor, overlap: float | None = None) -> "Decoding":
        ids, real = self.inputs(source)
        vectors = self.model.get_encoder()(input_ids=ids, attention_mask=real.long())[0]
        first = source.new_tensor(self.first).expand(len(source), -1)
        return Seq2SeqDecoding(self, first, real, vectors)


class ChatNetwork(Seq2SeqNetwork):
    """The prompt is the user's turn, and the output is the answer."""

    def first_marks(self) -> list[int]:
        return []

    def room(self) -> int:
        return super().room() // 2  # a source and its output share the positions

    def ids(self, text: str) -> list[int]:
        turns, inner = [{"role": "user", "content": filled(self.prompt, text)}], self.target.inner
        options = {"add_generation_prompt": True, "tokenize": False, "enable_thinking": False}
        chat = inner.apply_chat_template(turns, **options)
        return list(inner(chat, add_special_tokens=False).input_ids)

    def start(self, source: Tensor, overlap: float | None = None) -> "Decoding":
        return Decoding(self, *self.inputs(source, "left"))


class Decoding:
    """``first`` is what a decoder reads before the output, and ``real`` its mask of attention."""

    def __init__(self, network: Seq2SeqNetwork, first: Tensor, real: Tensor) -> None:
        self.network, self.first, self.real = network, first, real.long()
        self.cache: Any = None

    def read(self, tokens: Tensor) -> Tensor:
        """The logits after each of these further tokens: N x T x V."""
        columns, count = self.network.columns, tokens.size(1)
        ids = columns.theirs[tokens]
        if self.cache is None:  # our searches begin with an end mark, which stands for ``first``
            ids = torch.cat([self.first, ids[:, 1:]], dim=1)
        name = self.network.cache_name
        inputs = {**self.arguments(ids, count), name: self.cache, "use_cache": True}
        result = self.network.model(**inputs)
        self.cache = result[name]
        return columns(result.logits[:, -count:])

    def arguments(self, ids: Tensor, count: int) -> dict[str, Any]:
        new = count - (self.cache is None)
        self.real = torch.nn.functional.pad(self.real, (0, new), value=1)
        positions = (self.real.cumsum(dim=1) - 1).clamp(min=0)[:, -ids.size(1) :]
        inputs = {"input_ids": ids, "attention_mask": self.real, "position_ids": positions}
        return {**inputs, "logits_to_keep": count}

    def step(self, tokens: Tensor) -> Tensor:
        return self.read(tokens.reshape(-1, 1))[:, 0]

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.cache.reorder_cache(rows)
        self.real = self.real[rows]


class Seq2SeqDecoding(Decoding):
    """Here ``real`` belongs to the encoder's ``vectors``."""

    def __init__(
        self, network: Seq2SeqNetwork, first: Tensor, real: Tensor, vectors: Tensor
    ) -> None:
        super().__init__(network, first, real)
        self.vectors = vectors

    def arguments(self, ids: Tensor, count: int) -> dict[str, Any]:
        source = {"encoder_outputs": (self.vectors,), "attention_mask": self.real}
        return {**source, "decoder_input_ids": ids}

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        if sentences is None and len(rows) == len(self.real):  # each row keeps its source
            self.cache.self_attention_cache.reorder_cache(rows)
            return
        super().select(rows, sentences)
        self.vectors = self.vectors[rows]
