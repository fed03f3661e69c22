"""The device that models run on."""

import torch

from fairseq_paraphrase.errors import InputError, first_line


def choose_device(name: str | None = None) -> torch.device:
    """Without a name, a GPU if there is one."""
    try:
        device = torch.device(name or ("cuda" if torch.cuda.is_available() else "cpu"))
        torch.zeros(1, device=device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise InputError(f"device {name}: {first_line(error)}") from None
    return device
