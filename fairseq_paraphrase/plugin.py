"""Importing this module registers every task, model, criterion and optimizer with fairseq."""

from importlib import import_module

from fairseq_paraphrase import compat

compat.apply()
for _module in (
    "models.convs2s",
    "models.pretrained_discriminator",
    "models.pretrained_generator",
    "models.pretrained_vqvae",
    "models.residual_vqvae",
    "models.unsupervised_transformer",
    "optimizer",
    "criterions.back_translation_loss",
    "criterions.penalized_nll",
    "criterions.residual_vq_loss",
    "tasks.adversarial_paraphrase",
    "tasks.unsupervised_translation",
    "tasks.vq_autoencoding",
):
    import_module(f"fairseq_paraphrase.{_module}")
