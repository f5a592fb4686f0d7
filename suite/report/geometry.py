"""What a line chart is made of. Places are percentages of its area, so that it fits any width."""

import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

_MOST_TICKS = 6
_TICK_MULTIPLES = ((1, 1.2, 1.5, 2, 2.5, 3, 4, 5, 6, 8), (1, 1.5, 2, 3, 5, 7), (1, 2, 5), (1, 3), (1,))
_MARGIN = 0.07


class Tick(NamedTuple):
    place: float
    text: str


class Point(NamedTuple):
    """From the top left. The text is what hovering shows."""

    x: float
    y: float
    text: str = ""


class Mark(NamedTuple):
    point: Point
    kind: str
    """"slower", "faster", "failed" or "crossover"."""
    label: str = ""


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    points: Sequence[Point | None]
    """None is a gap."""
    is_dashed: bool = False

    @property
    def path(self) -> str:
        before = [None, *self.points]
        return "".join(
            f"{'L' if previous else 'M'}{point.x:g} {point.y:g}"
            for previous, point in zip(before, self.points, strict=False)
            if point
        )


@dataclass(frozen=True)
class Chart:
    title: str
    x_ticks: Sequence[Tick]
    y_ticks: Sequence[Tick]
    lines: Sequence[Line]
    marks: Sequence[Mark] = ()
    rules: Sequence[Tick] = ()
    """Upright lines, where something changed."""
    remarks: Sequence[str] = ()


class LogScale:
    def __init__(self, values: Iterable[float], least_ratio: float = 1.6, downwards: bool = False) -> None:
        """Spans at least `least_ratio`, so that noise is not magnified until it looks like a change."""
        exponents = [math.log10(value) for value in values]
        self._span = max(max(exponents) - min(exponents), math.log10(least_ratio)) * (1 + 2 * _MARGIN)
        self._low = (max(exponents) + min(exponents) - self._span) / 2
        self._downwards = downwards

    def place(self, value: float) -> float:
        share = (math.log10(value) - self._low) / self._span
        return round(100 * (1 - share if self._downwards else share), 1)

    def ticks(self, text_of: Callable[[float], str]) -> list[Tick]:
        """At round numbers."""
        decades = range(math.floor(self._low), math.ceil(self._low + self._span))
        for multiples in _TICK_MULTIPLES:
            candidates = [float(f"{multiple}e{decade}") for decade in decades for multiple in multiples]
            values = [value for value in candidates if value and 0 <= self.place(value) <= 100]
            if len(values) <= _MOST_TICKS:
                break
        stride = math.ceil(len(values) / _MOST_TICKS) or 1
        return [Tick(self.place(value), text_of(value)) for value in values[::stride]]


def spaced(ticks: Iterable[Tick], gap: float) -> list[Tick]:
    """Those whose texts have room. `ticks` come most wanted first."""
    kept: list[Tick] = []
    for tick in ticks:
        if all(abs(tick.place - other.place) >= gap for other in kept):
            kept.append(tick)
    return kept
