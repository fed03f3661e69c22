"""Filling the report's template, which escapes all text."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from fairseq_paraphrase.evaluation.bootstrap import COVERAGE, RESAMPLES, Resampled
from fairseq_paraphrase.evaluation.measures import HEADERS
from fairseq_paraphrase.evaluation.report.charts import HEIGHT, WIDTH, Chart, chart
from fairseq_paraphrase.evaluation.report.marking import Stretch

TEMPLATE = Path(__file__).with_name("report.html")
CURVES = {
    "loss": "Validation loss",
    "ibleu": "Validation iBLEU",
    "source_bleu": "Validation BLEU against the source",
    "disc_accuracy": "The discriminator's accuracy",
}
SIGNIFICANT = 0.05

Validations = Mapping[float, Mapping[str, float]]


class Example(NamedTuple):
    line: int
    source: str
    cells: list[list[Stretch]]  # the reference, and then each system


def charts(logs: Mapping[str, Validations]) -> list[Chart]:
    found = []
    for key, title in CURVES.items():
        curves = {
            name: [(update, values[key]) for update, values in log.items() if key in values]
            for name, log in logs.items()
        }
        if any(curves.values()):
            found.append(chart(title, curves))
    return found


def render(
    scores: Mapping[str, Resampled],
    copying: Resampled,
    method: str,
    logs: Mapping[str, Validations],
    examples: Sequence[Example],
    judged: bool,
) -> str:
    """Every system is tested against the first."""
    first = next(iter(scores.values()))
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    return environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        headers={key: HEADERS[key] for key in first.whole},
        rows=[(name, it.whole, it.intervals(), it.p_values(first)) for name, it in scores.items()],
        copying=copying.whole,
        method=method,
        coverage=COVERAGE,
        resamples=RESAMPLES,
        significant=SIGNIFICANT,
        logs=list(logs),
        charts=charts(logs),
        width=WIDTH,
        height=HEIGHT,
        examples=examples,
        judged=judged,
    )
