"""Any of fairseq's incremental encoder-decoders as a network, at fairseq's own speed."""

from collections.abc import Sequence
from typing import Any

import torch
from torch import Tensor

from fairseq_paraphrase.networks.network import Network
from fairseq_paraphrase.tokenizers.vocabulary import PAD


def network_of(model: Any) -> Network:
    """A fairseq model's own fast form, if it has one."""
    return model.as_network() if hasattr(model, "as_network") else StockNetwork(model)


class StockNetwork:
    output = None
    takes_hint = False

    def __init__(self, model: Any) -> None:
        self.model = model
        self.most_positions = int(min(model.max_positions()))

    def encode(self, source: Tensor) -> Any:
        lengths, order = source.ne(PAD).sum(dim=1).sort(descending=True)  # as an LSTM needs them
        encoded = self.model.encoder(source[order], src_lengths=lengths)
        return self.model.encoder.reorder_encoder_out(encoded, order.argsort())

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        encoded = self.encode(source)
        if sentences is not None:
            encoded = self.model.encoder.reorder_encoder_out(encoded, sentences)
        return [self.model.decoder(prefix, encoder_out=encoded)[0] for prefix in prefixes]

    def start(self, source: Tensor, overlap: float | None = None) -> "StockDecoding":
        return StockDecoding(self.model, self.encode(source), source[:, :0])


class StockDecoding:
    def __init__(self, model: Any, encoded: Any, prefix: Tensor) -> None:
        self.model, self.encoded, self.prefix = model, encoded, prefix
        self.state: dict[str, Any] = {}

    def step(self, tokens: Tensor) -> Tensor:
        self.prefix = torch.cat([self.prefix, tokens.reshape(-1, 1)], dim=1)
        decode = self.model.decoder
        return decode(self.prefix, encoder_out=self.encoded, incremental_state=self.state)[0][:, -1]

    def select(self, rows: Tensor, sentences: Tensor | None) -> None:
        self.prefix = self.prefix[rows]
        self.encoded = self.model.encoder.reorder_encoder_out(self.encoded, rows)
        self.model.decoder.reorder_incremental_state_scripting(self.state, rows)
