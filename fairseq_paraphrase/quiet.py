"""Importing fairseq without its noise: it warns a lot, and takes over the root logger."""

import logging
import threading
import warnings
from collections.abc import Iterator
from contextlib import contextmanager

# Logging and warnings belong to the process, so each block must restore what the host had set.
ONE_AT_A_TIME = threading.RLock()
NO_GPU = "CUDA initialization"  # begins torch's warning that it falls back to the CPU


@contextmanager
def quietly() -> Iterator[None]:
    with ONE_AT_A_TIME:
        root = logging.getLogger()
        level, handlers, disabled = root.level, list(root.handlers), root.manager.disable
        logging.disable(logging.WARNING)
        try:
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("ignore")
                warnings.filterwarnings("always", NO_GPU)
                yield
        finally:
            logging.disable(disabled)
            root.setLevel(level)
            root.handlers[:] = handlers
    for warning in caught:
        if str(warning.message).startswith(NO_GPU):
            warnings.warn(warning.message, stacklevel=3)
