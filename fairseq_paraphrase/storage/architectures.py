"""From stored settings to networks. Only the architectures and settings named here get through.

fairseq's own builders take file names from a config, and pass some of its strings to ``eval``.
"""

import re
from argparse import Namespace
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from threading import get_ident
from types import SimpleNamespace
from typing import Any

import torch
from fairseq import models
from fairseq.models import fconv
from torch import Tensor, nn

from fairseq_paraphrase import settings
from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.models import convs2s, residual_vqvae, unsupervised_transformer
from fairseq_paraphrase.networks.weights import Weights
from fairseq_paraphrase.storage.literals import MOST_LAYERS, parse_literal

OURS = (
    convs2s.GENERATOR,
    convs2s.COPY_GENERATOR,
    convs2s.DISCRIMINATOR,
    residual_vqvae.NAME,
    unsupervised_transformer.NAME,
)
STOCK = ("transformer", "bart", "lstm", "fconv")
STOCK_NUMBERS = re.compile(
    r"(encoder|decoder|share)_\w+|\w*dropout|no_(scale_\w+|token_\w+|cross_\w+|decoder_\w+)"
    r"|max_(source|target)_positions|layernorm_embedding|cross_self_attention"
)
MOST_POSITIONS = 100_000  # as many as fairseq allows an LSTM
REGISTRATIONS = 5  # of one stored weight, at most: tying and weight norm register it again
STOCK_STRINGS = ("activation_fn", "encoder_layers", "decoder_layers", "decoder_attention")


def describe(config: Mapping[str, Any]) -> dict[str, Any]:
    """The settings that rebuild the network of a fairseq model config."""
    arch = config.get("arch") or config.get("_name")
    family = models.ARCH_MODEL_NAME_REGISTRY.get(arch) or arch
    if family not in (*OURS, *STOCK):
        raise InputError(f"the architecture {arch!r} is none of {', '.join([*OURS, *STOCK])}")
    if family in STOCK:
        nested = {  # as in a run that Hydra configured
            f"{part}_{name}": value
            for part in ("encoder", "decoder")
            if isinstance(config.get(part), dict)
            for name, value in config[part].items()
        }
        return {"arch": family} | {
            name: value
            for name, value in (nested | dict(config)).items()
            if (isinstance(value, int | float) and STOCK_NUMBERS.fullmatch(name))
            or (isinstance(value, str) and name in STOCK_STRINGS)
        }
    given = Namespace(**config)
    if arch != family:
        models.ARCH_CONFIG_REGISTRY[arch](given)
    flags = settings.read_config(models.MODEL_DATACLASS_REGISTRY[family], given)
    return {"arch": family} | settings.plain_values(flags)


def build(config: Mapping[str, Any], source: Any, target: Any) -> Any:
    """``source`` and ``target`` are the dictionaries."""
    source = target if source.symbols == target.symbols else source  # fairseq compares the two
    try:
        with torch.random.fork_rng(devices=[]):  # the caller's random numbers stay as they were
            return build_stock(Namespace(**describe(config)), source, target)
    except (TypeError, ValueError, KeyError, AttributeError, AssertionError, RuntimeError) as error:
        raise InputError(f"its settings describe no model ({error!r})") from None


def build_stock(args: Namespace, source: Any, target: Any) -> nn.Module:
    if args.arch not in STOCK:
        raise InputError(f"the architecture {args.arch!r} is no generator")
    if args.arch == "fconv":
        return build_fconv(args, source, target)
    args.criterion = None  # the LSTM asks whether it is the adaptive one
    task = SimpleNamespace(source_dictionary=source, target_dictionary=target)
    return models.MODEL_REGISTRY[args.arch].build_model(args, task)


def build_fconv(args: Namespace, source: Any, target: Any) -> nn.Module:
    fconv.base_architecture(args)
    encoder = fconv.FConvEncoder(
        source,
        embed_dim=args.encoder_embed_dim,
        convolutions=parse_literal(args.encoder_layers),
        max_positions=args.max_source_positions,
    )
    decoder = fconv.FConvDecoder(
        target,
        embed_dim=args.decoder_embed_dim,
        convolutions=parse_literal(args.decoder_layers),
        out_embed_dim=args.decoder_out_embed_dim,
        attention=parse_literal(args.decoder_attention),
        max_positions=args.max_target_positions,
        share_embed=args.share_input_output_embed,
    )
    return fconv.FConvModel(encoder, decoder)


@contextmanager
def no_larger_than(weights: Mapping[str, Tensor], config: Mapping[str, Any]) -> Iterator[None]:
    """Settings must not make fairseq fill much more memory than the weights that came with them.

    A parameter is registered before its memory is written to.
    """
    for name, value in describe(config).items():
        most = MOST_LAYERS if name.endswith("layers") else MOST_POSITIONS
        if name.endswith(("layers", "positions")) and not isinstance(value, str) and value > most:
            raise InputError(f"its settings describe no model ({name} is {value})")
    left, thread = REGISTRATIONS * sum(it.numel() for it in weights.values()), get_ident()

    def count(module: nn.Module, name: str, parameter: Tensor | None) -> None:
        nonlocal left
        if (
            parameter is not None
            and get_ident() == thread
            and (left := left - parameter.numel()) < 0
        ):
            raise InputError(
                "the weights do not fit the settings and dictionary (they are too few)"
            )

    with nn.modules.module.register_module_parameter_registration_hook(count):
        yield


def upgraded(
    weights: dict[str, Tensor], config: Mapping[str, Any], source: Any, target: Any
) -> dict[str, Tensor]:
    """The weights of an older fairseq under today's names."""
    with no_larger_than(weights, config):
        network, weights = build(config, source, target), dict(weights)
    try:
        network.upgrade_state_dict(weights)
    except (LookupError, RuntimeError) as error:
        raise InputError(f"the weights do not fit the settings ({error!r})") from None
    return {name: tensor.float() for name, tensor in weights.items()}


def load_stock(weights: Weights, source: Any, target: Any) -> nn.Module:
    with no_larger_than(weights.tensors, weights.settings):
        network = build(weights.settings, source, target)
    fill(network, weights)
    network.make_generation_fast_(need_attn=False)
    return network.requires_grad_(False)


@torch.no_grad()
def fill(network: nn.Module, weights: Weights) -> None:
    """Copy the weights in. Of tensors that are tied, one name is enough."""
    tied: dict[int, list[str]] = {}
    tensors: dict[str, Tensor] = network.state_dict(keep_vars=True)
    for name, tensor in tensors.items():
        tied.setdefault(id(tensor), []).append(name)
    for names in tied.values():
        name = next((it for it in names if weights.prefix + it in weights.tensors), names[0])
        tensors[name].copy_(weights.stored(name, *tensors[name].shape))
