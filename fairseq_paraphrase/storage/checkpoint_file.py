"""A checkpoint file as plain data, through torch's restricted unpickler."""

import os
import pickle
from argparse import Namespace
from pathlib import Path
from typing import Any

import torch

from fairseq_paraphrase import compat
from fairseq_paraphrase.errors import MISREADINGS, InputError

OLD_METERS = [f"fairseq.meters.{kind}Meter" for kind in ("Average", "Time", "Stopwatch")]


class OldMeter:
    """Takes the place of the meters in checkpoints of fairseq 0.9 and before."""


def read_state(path: Path) -> dict[str, Any]:
    compat.apply()
    try:
        with torch.serialization.safe_globals([(OldMeter, name) for name in OLD_METERS]):
            state = torch.load(path, map_location="cpu", weights_only=True)
        if not state.get("cfg"):  # up to fairseq 0.10, one namespace held all settings
            args = vars(state["args"])
            data = os.pathsep.join(args["data"]) if isinstance(args["data"], list) else args["data"]
            state["cfg"] = {"model": args | {"_name": args["arch"]}, "task": args | {"data": data}}
        for name, part in state["cfg"].items():
            state["cfg"][name] = vars(part) if isinstance(part, Namespace) else part
        state["cfg"]["model"]["_name"], state["cfg"]["task"]["data"].strip()
        if not all(isinstance(it, torch.Tensor) for it in state["model"].values()):
            raise TypeError
    except (FileNotFoundError, PermissionError, IsADirectoryError) as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except (*MISREADINGS, pickle.UnpicklingError, RuntimeError, EOFError):
        raise InputError(f"{path}: not a whole fairseq checkpoint") from None
    return dict(state)
