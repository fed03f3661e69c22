"""Usable paraphrases a second: the default model against what a user would write around it."""

import json
import shutil
import sys
from functools import partial
from pathlib import Path
from typing import Any

import torch
from safetensors.torch import load_file, save_file

from benchmarks.bench import Bench
from benchmarks.measure import PARAPHRASE, THREADS, Report, Run, execute, run_module
from benchmarks.rivals import CHECK, GENERATOR, GRAMMAR, SETTINGS, best_passing, worth_checking
from fairseq_paraphrase.checks import ready
from fairseq_paraphrase.checks.entailment import Entailment
from fairseq_paraphrase.devices import choose_device
from fairseq_paraphrase.evaluation.usable import Judges, Shares, grades
from fairseq_paraphrase.formats.text import read_lines, write_lines
from fairseq_paraphrase.hub import Base
from fairseq_paraphrase.networks.pretrained import int8
from fairseq_paraphrase.networks.pretrained.adapters import fill_for_inference
from fairseq_paraphrase.networks.pretrained.deberta import stored_name
from fairseq_paraphrase.storage.location import CONFIG, DEFAULT, WEIGHTS
from fairseq_paraphrase.tuning import FOR_PRETRAINED


def export(folder: Path) -> None:
    """Both networks with their adapters merged, as transformers stores them."""
    flags = "--format", "transformers", "--out", folder / GENERATOR
    execute([*PARAPHRASE, "export", DEFAULT, *flags])
    config, check = ready.config_of(ready.ENGLISH), folder / CHECK
    model = Entailment(base := Base(**config["base"]), grammar=True)
    fill_for_inference(model, model.reader(), load_file(ready.ENGLISH / WEIGHTS), int8=False)
    weights = {stored_name(name): it for name, it in model.state_dict().items()}
    check.mkdir()
    save_file({it: weights.pop(f"grammar.{it}") for it in ("weight", "bias")}, check / GRAMMAR)
    save_file(weights, check / WEIGHTS, {"format": "pt"})
    for name in (CONFIG, "tokenizer.json"):
        shutil.copy(base.file(name), check)
    settings = config | {"beam": FOR_PRETRAINED.searches[0].beam}
    write_lines(folder / SETTINGS, [json.dumps(settings)])


def chosen_among(sources: list[str], path: Path) -> list[str]:
    """What the true check makes of CTranslate2's candidates. This takes none of its time."""
    candidates, device = json.loads(path.read_text(encoding="utf-8")), choose_device()
    pairs = worth_checking(sources, candidates)
    firsts = ready.read_on(pairs, [None] * len(pairs), "en", device)
    hopeful = {pair: it for pair, it in zip(pairs, firsts, strict=True) if it.accepted}
    verdicts = ready.read_on(list(hopeful), list(hopeful.values()), "en", device)
    passed = {pair for pair, it in zip(hopeful, verdicts, strict=True) if it.accepted}
    return best_passing(sources, candidates, passed)


def compare(bench: Bench, report: Report) -> None:
    sources, folder = bench.ordinary(bench.sizes.ordinary), bench.work / "rivals"
    export(folder)
    flags = "--model", folder / GENERATOR, "--output_dir", folder / "ctranslate2"
    execute(
        [sys.executable, "-m", "ctranslate2.converters.transformers", *flags, "--quantization=int8"]
    )
    write_lines(file := folder / "sources.txt", sources)
    device = "cuda" if torch.cuda.is_available() else "cpu"
    modules: dict[str, list[Any]] = {
        "default": ["run_default", "default"],
        "transformers": ["run_transformers", folder, device, "float"],
        "fast": ["run_default", "fast"],
        "ctranslate2": ["run_ctranslate2_bart", folder, device, THREADS],
    }
    if int8.is_available(torch.device(device)):  # which is faster, but spoils more outputs
        modules["transformers_int8"] = ["run_transformers", folder, device, "int8"]
    contenders = {
        name: partial(run_module, module, file, folder / f"{name}.out", *arguments)
        for name, (module, *arguments) in modules.items()
    }
    report.race(contenders, "inputs", bench.sizes.turns)

    outputs = {name: read_lines(folder / f"{name}.out") for name in modules}
    outputs |= {"ctranslate2": chosen_among(sources, folder / "ctranslate2.out"), "copy": sources}
    texts = [text for own in outputs.values() for text in own]
    found = grades(sources * len(outputs), texts, Judges.load())
    for index, (name, own) in enumerate(outputs.items()):
        shares = Shares.of(sources, own, found[index * len(own) :][: len(own)])
        for key in ("usable", "broken", "source_bleu"):
            report.facts[f"{name}_{key}"] = getattr(shares, key)
        if name in modules:
            report.runs[name] = [usable_part(it, shares) for it in report.runs[name]]
            report.units[name] = "usable outputs"
    precisions = (it for it in modules if it.startswith("transformers"))
    best = max(precisions, key=lambda it: report.summary(it)["per_second"])
    report.compare("usable_vs_transformers", "default", best)
    report.compare("usable_vs_ctranslate2", "default", "ctranslate2")
    report.compare("fast_vs_default", "fast", "default")


def usable_part(run: Run, shares: Shares) -> Run:
    return run._replace(rate=run.rate * shares.usable / 100)
