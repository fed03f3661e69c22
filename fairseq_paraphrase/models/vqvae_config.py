"""The flags of the residual VQ-VAE, and of the Transformer under it."""

from dataclasses import dataclass, field

from fairseq.dataclass import ChoiceEnum, FairseqDataclass
from fairseq.models.transformer import TransformerConfig
from fairseq.models.transformer.transformer_config import DecoderConfig, EncDecBaseConfig

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.network import MAX_POSITIONS

BottleneckChoice = ChoiceEnum(["residual", "vq", "continuous"])
Switch = ChoiceEnum(["on", "off"])


@dataclass
class TransformerShape(FairseqDataclass):
    """Flat, because fairseq mishandles the flags of a class that extends TransformerConfig."""

    embed_dim: int = settings.count(512, "width of the model")
    ffn_dim: int = settings.count(2048, "width of the feed-forward layers")
    attention_heads: int = settings.count(8, "attention heads")
    encoder_layers: int = settings.count(6, "layers in the encoder")
    decoder_layers: int = settings.count(6, "layers in the decoder")
    dropout: float = settings.fraction(0.1, "dropout probability")
    sampled_softmax: int = settings.sampled_softmax()


@dataclass
class ResidualVqvaeConfig(TransformerShape):
    bottleneck: BottleneckChoice = field(  # type: ignore[valid-type]
        default="residual",
        metadata={"help": "residual learns alpha, vq fixes it at 0, continuous has no codebook"},
    )
    latent_positions: int = settings.count(16, "vectors per sentence; 0: one per token", least=0)
    latent_heads: int = settings.count(2, "parts of each vector that are quantised separately")
    codebook_size: int = settings.count(65_536, "codes, shared by all positions and heads")
    codebook_decay: float = settings.fraction(0.999, "decay of the codes' moving averages")
    checklist: Switch = field(  # type: ignore[valid-type]
        default="off", metadata={"help": "show the decoder the source tokens it has yet to write"}
    )

    word_drop: float = settings.fraction(0.0, "probability of dropping a source word in training")
    word_shuffle: int = settings.count(0, "places that a source word may move in training", least=0)
    common_words: int = settings.count(0, "the encoder may miss the N commonest words", least=0)
    common_drop: float = settings.share(1.0, "share of them that it misses when generating")
    never_drop: str = field(
        default="not no never nor without why when where who nicht kein keine pas non",
        metadata={"help": "common words that the meaning hangs on, separated by spaces"},
    )

    def check(self) -> None:
        if self.embed_dim % self.attention_heads or self.embed_dim % self.latent_heads:
            raise InputError(
                f"--embed-dim {self.embed_dim} must be a multiple of --attention-heads "
                f"{self.attention_heads} and of --latent-heads {self.latent_heads}"
            )
        if self.latent_positions and str(self.checklist) == "on":
            raise InputError(f"--latent-positions {self.latent_positions} needs --checklist off")

    def for_transformer(self) -> TransformerConfig:
        shape = {
            "embed_dim": self.embed_dim,
            "ffn_embed_dim": self.ffn_dim,
            "attention_heads": self.attention_heads,
            "normalize_before": True,  # as in Tensor2Tensor, which the paper used
        }
        return TransformerConfig(
            encoder=EncDecBaseConfig(layers=self.encoder_layers, **shape),
            decoder=DecoderConfig(layers=self.decoder_layers, **shape),
            dropout=self.dropout,
            max_source_positions=MAX_POSITIONS,
            max_target_positions=MAX_POSITIONS,
            share_decoder_input_output_embed=True,
        )
