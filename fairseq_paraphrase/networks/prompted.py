"""One of our own networks that reads each source inside a prompt, as it was trained to."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from fairseq_paraphrase.networks.network import Decoding
from fairseq_paraphrase.networks.pretrained.encoder_decoder import EncoderDecoder
from fairseq_paraphrase.prompts import filled
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD


class Prompted:
    def __init__(self, network: EncoderDecoder, language: Language, prompt: str) -> None:
        self.network, self.language, self.prompt = network, language, prompt
        self.output, self.takes_hint = network.output, network.takes_hint
        self.most_positions = network.most_positions - len(language.encode(prompt))

    def inside(self, source: Tensor) -> Tensor:
        texts = (filled(self.prompt, self.language.decode(row)) for row in source.tolist())
        tokens = (self.language.encode(it)[: self.network.most_positions - 1] for it in texts)
        rows = [source.new_tensor([*it, EOS]) for it in tokens]
        return pad_sequence(rows, True, PAD, padding_side="left")

    def vectors(self, source: Tensor) -> tuple[Tensor, Tensor]:
        return self.network.vectors(self.inside(source))

    def features(
        self, source: Tensor, prefixes: Sequence[Tensor], sentences: Tensor | None = None
    ) -> list[Tensor]:
        return self.network.features(self.inside(source), prefixes, sentences)

    def start(self, source: Tensor, overlap: float | None = None) -> Decoding:
        return self.network.start(self.inside(source), overlap)
