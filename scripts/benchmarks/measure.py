"""Running contenders in turns, each in a process of its own, and reporting their ratios."""

import json
import os
import platform
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from statistics import median
from typing import Any, NamedTuple

import psutil
import torch
from tabulate import tabulate

from fairseq_paraphrase.errors import InputError

SCRIPTS = Path(__file__).resolve().parent.parent
PARAPHRASE = [sys.executable, "-c", "from fairseq_paraphrase.cli import main; main()"]
GPU = torch.cuda.is_available()
THREADS = torch.get_num_threads()
SECONDS_BETWEEN_LOOKS = 0.1


class Process(NamedTuple):
    output: str
    seconds: float
    megabytes: float  # the peak of resident memory, summed over the process and its children


class Run(NamedTuple):
    rate: float  # units per second
    megabytes: float
    operations: float = 0.0  # per unit, in the matrix products of a plain implementation
    output_tokens: float = 0.0  # per sentence, with the end mark
    loss: float = 0.0  # on the validation set, in bits a token


def execute(command: Sequence[Any], **variables: str) -> Process:
    env = {name: value for name, value in os.environ.items() if not name.startswith("MALLOC_")}
    env |= {"OMP_NUM_THREADS": str(THREADS), "PYTHONWARNINGS": "ignore"}
    env["PYTHONPATH"] = os.pathsep.join([str(SCRIPTS), *filter(None, [env.get("PYTHONPATH")])])
    words, peak, start = list(map(str, command)), 0, time.perf_counter()
    with tempfile.TemporaryFile("w+", encoding="utf-8") as log:
        process = subprocess.Popen(words, stdout=log, stderr=log, env=env | variables)
        parent = psutil.Process(process.pid)
        while process.poll() is None:
            with suppress(psutil.Error, subprocess.TimeoutExpired):
                family = [parent, *parent.children(recursive=True)]
                peak = max(peak, sum(member.memory_info().rss for member in family))
                process.wait(SECONDS_BETWEEN_LOOKS)
        seconds = time.perf_counter() - start
        log.seek(0)
        output = log.read()
    if process.returncode:
        raise InputError(f"{' '.join(words)} failed:\n{output[-2000:]}")
    return Process(output, seconds, peak / 2**20)


def run_module(name: str, *arguments: Any) -> Run:
    """The module's last line of JSON holds fields of a ``Run``."""
    process = execute([sys.executable, "-m", f"benchmarks.{name}", *arguments])
    line = [line for line in process.output.splitlines() if line.startswith("{")][-1]
    return Run(**{"megabytes": process.megabytes} | json.loads(line))


def machine() -> dict[str, Any]:
    size, dtype = (8192, torch.float16) if GPU else (1536, torch.float32)
    matrix, seconds = torch.rand(size, size, dtype=dtype, device="cuda" if GPU else "cpu"), []
    for _ in range(25):
        start = time.perf_counter()
        (matrix @ matrix)[0, 0].item()
        seconds.append(time.perf_counter() - start)
    return {
        "device": torch.cuda.get_device_name() if GPU else platform.machine(),
        "threads": THREADS,
        "torch": str(torch.__version__),
        "gflops": round(2 * size**3 / median(seconds) / 1e9, 1),
    }


@dataclass
class Report:
    machine: dict[str, Any]
    runs: dict[str, list[Run]] = field(default_factory=dict)
    units: dict[str, str] = field(default_factory=dict)
    ratios: dict[str, list[float]] = field(default_factory=dict)  # one per turn
    facts: dict[str, float] = field(default_factory=dict)

    def race(self, contenders: Mapping[str, Callable[[], Run]], unit: str, turns: int) -> None:
        """Every other turn goes backwards, so that a drift in the machine's speed favours none."""
        for turn in range(turns):
            for name in list(contenders)[:: -1 if turn % 2 else 1]:
                run = contenders[name]()
                self.runs.setdefault(name, []).append(run)
                self.units[name] = unit
                print(f"  {name}: {run.rate:,.1f} {unit}/s", file=sys.stderr, flush=True)

    def compare(self, key: str, first: str, second: str, what: str = "rate") -> None:
        pairs = zip(self.runs[first], self.runs[second], strict=True)
        self.ratios[key] = [getattr(one, what) / getattr(other, what) for one, other in pairs]

    def summary(self, name: str) -> dict[str, Any]:
        run = Run(*map(median, zip(*self.runs[name], strict=True)))
        share = run.rate * run.operations / 1e9 / self.machine["gflops"]
        return {
            "per_second": round(run.rate, 2),
            "unit": self.units[name],
            "peak_mb": round(max(run.megabytes for run in self.runs[name])),
            "share_of_matmul_rate": round(share, 2) or None,
            "output_tokens": round(run.output_tokens, 1) or None,
        }

    def as_dict(self) -> dict[str, Any]:
        ratios = self.ratios.items()
        return {
            **{key: round(median(values), 2) for key, values in ratios},
            **{key: round(value, 3) for key, value in self.facts.items()},
            "spread": {key: [round(min(it), 2), round(max(it), 2)] for key, it in ratios},
            "contenders": {name: self.summary(name) for name in self.runs},
            "machine": self.machine,
        }

    def __str__(self) -> str:
        whole = self.as_dict()
        ratios = [(key, whole[key], *spread) for key, spread in whole["spread"].items()]
        tables = [
            tabulate(ratios, ["ratio", "median", "lowest", "highest"]),
            tabulate(
                [{"contender": name} | it for name, it in whole["contenders"].items()], "keys"
            ),
            tabulate([*((key, whole[key]) for key in self.facts), *self.machine.items()]),
        ]
        return "\n\n".join(tables)
