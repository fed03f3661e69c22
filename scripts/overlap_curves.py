"""The overlap dial against temperature sampling: a table, and a plot. Needs matplotlib."""

import argparse
import warnings
from collections.abc import Iterator, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from matplotlib.figure import Figure
from tabulate import tabulate

from fairseq_paraphrase import Paraphraser, ShortfallWarning
from fairseq_paraphrase.checks.similarity import Meaning
from fairseq_paraphrase.errors import exit_on_input_error
from fairseq_paraphrase.evaluation.bleu import bleu_from, bleu_statistics
from fairseq_paraphrase.formats.text import read_lines
from fairseq_paraphrase.paraphraser import load_engine

OVERLAPS = (0.2, 0.3, 0.4, 0.5, 0.6)
TEMPERATURES = (0.0, 0.5, 0.75, 1.0, 1.25, 1.5)
MEASURES = {"bleu": "BLEU-4 against the reference", "meaning": "meaning score"}


class Point(NamedTuple):
    model: str
    method: str
    setting: float
    overlap: float
    bleu: float
    meaning: float


def outputs_of(model: str, sources: list[str]) -> Iterator[tuple[str, float, list[str]]]:
    paraphraser, engine = Paraphraser.load(model, check=False), load_engine(model, None)
    for overlap in OVERLAPS:
        results = paraphraser.paraphrase(sources, overlap=overlap)
        yield "overlap dial", overlap, [found[0].text for found in results]
    for temperature in TEMPERATURES:
        yield "temperature", temperature, engine.sample(sources, temperature, seed=1)


def plot(points: Sequence[Point], path: Path) -> None:
    figure = Figure(figsize=(9, 3.6), layout="constrained")
    models = list(dict.fromkeys(point.model for point in points))
    for axes, (measure, label) in zip(figure.subplots(1, 2), MEASURES.items(), strict=True):
        for number, model in enumerate(models):
            for method, style in (("overlap dial", "o-"), ("temperature", "x--")):
                own = [it for it in points if (it.model, it.method) == (model, method)]
                line = [it.overlap for it in own], [getattr(it, measure) for it in own]
                axes.plot(*line, style, color=f"C{number}", label=f"{model}, {method}")
        axes.set(xlabel="overlap: BLEU against the input", ylabel=label)
        axes.grid(alpha=0.3)
    axes.legend()
    figure.savefig(path, dpi=90)


@exit_on_input_error()
def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    add = parser.add_argument
    add("data", type=Path, help="prepared pairs")
    add("--model", nargs=2, action="append", required=True, metavar=("LABEL", "MODEL"))
    add("--sentences", type=int, default=1000, help="of the test set (default: %(default)s)")
    add("--plot", type=Path, required=True, metavar="IMAGE")
    args = parser.parse_args()
    sides = (read_lines(args.data / "text" / f"test.{side}") for side in ("src", "tgt"))
    sources, references = (lines[: args.sentences] for lines in sides)
    meaning = Meaning()
    warnings.simplefilter("ignore", ShortfallWarning)

    def measured(outputs: list[str]) -> tuple[float, float, float]:
        overlap, bleu = (bleu_from(bleu_statistics(outputs, [it])) for it in (sources, references))
        return overlap / 100, bleu, fmean(meaning(sources, outputs))

    points = [
        Point(label, method, setting, *measured(outputs))
        for label, model in args.model
        for method, setting, outputs in outputs_of(model, sources)
    ]
    rows = [*points, Point("", "copy the input", 1, *measured(sources))]
    print(tabulate(rows, Point._fields, "github", floatfmt=("", "", "g", ".3f", ".2f", ".3f")))
    plot(points, args.plot)


if __name__ == "__main__":
    main()
