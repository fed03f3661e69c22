"""fairseq's own Transformer gives the same results, whether or not it has a fast form."""

from types import SimpleNamespace

import pytest
import torch
from fairseq.data import Dictionary

from fairseq_paraphrase.networks.stock import StockNetwork
from fairseq_paraphrase.storage.architectures import build
from fairseq_paraphrase.storage.loading import load_network
from fairseq_paraphrase.tokenizers.vocabulary import EOS, PAD

PART = {"embed_dim": 8, "ffn_embed_dim": 12, "layers": 2, "attention_heads": 2}
BASE = {"arch": "transformer"} | {
    f"{part}_{name}": value
    for part in ("encoder", "decoder")
    for name, value in (PART | {"normalize_before": True}).items()
}
FAST = [{}, {"share_all_embeddings": True}, {"share_decoder_input_output_embed": True}]
FAST += [{"decoder_layers": 1}]
SWITCHES = """no_scale_embedding no_token_positional_embeddings layernorm_embedding
    no_cross_attention no_decoder_final_norm encoder_learned_pos decoder_learned_pos"""
SLOW = [{name: True} for name in SWITCHES.split()] + [
    {"activation_fn": "gelu"},
    {"encoder_normalize_before": False},
    {"decoder_normalize_before": False},
    {"decoder_embed_dim": 4},
    {"decoder_output_dim": 4},
    {"decoder_ffn_embed_dim": 4},
    {"decoder_attention_heads": 4},
    {"max_target_positions": 64},
]


def dictionary(words):
    result = Dictionary()
    for word in words:
        result.add_symbol(word)
    return result


def logits(network, source, prefix):
    """Of whole outputs, and of one step at a time."""
    decoding = network.start(source)
    steps = torch.stack([decoding.step(it) for it in prefix.split(1, dim=1)], dim=1)
    (whole,) = network.features(source, [prefix], torch.tensor([1, 1]))
    return [network.output(it) if network.output else it for it in (steps, whole)]


@pytest.mark.parametrize("change", FAST + SLOW, ids=str)
@torch.inference_mode()
def test_a_loaded_transformer_has_the_logits_of_fairseqs_modules(change):
    torch.manual_seed(1)
    languages = dictionary("abcd"), dictionary("abcd" if change in FAST[1:] else "uvwxyz")
    model = build(BASE | change, *languages).eval()
    for parameter in model.parameters():
        parameter.normal_(std=0.5)
    stored = SimpleNamespace(
        networks={"generator": BASE | change},
        weights={f"generator.{name}": it for name, it in model.state_dict().items()},
        dictionary=languages[1],
        sides=lambda _: [SimpleNamespace(dictionary=it) for it in languages],
        prompt=None,
    )
    loaded = load_network(stored, "generator", torch.device("cpu"))
    assert isinstance(loaded, StockNetwork) == (change in SLOW)
    source = torch.tensor([[4, 5, 6, 7, EOS], [PAD, PAD, 7, 4, EOS]])
    prefix = torch.tensor([[EOS, 5, 7, 4], [EOS, 6, 6, 5]])
    found, expected = (logits(it, source, prefix) for it in (loaded, StockNetwork(model)))
    torch.testing.assert_close(found, expected, atol=1e-4, rtol=1e-4)
