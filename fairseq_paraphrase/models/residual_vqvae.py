"""The residual VQ-VAE of Roy and Grangier (section 3), and the Transformer under it."""

from dataclasses import dataclass
from typing import Any

import torch
from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models import register_model, register_model_architecture
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models.network_model import NetworkModel
from fairseq_paraphrase.models.stamp import add_stamp, check_stamp
from fairseq_paraphrase.networks.common_words import CommonWordDrop
from fairseq_paraphrase.networks.quantizer import Codebook, Quantization
from fairseq_paraphrase.networks.vqvae import VqvaeNetwork

NAME = "residual_vqvae_transformer"
BottleneckChoice = ChoiceEnum(["residual", "vq", "continuous"])
Switch = ChoiceEnum(["on", "off"])


@dataclass
class TransformerShape(FairseqDataclass):
    embed_dim: int = settings.count(512, "width of the model")
    ffn_dim: int = settings.count(2048, "width of the feed-forward layers")
    attention_heads: int = settings.count(8, "attention heads")
    encoder_layers: int = settings.count(6, "layers in the encoder")
    decoder_layers: int = settings.count(6, "layers in the decoder")
    dropout: float = settings.fraction(0.1, "dropout probability")
    sampled_softmax: int = settings.sampled_softmax()


@dataclass
class ResidualVqvaeConfig(TransformerShape):
    bottleneck: BottleneckChoice = settings.flag(  # type: ignore[valid-type]
        "residual", "residual learns alpha, vq fixes it at 0, continuous has no codebook"
    )
    latent_positions: int = settings.count(16, "vectors per sentence; 0: one per token", least=0)
    latent_heads: int = settings.count(2, "parts of each vector that are quantised separately")
    codebook_size: int = settings.count(65_536, "codes, shared by all positions and heads")
    codebook_decay: float = settings.fraction(0.999, "decay of the codes' moving averages")
    checklist: Switch = settings.flag(  # type: ignore[valid-type]
        "off", "show the decoder the source tokens it has yet to write"
    )

    word_drop: float = settings.fraction(0.0, "probability of dropping a source word in training")
    word_shuffle: int = settings.count(0, "places that a source word may move in training", least=0)
    common_words: int = settings.count(0, "the encoder may miss the N commonest words", least=0)
    common_drop: float = settings.share(1.0, "share of them that it misses when generating")
    never_drop: str = settings.flag(
        "not no never nor without why when where who nicht kein keine pas non",
        "common words that the meaning hangs on, separated by spaces",
    )


class TransformerModel(NetworkModel):
    """Its decoder starts out knowing how common each token is, and naming what it attends to."""

    def __init__(self, config: TransformerShape, dictionary: Any, **more_settings: Any) -> None:
        for name in ("attention_heads", "latent_heads"):
            if config.embed_dim % (heads := getattr(config, name, 1)):
                flag = f"--{name.replace('_', '-')} {heads}"
                raise InputError(f"--embed-dim {config.embed_dim} must be a multiple of {flag}")
        super().__init__(config, dictionary, **more_settings)
        counts = torch.tensor(dictionary.count, dtype=torch.float) + 1
        counts[dictionary.eos()] = counts.max()  # dictionaries do not count end marks
        self.decoder.output_projection.bias.data = (counts / counts.sum()).log()
        self.decoder.output_projection.weight = self.encoder.embed_tokens.weight
        attention = self.decoder.get_submodule(f"layers.{config.decoder_layers - 1}.encoder_attn")
        nn.init.eye_(attention.v_proj.weight)
        nn.init.eye_(attention.out_proj.weight)
        for part in (self.encoder, self.decoder):  # as checkpoints of fairseq's Transformer have
            part.register_buffer("version", torch.tensor([3.0]))
        add_stamp(self)

    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        check_stamp(self, state_dict)
        for part in ("encoder", "decoder"):  # a checkpoint from fairseq 0.12.2 may have these
            state_dict.pop(f"{part}.embed_positions._float_tensor", None)


@register_model(NAME, dataclass=ResidualVqvaeConfig)
class ResidualVqvae(TransformerModel):
    network_class = VqvaeNetwork

    def __init__(self, config: ResidualVqvaeConfig, dictionary: Any) -> None:
        if config.latent_positions and str(config.checklist) == "on":
            raise InputError(f"--latent-positions {config.latent_positions} needs --checklist off")
        super().__init__(config, dictionary)
        self.drop_common = CommonWordDrop(
            dictionary, config.common_words, config.common_drop, config.never_drop
        )
        # The codes learn by moving averages, so buffers take the place of their parameter.
        shape = config.codebook_size, config.embed_dim // config.latent_heads
        continuous = str(config.bottleneck) == "continuous"
        self.encoder.codebook = None if continuous else Codebook(*shape, config.codebook_decay)

    @property
    def codebook(self) -> Codebook | None:
        return self.encoder.codebook

    def as_network(self, **parts: Any) -> Any:
        return super().as_network(drop_common=self.drop_common)

    def reconstruct(
        self, net_input: dict[str, Tensor], target: Tensor
    ) -> tuple[Tensor, Quantization | None]:
        """-log P of the targets, summed, and what the bottleneck made of their sources."""
        network, source = self.as_network(), net_input["src_tokens"]
        memory = network.encode(source)
        features = network.decode(net_input["prev_output_tokens"], memory)
        return self.nll_from(features, network.output, source, target).sum(), memory.quantization


register_model_architecture(NAME, f"{NAME}_small")(
    settings.preset(
        embed_dim=192,
        ffn_dim=768,
        attention_heads=4,
        encoder_layers=1,
        decoder_layers=3,
        dropout=0.0,
        sampled_softmax=1000,
        latent_positions=0,
        codebook_size=1024,
        codebook_decay=0.99,
        checklist="on",
        word_shuffle=1,
        common_words=60,
    )
)
register_model_architecture(NAME, f"{NAME}_tiny")(
    settings.preset(
        embed_dim=48,
        ffn_dim=96,
        attention_heads=2,
        encoder_layers=1,
        decoder_layers=1,
        latent_positions=4,
        codebook_size=256,
        codebook_decay=0.99,
    )
)
