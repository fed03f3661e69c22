"""Filling the report's template, which escapes all text."""

import random
from collections.abc import Callable, Mapping, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

from jinja2 import Environment, StrictUndefined

from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.evaluation.bleu import IBLEU_ALPHA
from fairseq_paraphrase.evaluation.bootstrap import COVERAGE, RESAMPLES
from fairseq_paraphrase.evaluation.measures import HEADERS, statistics
from fairseq_paraphrase.evaluation.meteor import Meteor
from fairseq_paraphrase.evaluation.report.charts import HEIGHT, WIDTH, Chart, chart
from fairseq_paraphrase.evaluation.report.marking import Stretch, Verdicts, marked
from fairseq_paraphrase.evaluation.scores import resampled, signature_of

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
    sources: Sequence[str],
    references: Sequence[Sequence[str]],
    outputs: Mapping[str, Sequence[str]],
    logs: Mapping[str, Validations],
    *,
    alpha: float = IBLEU_ALPHA,
    meteor: Meteor | None = None,
    examples: int = 50,
    seed: int = 1,
    judge: Callable[[list[tuple[str, str]]], Mapping[tuple[str, str], Verdicts]] | None = None,
) -> str:
    """``outputs`` are by system, and every system is tested against the first."""
    chosen = random.Random(seed).sample(range(len(sources)), min(examples, len(sources)))
    columns = [[next(filter(None, it)) for it in zip(*references, strict=True)], *outputs.values()]
    shown = {index: [(sources[index], it[index]) for it in columns] for index in sorted(chosen)}
    verdicts = judge([pair for row in shown.values() for pair in row]) if judge else {}
    rows = [
        Example(index + 1, sources[index], [marked(y, x, verdicts.get((x, y), ())) for x, y in row])
        for index, row in shown.items()
    ]
    *results, copying = (
        resampled(statistics(sources, references, lines, meteor), alpha)
        for lines in (*outputs.values(), sources)
    )
    scores = dict(zip(outputs, results, strict=True))
    texts = chain(sources, *references, *outputs.values())
    signature = signature_of(len(references), alpha, meteor, texts)
    first = results[0]
    environment = Environment(
        autoescape=True, undefined=StrictUndefined, trim_blocks=True, lstrip_blocks=True
    )
    page = environment.from_string(TEMPLATE.read_text(encoding="utf-8")).render(
        headers={key: HEADERS[key] for key in first.whole},
        rows=[(name, it.whole, it.intervals(), it.p_values(first)) for name, it in scores.items()],
        copying=copying.whole,
        method=f"{counted(len(sources), 'sentence')}; {signature}",
        coverage=COVERAGE,
        resamples=RESAMPLES,
        significant=SIGNIFICANT,
        logs=list(logs),
        charts=charts(logs),
        width=WIDTH,
        height=HEIGHT,
        examples=rows,
        judged=bool(verdicts),
    )
    return page.encode(errors="replace").decode()  # a name may hold a stray byte
