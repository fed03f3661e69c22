"""Random numbers that follow from a sentence alone, whatever else is in its batch."""

from torch import Tensor

PRIME = 2**31 - 1
LARGEST = 1 - 2**-24  # the last float32 below 1


def uniform_from(keys: Tensor) -> Tensor:
    """A number in [0, 1) for each whole number, in float32, as Apple's GPUs have no float64."""
    for _ in range(3):
        keys = ((keys % PRIME).square() + 12_345) % PRIME
    return (keys.float() / PRIME).clamp(max=LARGEST)
