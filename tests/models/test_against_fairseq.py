"""Our networks against fairseq's own modules, given the same weights under the same names."""

import pytest
import torch
import torch.nn.functional as F
from fairseq import checkpoint_utils
from fairseq.models.fconv import FConvDecoder, FConvEncoder, FConvModel
from fairseq.sequence_generator import SequenceGenerator
from helpers import ROOT, build_run, train_arguments

from fairseq_paraphrase.networks import convolution
from fairseq_paraphrase.storage.architectures import build
from fairseq_paraphrase.tokenizers.vocabulary import PAD

PLAIN = "--arch residual_vqvae_transformer_tiny --bottleneck continuous --latent-positions 0"
PART = {"embed_dim": 48, "ffn_embed_dim": 96, "layers": 1, "attention_heads": 2}


def ours_and_batch(data, flags):
    task, pair, _ = build_run(train_arguments(data, "unused", *flags.split()))
    for parameter in pair.parameters():  # some start at zero
        parameter.data += 0.05 * torch.randn_like(parameter)
    task.load_dataset("valid")
    return pair.generator, task.dataset("valid").collater(list(task.dataset("valid")))


def fconv_like(ours):
    words, shape = ours.decoder.dictionary, {"convolutions": [(48, 3)] * 2, "dropout": 0}
    encoder = FConvEncoder(words, 48, max_positions=1026, **shape)
    decoder = FConvDecoder(words, 48, out_embed_dim=48, positional_embeddings=False, **shape)
    decoder.embed_tokens = encoder.embed_tokens
    decoder.fc2 = decoder.hidden = torch.nn.Linear(48, 48)
    decoder.fc3 = decoder.output = torch.nn.Linear(48, len(words))
    decoder.output.weight = encoder.embed_tokens.weight
    return with_weights(FConvModel(encoder, decoder), ours)


def transformer_like(ours):
    settings = {"arch": "transformer", "dropout": 0.0, "share_all_embeddings": True}
    for part in ("encoder", "decoder"):
        settings |= {f"{part}_{k}": v for k, v in (PART | {"normalize_before": True}).items()}
    theirs = build(settings, ours.decoder.dictionary, ours.decoder.dictionary)
    theirs.decoder.project_in_dim = torch.nn.Linear(48, 48, bias=False)
    theirs.decoder.output_projection.bias = torch.nn.Parameter(
        torch.empty(len(theirs.decoder.dictionary))
    )
    return with_weights(theirs, ours)


@torch.no_grad()
def with_weights(theirs, ours):
    for name, parameter in ours.named_parameters():
        theirs.get_parameter(name).copy_(parameter)
    return theirs


@pytest.mark.parametrize(("flags", "like"), [("", fconv_like), (PLAIN, transformer_like)])
def test_training_has_the_loss_and_gradients_of_fairseqs_modules(data, monkeypatch, flags, like):
    monkeypatch.setattr(convolution, "LEAST_WORK", 0)
    ours, batch = ours_and_batch(data, f"{flags} --dropout 0")
    theirs, inputs, target = like(ours), batch["net_input"], batch["target"]
    plain = F.cross_entropy(theirs(**inputs)[0].mT, target, ignore_index=PAD, reduction="sum")
    names, results = [name for name, _ in ours.named_parameters()], []
    for model, loss in ((ours, ours.token_nll(inputs, target).sum()), (theirs, plain)):
        parameters = list(map(model.get_parameter, names))
        results.append((loss, torch.autograd.grad(loss / batch["ntokens"], parameters)))
    torch.testing.assert_close(*results, atol=1e-5, rtol=1e-4)


@pytest.mark.parametrize(
    ("flags", "like", "keys"),
    [
        ("", fconv_like, ["tokens", "score", "attention"]),
        (PLAIN, transformer_like, ["tokens", "score"]),
    ],
)
def test_fairseqs_search_finds_the_same_in_both(data, flags, like, keys):
    ours, batch = ours_and_batch(data, flags)
    results = []
    for model in (like(ours), ours):
        model.make_generation_fast_(need_attn=True)
        search = SequenceGenerator([model], ours.decoder.dictionary, beam_size=3, max_len_b=6)
        results.append([[best[key] for key in keys] for best, *_ in search(batch)])
    torch.testing.assert_close(*results, atol=1e-4, rtol=1e-4)


@pytest.mark.parametrize("flags", ["", PLAIN])
def test_dropout_acts_in_training_and_in_generation_only_when_retained(data, flags):
    ours, batch = ours_and_batch(data, f"{flags} --dropout 0.1")

    def varies():
        return not torch.equal(*(ours(**batch["net_input"])[0] for _ in range(2)))

    assert varies()
    ours.eval()
    assert not varies()
    ours.make_generation_fast_(retain_dropout=True)
    assert varies()


@pytest.mark.parametrize("name", ["conv", "copy", "vqvae", "unsupervised"])
def test_parameters_have_the_names_and_order_that_a_released_run_resumes_from(monkeypatch, name):
    """fairseq stores the optimizer's state by each parameter's place."""
    monkeypatch.chdir(ROOT / "tests" / "stored" / "1")
    (model,), _, _ = checkpoint_utils.load_model_ensemble_and_task([f"{name}.pt"])
    stored, names = torch.load(f"{name}.pt")["model"], dict(model.named_parameters())
    assert set(stored) == set(model.state_dict())
    assert [key for key in stored if key in names] == list(names)
