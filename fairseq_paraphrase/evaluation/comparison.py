"""Several systems' outputs for the same sentences, judged: one table, and a page to read."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, NamedTuple

from jinja2 import Environment, FileSystemLoader, StrictUndefined
from tabulate import tabulate

from fairseq_paraphrase.errors import counted
from fairseq_paraphrase.evaluation.bootstrap import Z
from fairseq_paraphrase.evaluation.report.marking import marked
from fairseq_paraphrase.evaluation.usable import COPYING, Grade, Judges, Shares, grades

HEADERS = ["system", "usable %", "95% interval", "broken %", "too close %", "unchanged %"]
HEADERS += ["BLEU-4 vs source", "speed"]


class Outputs(NamedTuple):
    texts: Sequence[str]
    speed: float | None = None  # sentences a second; unknown for outputs from a file


class Row(NamedTuple):
    outputs: Outputs
    grades: list[Grade]
    shares: Shares

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, of the usable share in per cent. It holds also for few sentences."""
        count, share = len(self.grades), self.shares.usable / 100
        middle, total = count * share + Z**2 / 2, count + Z**2
        reach = Z * (count * share * (1 - share) + Z**2 / 4) ** 0.5
        return round(100 * (middle - reach) / total, 4), round(100 * (middle + reach) / total, 4)

    def cells(self) -> list[str]:
        usable, *others = (f"{it:.0f}" for it in asdict(self.shares).values())
        speed = "" if (it := self.outputs.speed) is None else f"{it:.{2 if it < 10 else 0}f}"
        return [usable, "{:.0f} to {:.0f}".format(*self.interval), *others, speed]

    def to_json(self) -> dict[str, Any]:
        speed = self.outputs.speed and round(self.outputs.speed, 4)
        return {**asdict(self.shares), "usable_interval": self.interval, "speed": speed}


@dataclass(frozen=True)
class Comparison:
    sources: Sequence[str]
    systems: dict[str, Row]
    copy_baseline: Row
    speed_unit: str
    signature: str

    @classmethod
    def of(
        cls, sources: Sequence[str], outputs: Mapping[str, Outputs], judges: Judges, speed_unit: str
    ) -> "Comparison":
        """All are judged together, so that an output which systems share is judged once."""
        everyone = [*outputs.values(), Outputs(sources)]
        texts = [text for it in everyone for text in it.texts]
        found, rows = iter(grades([*sources] * len(everyone), texts, judges)), []
        for it in everyone:
            own = [next(found) for _ in sources]
            rows.append(Row(it, own, Shares.of(sources, it.texts, own)))
        systems = dict(zip(outputs, rows, strict=False))
        return cls(sources, systems, rows[-1], speed_unit, judges.signature)

    def table(self) -> list[list[str]]:
        rows = [*self.systems.items(), (COPYING, self.copy_baseline)]
        return [[name, *row.cells()] for name, row in rows]

    def method(self) -> str:
        count = counted(len(self.sources), "sentence")
        return f"{count}; speed in {self.speed_unit}, without loading; {self.signature}"

    def __str__(self) -> str:
        sides = ["left"] + ["right"] * (len(HEADERS) - 1)
        table = tabulate(self.table(), HEADERS, disable_numparse=True, colalign=sides)
        return f"{table}\n\n{self.method()}"

    def to_json(self) -> dict[str, Any]:
        return {
            "systems": {name: row.to_json() for name, row in self.systems.items()},
            "copy_baseline": self.copy_baseline.to_json(),
            "sentences": len(self.sources),
            "speed_unit": self.speed_unit,
            "signature": self.signature,
        }

    def page(self) -> str:
        loader = FileSystemLoader(Path(__file__).with_name("report"))
        environment = Environment(loader=loader, autoescape=True, undefined=StrictUndefined)
        template = environment.get_template("comparison.html")
        page = template.render(comparison=self, headers=HEADERS, marked=marked)
        return page.encode(errors="replace").decode()  # a name may hold a stray byte
