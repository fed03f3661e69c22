"""fairseq-train, which also writes each rank's codebook: checkpoints hold only the first rank's."""

import sys

import torch
from fairseq_cli.train import cli_main

import fairseq_paraphrase.plugin  # noqa: F401
from fairseq_paraphrase.networks.quantizer import Codebook

folder, update, sizes = sys.argv.pop(1), Codebook.update, []


def update_and_dump(codebook, vectors, indices):
    update(codebook, vectors, indices)
    sizes.append(len(vectors))
    state = {"model": codebook.state_dict(), "vectors": sum(sizes)}
    torch.save(state, f"{folder}/rank{torch.distributed.get_rank()}.pt")


Codebook.update = update_and_dump
cli_main()
