"""Pretrained vectors stored with a tokeniser, and their reduction to a model's width."""

from pathlib import Path

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from fairseq_paraphrase.errors import InputError

FILE = "vectors.safetensors"  # one row per piece of the tokeniser's vocabulary
REDUCED_RMS = 0.1  # the scale of fconv's own random embeddings


def save_vectors(folder: Path, vectors: np.ndarray) -> None:
    (folder / FILE).write_bytes(save({"vectors": vectors.astype(np.float16)}))


def load_vectors(folder: Path) -> np.ndarray | None:
    path = folder / FILE
    try:
        return load_file(path)["vectors"].astype(np.float32) if path.is_file() else None
    except (SafetensorError, KeyError) as error:
        raise InputError(f"{path}: cannot read the vectors ({error})") from None


def with_equal_lengths(vectors: np.ndarray) -> np.ndarray:
    """Rows of zeros, which stand for unseen pieces, become random."""
    vectors, unseen = vectors.copy(), np.linalg.norm(vectors, axis=1) < 1e-6
    vectors[unseen] = np.random.default_rng(1).normal(size=vectors[unseen].shape)
    rms = np.sqrt(np.square(vectors).mean(axis=1, keepdims=True))
    return np.asarray(REDUCED_RMS * vectors / rms, dtype=np.float32)


def reduce_width(vectors: np.ndarray, width: int) -> np.ndarray:
    """The first ``width`` principal components, whitened, with all rows equally long.

    With equal lengths each row's largest dot product is with itself, so an output layer that
    shares these rows can name any word that attention brings from the source, however rare.
    """
    if width == vectors.shape[1]:
        return vectors
    if width > min(vectors.shape):
        raise InputError(
            f"the model's embeddings are {width} wide, and the pretrained vectors can fill only "
            f"{min(vectors.shape)}; narrow the model or use --embeddings random"
        )
    centred = (vectors - vectors.mean(axis=0)).astype(np.float64)
    variances, axes = np.linalg.eigh(centred.T @ centred)  # smallest first
    reduced = centred @ axes[:, -width:] / np.sqrt(variances[-width:].clip(min=1e-12))
    rms = np.sqrt(np.square(reduced).mean(axis=1, keepdims=True))
    return np.asarray(REDUCED_RMS * reduced / rms.clip(min=1e-12), dtype=np.float32)
