"""The size of the model that is timed, and the operations of its matrix products."""

ARCH, WIDTH, LAYERS, KERNEL = "conv_adv_generator_small", 192, 5, 3
CONVOLUTION, DENSE = 2 * KERNEL * WIDTH**2, WIDTH**2  # weights


def per_token(columns: int) -> int:
    """Forward, for one source and one target token, with ``columns`` tokens in the softmax."""
    encoder = LAYERS * CONVOLUTION + 2 * DENSE
    decoder = LAYERS * (CONVOLUTION + 2 * DENSE) + 2 * DENSE
    return 2 * (encoder + decoder + WIDTH * columns)
