"""Random numbers that follow from a sentence alone, whatever else is in its batch."""

from torch import Tensor

PRIME = 2**31 - 1


def uniform_from(keys: Tensor) -> Tensor:
    """A number in [0, 1) for each whole number."""
    for _ in range(3):
        keys = ((keys % PRIME).square() + 12_345) % PRIME
    return keys.double() / PRIME
