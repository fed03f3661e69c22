"""The geometry of a line chart, which the template draws as SVG.

matplotlib would add 100 MB to every installation, and a second to each report.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

WIDTH, HEIGHT = 300, 160  # inside the axes
Point = tuple[float, float]


class Axis(NamedTuple):
    ticks: list[float]
    length: int

    @classmethod
    def around(cls, values: Sequence[float], length: int) -> "Axis":
        low, high = min(values), max(values)
        rough = (high - low or abs(high) or 1) / 4
        power = 10 ** math.floor(math.log10(rough))
        step = next(power * factor for factor in (1, 2, 5, 10, 20) if power * factor >= rough)
        first = math.floor(low / step)
        last = max(math.ceil(high / step), first + 1)
        return cls([step * index for index in range(first, last + 1)], length)

    def place(self, value: float) -> float:
        return round(self.length * (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]), 1)


class Chart(NamedTuple):
    title: str
    x: Axis
    y: Axis
    lines: dict[str, list[Point]]  # in SVG's coordinates, where y points down


def chart(title: str, curves: Mapping[str, Sequence[Point]]) -> Chart:
    xs, ys = zip(*(point for curve in curves.values() for point in curve), strict=True)
    x, y = Axis.around(xs, WIDTH), Axis.around(ys, HEIGHT)
    lines = {
        name: [(x.place(update), round(HEIGHT - y.place(value), 1)) for update, value in curve]
        for name, curve in curves.items()
    }
    return Chart(title, x, y, lines)
