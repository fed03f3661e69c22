"""The files of ``fairseq-preprocess``, byte for byte, through fairseq's writer but much sooner."""

import shutil
from pathlib import Path

import numpy as np
import torch
from fairseq.data import Dictionary, indexed_dataset

from fairseq_paraphrase.data.splits import Splits


def binarize(tokens: Path, destination: Path) -> None:
    dictionary = Dictionary.load(str(tokens / "dict.txt"))
    index, end = dictionary.index, dictionary.eos()
    destination.mkdir()
    for side in ("src", "tgt"):
        shutil.copy(tokens / "dict.txt", destination / f"dict.{side}.txt")
        for split in Splits._fields:
            prefix = destination / f"{split}.src-tgt.{side}"
            builder = indexed_dataset.make_builder(f"{prefix}.bin", "mmap", len(dictionary))
            with (tokens / f"{split}.{side}").open(encoding="utf-8") as lines:
                for line in lines:
                    builder.add_item(torch.from_numpy(np.array([*map(index, line.split()), end])))
            builder.finalize(f"{prefix}.idx")
