"""Decoding through ``Paraphraser``, ``fairseq-generate`` and CTranslate2."""

import re
import sys
from functools import partial
from pathlib import Path

from safetensors.numpy import load_file

from benchmarks import training
from benchmarks.arithmetic import per_token
from benchmarks.bench import Bench
from benchmarks.measure import GPU, PARAPHRASE, SCRIPTS, THREADS, Report, Run, execute, run_module
from benchmarks.stock_model import stock_checkpoint
from fairseq_paraphrase import Paraphraser
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.scores import evaluate
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.generators.native.shortlist import COMMON_TOKENS
from fairseq_paraphrase.quiet import quietly
from fairseq_paraphrase.storage.location import WEIGHTS

BEAM = 5
SMALL_MODEL = SCRIPTS.parent / "examples" / "models" / "quora-small"
STOCK_BATCH = {1: 4000, BEAM: 1000}  # tokens; the fastest that we found on a CPU
TRANSLATED = re.compile(r"Translated ([\d,]+) sentences \(([\d,]+) tokens\).*?\(([\d.]+) sentences")


def model_folder(bench: Bench) -> Path:
    if not (folder := bench.work / "model").exists():
        flags = "--out", folder, "--data", bench.data
        execute([*PARAPHRASE, "export", training.checkpoint(bench), *flags])
    return folder


def ours(bench: Bench, beam: int, count: int) -> Run:
    run = run_module("run_paraphraser", model_folder(bench), bench.excerpt("text", count), beam)
    columns = min(COMMON_TOKENS, training.vocabulary_size(bench))
    return run._replace(operations=(beam == 1) * run.output_tokens * per_token(columns))


def stock(bench: Bench, beam: int, count: int, **variables: str) -> Run:
    """By fairseq's own clock, which counts the search alone: no loading, batching or text."""
    if not (folder := bench.work / f"bin{count}").exists():
        prefix, words = bench.excerpt("tokens", count).with_suffix(""), "bin/dict.src.txt"
        flags = "--testpref", prefix, "--srcdict", bench.data / words, "--destdir", folder
        languages = ["-s", "src", "-t", "tgt", "--only-source"]
        execute([sys.executable, "-m", "fairseq_cli.preprocess", *languages, *flags])
        (folder / "dict.tgt.txt").write_bytes((bench.data / words).read_bytes())
    search = f"-s src -t tgt --beam {beam} --max-len-a 1.5 --max-len-b 8 --quiet --num-workers 0"
    search += " --fp16 --max-tokens 32000" if GPU else f" --max-tokens {STOCK_BATCH[beam]}"
    command = [sys.executable, "-m", "fairseq_cli.generate", folder, *search.split()]
    # Without the plugin torch refuses fairseq's checkpoints. This one we have just written.
    variables["TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD"] = "1"
    process = execute([*command, "--path", stock_checkpoint(bench)], **variables)
    sentences, tokens, rate = (
        float(it.replace(",", "")) for it in TRANSLATED.findall(process.output)[0]
    )
    operations = (beam == 1) * tokens / sentences * per_token(training.vocabulary_size(bench))
    return Run(rate, process.megabytes, operations, tokens / sentences)


def ctranslate2(bench: Bench, report: Report, common: int) -> Run:
    folder, text = model_folder(bench), bench.excerpt("text", bench.sizes.sentences)
    weights = load_file(folder / WEIGHTS)
    parameters = sum(it.size for name, it in weights.items() if name.startswith("generator."))
    length, device = report.runs["decode"][0].output_tokens, "cuda" if GPU else "cpu"
    return run_module("run_ctranslate2", folder, text, parameters, length, common, device, THREADS)


def greedy(bench: Bench, report: Report) -> None:
    count = bench.sizes.sentences
    contenders = {
        "decode": partial(ours, bench, 1, count),
        "decode_ctranslate2": partial(ctranslate2, bench, report, 0),
        "decode_fairseq": partial(stock, bench, 1, count // 4),
        "decode_ctranslate2_vmap": partial(ctranslate2, bench, report, COMMON_TOKENS),
        "decode_fairseq_allocator": partial(stock, bench, 1, count // 4, **training.ALLOCATOR),
    }
    report.race(contenders, "sentences", bench.sizes.turns)
    for name in list(contenders)[1:]:
        report.compare(name.replace("_", "_vs_", 1), "decode", name)


def beam(bench: Bench, report: Report) -> None:
    contenders = {
        "beam5": partial(ours, bench, BEAM, bench.sizes.sentences // 2),
        "beam5_fairseq": partial(stock, bench, BEAM, bench.sizes.sentences // 16),
    }
    report.race(contenders, "sentences", bench.sizes.turns)
    report.compare("decode_beam5_vs_fairseq", *contenders)


def cost_of_approximations(bench: Bench, report: Report) -> None:
    """BLEU on the validation set, greedy and with the default search, of a well trained model."""
    model = model_folder(bench) if bench.checkpoint else SMALL_MODEL
    sides = (read_lines(bench.data / "text" / f"valid.{side}") for side in ("src", "tgt"))
    sources, references = (lines[: bench.sizes.sentences // 32] for lines in sides)
    for suffix, exact in (("", False), ("_exact", True)):
        paraphraser = Paraphraser.load(model, exact=exact, workers=1, check=False)
        for search, width in (("greedy", 1), ("default", None)):
            with quietly():
                outputs = [found[0].text for found in paraphraser.paraphrase(sources, beam=width)]
            scores = evaluate(sources, [references], outputs, IBLEU_ALPHA)
            for key in ("bleu4", "source_bleu", "copy_rate"):
                report.facts[f"{key}_{search}{suffix}"] = scores.system[key]
            report.facts["bleu4_of_copying"] = scores.copy_baseline["bleu4"]
