"""A BART or T5 from Hugging Face as a fairseq model, trained whole or through an adapter."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, field
from typing import Any, NamedTuple, Optional

import torch
from fairseq.dataclass import FairseqDataclass
from fairseq.models import (
    FairseqEncoder,
    FairseqEncoderDecoderModel,
    FairseqIncrementalDecoder,
    register_model,
)
from safetensors.torch import load_file
from torch import Tensor

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError, exit_on_input_error
from fairseq_paraphrase.hub import WEIGHTS, Base, model_file
from fairseq_paraphrase.networks.output_loss import token_nll
from fairseq_paraphrase.networks.pretrained import autoencoder
from fairseq_paraphrase.networks.pretrained.adapters import fill_for_training
from fairseq_paraphrase.networks.pretrained.encoder_decoder import Decoding, EncoderDecoder
from fairseq_paraphrase.networks.pretrained.families import Shape, shape_of
from fairseq_paraphrase.networks.pretrained.loading import ARCH, weight_reader
from fairseq_paraphrase.networks.prompted import Prompted
from fairseq_paraphrase.networks.weights import Dense
from fairseq_paraphrase.prompts import checked_prompt
from fairseq_paraphrase.tokenizers.dictionary_pieces import FILLER
from fairseq_paraphrase.tokenizers.language import Language
from fairseq_paraphrase.tokenizers.pretrained import BART, read_config, read_token_ids
from fairseq_paraphrase.tokenizers.vocabulary import PAD, SPECIAL, checksum

DESCRIPTION = "description"  # the buffer in which a checkpoint names its shape and its base


@dataclass
class PretrainedConfig(FairseqDataclass):
    pretrained_model: str = field(
        default=BART, metadata={"help": "a BART or T5, or a model folder made from one"}
    )
    adapter_rank: int = settings.count(16, "of the adapter; 0 trains the whole model", least=0)
    dropout: float = settings.fraction(0.1, "of each block's output")
    sampled_softmax: int = settings.sampled_softmax()


@dataclass
class PretrainedGeneratorConfig(PretrainedConfig):
    # fairseq's argument parser understands Optional, but not "str | None".
    prompt: Optional[str] = field(  # noqa: UP045
        default=None, metadata={"help": "what it reads around each source: 'paraphrase: {}'"}
    )


class Origin(NamedTuple):
    settings: dict[str, Any]  # as in a model folder
    trained: dict[str, Tensor]
    rank: int


def origin_of(config: PretrainedConfig, symbols: Sequence[str]) -> Origin:
    """A folder of ours goes on learning what it has learnt: its adapter, or all its weights."""
    model, rank = config.pretrained_model, config.adapter_rank
    described = read_config(model)
    if "networks" not in described:
        shape, base = shape_of(described), Base.find(model)
        stored = {"arch": ARCH, "shape": asdict(shape), "base": asdict(base)}
        return Origin(stored, {"token_ids": ids_in_base(symbols, model, shape)}, rank)
    stored, weights = described["networks"]["generator"], load_file(model_file(model, WEIGHTS))
    if stored["arch"] != ARCH or weights["generator.dictionary_checksum"] != checksum(symbols):
        raise InputError(f"is no {ARCH}, or the data was not prepared with --tokenizer {model}")
    trained = {name.removeprefix("generator.network."): it for name, it in weights.items()}
    ranks = (len(it) for name, it in trained.items() if name.endswith(".down"))
    stored.pop(autoencoder.KEY, None)  # its bottleneck stays behind
    return Origin(stored, trained, next(ranks, 0))


class PretrainedModel(FairseqEncoderDecoderModel):
    """The checkpoints of an adapter hold none of its base's weights."""

    def __init__(self, config: Any, language: Language) -> None:
        self.config, dictionary = config, language.dictionary
        try:
            origin = origin_of(config, dictionary.symbols)
        except InputError as error:
            raise InputError(f"--pretrained-model {config.pretrained_model}: {error}") from None
        shape, trained = Shape(**origin.settings["shape"]), origin.trained
        with torch.device("meta"):
            network = EncoderDecoder(shape, len(dictionary), config.dropout)
        fill_for_training(network, weight_reader(origin.settings, trained), origin.rank)
        network.register_buffer("token_ids", trained["token_ids"].int())
        network.load_state_dict(trained, strict=False)

        reader, described = self.reading(network, language)
        super().__init__(Encoder(network, dictionary, reader), Decoder(network, dictionary))
        self.network, self.stored = network, origin.settings | described
        if not origin.rank:  # it is trained whole, and will need its base no more
            self.stored.pop("base", None)
        text = json.dumps(self.stored).encode()
        self.register_buffer(DESCRIPTION, torch.tensor(list(text), dtype=torch.uint8))

    @classmethod
    @exit_on_input_error()
    def build_model(cls, args: Any, task: Any) -> "PretrainedModel":
        config = settings.read_config(settings.dataclass_of(cls), args)
        return cls(config, Language(settings.shared_dictionary(task), task.subwords))

    def reading(self, network: EncoderDecoder, language: Language) -> tuple[Any, dict[str, Any]]:
        """The network as it reads a source, and the settings that a model folder needs for that."""
        raise NotImplementedError

    def as_network(self) -> Any:
        return self.encoder.reader

    def token_nll(self, net_input: dict[str, Tensor], target: Tensor) -> Tensor:
        """-log P of each target token (B x T, 0 at padding)."""
        source = net_input["src_tokens"]
        (features,) = self.as_network().features(source, [net_input["prev_output_tokens"]])
        return self.nll_from(features, source, target)

    def nll_from(self, features: Tensor, source: Tensor, target: Tensor) -> Tensor:
        weight = self.network.output.weight
        output = Dense(weight, weight.new_zeros(len(weight)))
        samples = self.config.sampled_softmax if self.training else 0
        return token_nll(features, output, target, source, PAD, samples)

    @exit_on_input_error()
    def upgrade_state_dict(self, state_dict: dict[str, Tensor]) -> None:
        """The base may have moved, but its weights must be the same."""
        if DESCRIPTION in state_dict:
            descriptions: list[Any] = [description_in(state_dict), self.stored]
            then, now = (it.get("base", {}) for it in descriptions)
            if then.get("sha256") != now.get("sha256"):
                name = self.config.pretrained_model
                raise InputError(f"{name} has other weights than the adapter was trained on")
            state_dict[DESCRIPTION] = self.get_buffer(DESCRIPTION)


@register_model(ARCH, dataclass=PretrainedGeneratorConfig)
class PretrainedGenerator(PretrainedModel):
    def reading(self, network: EncoderDecoder, language: Language) -> tuple[Any, dict[str, Any]]:
        if not self.config.prompt:
            return network, {}
        prompt = checked_prompt(self.config.prompt)
        return Prompted(network, language, prompt), {"prompt": prompt}


def description_in(weights: Mapping[str, Tensor], prefix: str = "") -> dict[str, Any]:
    return dict(json.loads(bytes(weights[prefix + DESCRIPTION].tolist())))


def ids_in_base(symbols: Sequence[str], model: str, shape: Shape) -> Tensor:
    ids = read_token_ids(model, shape.family)
    for symbol in symbols[len(SPECIAL) :]:
        if symbol not in ids and not FILLER.fullmatch(symbol):
            raise InputError(
                f"the model has no token {symbol!r}; prepare the data with "
                f"--tokens {shape.family} --pretrained {model}"
            )
    return torch.tensor([ids.get(symbol, ids["<unk>"]) for symbol in symbols])


class Encoder(FairseqEncoder):
    """This and the decoder are for fairseq's search. The model itself owns the network."""

    def __init__(self, network: EncoderDecoder, dictionary: Any, reader: Any) -> None:
        """``reader`` is the network, with its prompt or its bottleneck if it has one."""
        super().__init__(dictionary)
        self.__dict__.update(reader=reader, embed_tokens=network.embed_tokens)

    def forward(self, src_tokens: Tensor, *_: Any, **__: Any) -> tuple[Tensor, Tensor]:
        return self.reader.vectors(src_tokens)

    def reorder_encoder_out(self, encoder_out: Any, new_order: Tensor) -> Any:
        return tuple(part[new_order] for part in encoder_out)

    def max_positions(self) -> int:
        return self.reader.most_positions


class Decoder(FairseqIncrementalDecoder):
    def __init__(self, network: EncoderDecoder, dictionary: Any) -> None:
        super().__init__(dictionary)
        self.__dict__.update(network=network, embed_tokens=network.embed_tokens)

    def forward(
        self, prev_output_tokens: Tensor, encoder_out: Any, incremental_state: Any = None, **_: Any
    ) -> tuple[Tensor, None]:
        state = {} if incremental_state is None else incremental_state
        if ARCH in state:
            prev_output_tokens = prev_output_tokens[:, -1:]
        else:
            state[ARCH] = Decoding(self.network, *encoder_out)
        return self.network.output(state[ARCH].read(prev_output_tokens)), None

    def reorder_incremental_state(self, incremental_state: Any, new_order: Tensor) -> None:
        if ARCH in incremental_state:
            incremental_state[ARCH].select(new_order, new_order)

    def max_positions(self) -> int:
        return self.network.most_positions
