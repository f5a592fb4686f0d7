"""The two drawings that most plots are made of: bars of times, and lines of times."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from matplotlib.axes import Axes
from matplotlib.text import Annotation

from pybench.suite.plots.style import FAILURE_COLOUR, label_axis, seconds_tick, short

_LOG_SCALE_RANGE = 30  # beyond this, the shortest bar would vanish on a linear axis
_WIDE_TICK = 5_000  # from here on, level labels would run into each other
_ROOM_PER_CHARACTER = 0.016


@dataclass(frozen=True)
class Bar:
    """Without a median, `text` stands where the bar would."""

    name: str
    colour: str
    text: str
    median: float = 0
    q1: float = 0
    q3: float = 0
    untimed: float = 0

    @property
    def reach(self) -> float:
        return max(self.median + self.untimed, self.q3)


@dataclass(frozen=True)
class Line:
    name: str
    colour: str
    style: str
    x: Sequence[float]
    y: Sequence[float]
    band: tuple[Sequence[float], Sequence[float]] | None = None


def draw_bars(axes: Axes, bars: Sequence[Bar]) -> None:
    timed = [bar for bar in bars if bar.median]
    logarithmic = is_wide(bar.median for bar in timed)
    if timed:
        room = max(_ROOM_PER_CHARACTER * len(bar.text) for bar in timed)
        low = min(bar.median for bar in timed) / 3 * logarithmic
        fit(axes, low, max(bar.reach for bar in timed), logarithmic, room)
        label_axis(axes.xaxis, seconds_tick, logarithmic)
    else:
        axes.set_xticks([])
    for position, bar in enumerate(bars):
        if not bar.median:
            label_gap(axes, axes.get_xlim()[0], position, bar.text)
            continue
        whiskers = [[max(0, bar.median - bar.q1)], [max(0, bar.q3 - bar.median)]]
        axes.barh(position, bar.median, 0.68, color=bar.colour, xerr=whiskers, capsize=2.5, ecolor="#222")
        if bar.untimed:
            axes.barh(position, bar.untimed, 0.68, left=bar.median, color=bar.colour, alpha=0.25)
        label_bar(axes, bar.reach, position, bar.text)
    axes.set_yticks(range(len(bars)), [bar.name for bar in bars])
    axes.set_ylim(len(bars) - 0.45, -0.55)
    axes.set_xlabel("time per call, shorter is better" + " (log scale)" * logarithmic)


def draw_lines(axes: Axes, lines: Sequence[Line], x_label: str, log_x: bool, log_y: bool) -> None:
    """The y axis is left for the caller to label."""
    for line in lines:
        # Matplotlib leaves a name that starts with an underscore out of the legend.
        axes.plot(line.x, line.y, line.style, ms=4, color=line.colour, label=line.name.lstrip("_"))
        if line.band:
            axes.fill_between(line.x, *line.band, color=line.colour, alpha=0.15, lw=0)
    axes.set(xscale="log" if log_x else "linear", yscale="log" if log_y else "linear", xlabel=short(x_label))
    if not log_y:
        axes.set_ylim(0, 1.03 * axes.get_ylim()[1])
    axes.grid()
    label_axis(axes.xaxis, lambda value: f"{value:,.10g}", log_x)
    if max(x for line in lines for x in line.x) >= _WIDE_TICK:
        axes.tick_params(axis="x", labelrotation=30)


def is_wide(values: Iterable[float]) -> bool:
    known = list(values)
    return bool(known) and bool(max(known) > _LOG_SCALE_RANGE * min(known) > 0)


def fit(axes: Axes, low: float, high: float, logarithmic: bool, room: float) -> None:
    """Leave `room`, as a share of the bars' span, for the labels beside the longest."""
    if logarithmic:
        axes.set_xscale("log")
    axes.set_xlim(low, high * (high / low) ** room if logarithmic else high * (1 + room))
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)


def label_bar(axes: Axes, x: float, position: int, text: str, size: float = 9) -> Annotation:
    return axes.annotate(text, (x, position), (4, 0), textcoords="offset points", va="center", fontsize=size)


def label_gap(axes: Axes, x: float, position: int, text: str) -> None:
    label_bar(axes, x, position, text, 8).set(color=FAILURE_COLOUR, in_layout=False)
