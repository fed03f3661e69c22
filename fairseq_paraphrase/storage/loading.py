"""From a stored model to its networks. fairseq is imported only for its own architectures."""

import torch

from fairseq_paraphrase.errors import InputError
from fairseq_paraphrase.networks.conv import ConvNetwork, DiscriminatorNetwork
from fairseq_paraphrase.networks.copying import CopyNetwork
from fairseq_paraphrase.networks.network import Network
from fairseq_paraphrase.networks.pretrained import autoencoder
from fairseq_paraphrase.networks.pretrained.loading import ARCH as PRETRAINED
from fairseq_paraphrase.networks.pretrained.loading import load_encoder_decoder
from fairseq_paraphrase.networks.prompted import Prompted
from fairseq_paraphrase.networks.stock import StockNetwork
from fairseq_paraphrase.networks.transformers.loading import ARCH as TRANSFORMERS
from fairseq_paraphrase.networks.transformers.loading import load_transformers_network
from fairseq_paraphrase.networks.translators import PreNormNetwork, TaggedNetwork
from fairseq_paraphrase.networks.vqvae import VqvaeNetwork
from fairseq_paraphrase.networks.weights import Weights
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.stored_model import StoredModel, folder_of
from fairseq_paraphrase.tokenizers.vocabulary import checksum

NETWORKS = {
    "conv_adv_generator": ConvNetwork,
    "conv_copy_generator": CopyNetwork,
    "residual_vqvae_transformer": VqvaeNetwork,
    "unsupervised_transformer": TaggedNetwork,
}


def load_network(
    model: StoredModel, name: str, device: torch.device, dtype: torch.dtype = torch.float32
) -> Network:
    """``torch.int8`` is for pretrained generators on a CPU."""
    settings = model.networks[name]
    weights = Weights(model.weights, settings, f"{settings.get('weights', name)}.", device, dtype)
    arch, sides, int8 = str(settings.get("arch")), model.sides(name), dtype == torch.int8
    source, dictionary = (it.dictionary for it in sides)
    try:
        own = checksum(model.dictionary.symbols)
        if model.weights.get("generator.dictionary_checksum", own) != own:
            raise InputError("was trained on data with another dictionary")
        if name == "discriminator":
            return DiscriminatorNetwork(weights, dictionary)
        if arch == PRETRAINED:
            trained = {
                key.removeprefix(f"{name}.network."): it for key, it in model.weights.items()
            }
            network = load_encoder_decoder(settings, trained, len(dictionary), int8).to(device)
            if own_settings := settings.get(autoencoder.KEY):
                trained = {key.removeprefix(f"{name}."): it for key, it in trained.items()}
                loaded = autoencoder.load_autoencoder(network, own_settings, trained, dictionary)
                return loaded.to(device)
            return Prompted(network, sides[0], model.prompt) if model.prompt else network
        if arch == TRANSFORMERS:
            prompt = settings.get("prompt", model.prompt)
            return load_transformers_network(folder_of(settings), sides, prompt, device, int8)
        if arch in NETWORKS:
            return NETWORKS[arch](weights, dictionary)

        with quietly():
            from fairseq_paraphrase.storage.architectures import load_stock

            stock = load_stock(weights, source, dictionary).to(device, dtype)
        fast = arch == "transformer" and PreNormNetwork.fits(stock)
        return PreNormNetwork(stock) if fast else StockNetwork(stock)
    except InputError as error:
        raise InputError(f"{model.origin}: {error}") from None
