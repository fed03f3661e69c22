"""Importing this module registers every task, model and criterion with fairseq."""

from importlib import import_module

from fairseq_paraphrase import compat

compat.apply()
for _module in (
    "models.conv_generator",
    "models.conv_discriminator",
    "criterions.penalized_nll",
    "tasks.adversarial_paraphrase",
):
    import_module(f"fairseq_paraphrase.{_module}")
