"""Our generator's weights in a checkpoint of stock fconv, so that both write the same sentences."""

from pathlib import Path

import torch

from benchmarks import training
from benchmarks.bench import Bench

PREFIX = "generator."


def stock_checkpoint(bench: Bench) -> Path:
    path = bench.work / "stock" / "checkpoint_last.pt"
    if path.exists():
        return path
    flags = f"{training.STOCK} --max-update 1 --disable-validation --no-save-optimizer-state"
    training.train(bench, flags, "--save-dir", path.parent)
    state, ours = (torch.load(it, "cpu") for it in (path, training.checkpoint(bench)))
    weights = {name.removeprefix(PREFIX): tensor for name, tensor in ours["model"].items()}
    hidden, stock = weights["decoder.hidden.weight"], state["model"]
    weights |= {
        "decoder.embed_positions.weight": 0 * stock["decoder.embed_positions.weight"],
        "decoder.fc2.weight_v": hidden,
        "decoder.fc2.weight_g": hidden.norm(dim=1, keepdim=True),
        "decoder.fc2.bias": weights["decoder.hidden.bias"],
        "decoder.fc3.weight": weights["decoder.output.weight"],
        "decoder.fc3.bias": weights["decoder.output.bias"],
    }
    state["model"] = {name: weights[name][: len(stock[name])] for name in stock}
    torch.save(state, path)
    return path
