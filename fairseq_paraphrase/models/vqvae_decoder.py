"""The residual VQ-VAE's decoder: fairseq's Transformer, with an optional checklist."""

from typing import Any

import torch
from fairseq.models.transformer import TransformerDecoderBase
from torch import Tensor, nn

from fairseq_paraphrase.models.vqvae_config import ResidualVqvaeConfig
from fairseq_paraphrase.networks.checklist import Checklist, following, unwritten


class LatentDecoder(TransformerDecoderBase):
    """Starts out knowing how common each token is, and naming what it attends to."""

    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any, embeddings: Any) -> None:
        width = config.embed_dim
        output = nn.Linear(width, len(dictionary))
        output.weight = embeddings.weight
        counts = torch.tensor(dictionary.count, dtype=torch.float) + 1
        counts[dictionary.eos()] = counts.max()  # dictionaries do not count end marks
        output.bias.data = (counts / counts.sum()).log()
        super().__init__(config.for_transformer(), dictionary, embeddings, output_projection=output)

        # Without this turn, tied embeddings make each token predict itself at first.
        self.project_in_dim = nn.Linear(width, width, bias=False)
        nn.init.orthogonal_(self.project_in_dim.weight)
        attention = self.layers[-1].encoder_attn
        nn.init.eye_(attention.v_proj.weight)
        nn.init.eye_(attention.out_proj.weight)
        self.checklist = Checklist(width) if str(config.checklist) == "on" else None

    def extract_features(
        self,
        prev_output_tokens: Tensor,
        encoder_out: Any = None,
        incremental_state: Any = None,
        **unused: Any,
    ) -> tuple[Tensor, dict[str, Any]]:
        """B x T x C, or the last step alone where there is an incremental state."""
        (latents,), (padding,) = encoder_out["encoder_out"], encoder_out["encoder_padding_mask"]
        steps = slice(None) if incremental_state is None else slice(-1, None)
        states = self.project_in_dim(
            self.embed_scale * self.embed_tokens(prev_output_tokens[:, steps])
        )
        states = states + self.embed_positions(prev_output_tokens, incremental_state)
        if self.checklist is not None:
            # The start mark ticks off the source's end mark, which is the same token.
            (source,), by_row = encoder_out["src_tokens"], latents.transpose(0, 1)
            owed = unwritten(source, prev_output_tokens)[:, steps] & ~padding[:, None]
            states = states + self.checklist.summarize(owed, by_row)

        states = self.dropout_module(states).transpose(0, 1)
        future = self.buffered_future_mask(states) if incremental_state is None else None
        for layer in self.layers:
            states = layer(states, latents, padding, incremental_state, self_attn_mask=future)[0]
        states = self.layer_norm(states).transpose(0, 1)

        if self.checklist is not None:
            follows = following(source, prev_output_tokens[:, steps])
            embedded = self.embed_tokens(source)
            states = states + self.checklist.point(states, owed, follows, by_row, embedded)
        return states, {"attn": [None]}
