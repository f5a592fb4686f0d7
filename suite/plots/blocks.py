"""Plots timed blocks: lines over a numeric label, and bars where there is none."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pybench.suite.errors import BadInput, unknown
from pybench.suite.labels import Labels, describe, is_number, plain
from pybench.suite.plots.panels import Bar, Line, draw_bars, draw_lines, is_wide
from pybench.suite.plots.style import label_axis, new_figure, seconds_tick, short
from pybench.suite.records import Measurement
from pybench.suite.text import format_ratio, format_seconds

_MOST_COLUMNS = 3
_TIMES = {
    "median_execution_time": ("Time per call", "median_s"),
    "first_execution_time": ("Time of the first run", "first_call_s"),
    "compilation_time": ("Time to compile", "compile_s"),
}


@dataclass(frozen=True)
class _Point:
    labels: Labels
    series: str
    x: float | None
    median: float
    q1: float
    q3: float


def draw_blocks(
    blocks: Sequence[tuple[Labels, Measurement]],
    x: str | None = None,
    y: str = "median_execution_time",
    by: str | Sequence[str] = (),
    reference: str | None = None,
    figsize: tuple[float, float] | None = None,
) -> Figure:
    if y not in _TIMES:
        raise unknown("time to plot", str(y), _TIMES)
    quantity, field = _TIMES[y]
    if field != "median_s":
        times = ((labels, m, getattr(m, field)) for labels, m in blocks)
        blocks = [(labels, replace(m, median_s=t, q1_s=t, q3_s=t)) for labels, m, t in times if t]
    if not blocks:
        raise BadInput(f"no block has a {y}: only a jitted one does. Leave out y=")
    all_labels = [labels for labels, _ in blocks]
    names = list(dict.fromkeys(name for labels in all_labels for name in labels))
    split = [by] if isinstance(by, str) else list(by or ())
    for name in (*split, *filter(None, [x])):
        if name not in names:
            raise unknown("label", name, names)
    if x and not all(is_number(labels.get(x)) for labels in all_labels):
        raise BadInput(f"the label {x!r} is not a number in every block. Leave out x=, or use by=")
    x = x or _axis(all_labels, [name for name in names if name not in split])
    panels: dict[str, list[_Point]] = {}
    for labels, measurement in blocks:
        points = panels.setdefault(describe({name: labels[name] for name in split if name in labels}), [])
        points.append(_point(labels, measurement, x, split, points))
    series = list(dict.fromkeys(point.series for points in panels.values() for point in points))
    base = None if reference is None else _series_named(str(reference), series, panels)

    columns = min(len(panels), _MOST_COLUMNS)
    rows, has_ratios = math.ceil(len(panels) / columns), bool(x and base is not None)
    height = 3.2 * (1 + has_ratios) if x else 0.8 + 0.35 * max(map(len, panels.values()))
    key = (
        f"median, and the middle half of the samples as {'bands' if x else 'whiskers'}; answers not validated"
    )
    title = f"{quantity} against {x}" if x else quantity
    key = key if field == "median_s" else "each was timed once; answers not validated"
    figure = new_figure(*(figsize or (3 + 4.5 * columns, 1 + height * rows)), title, key=key)
    grid = figure.add_gridspec(rows, columns)
    for place, (name, points) in enumerate(panels.items()):
        cell = grid[divmod(place, columns)].subgridspec(1 + has_ratios, 1)
        axes = figure.add_subplot(cell[0])
        axes.set_title(short(name))
        if x is None:
            _bars(axes, points, series, base)
            continue
        _lines(axes, points, series, x)
        if base is not None:
            _speedups(figure.add_subplot(cell[1], sharex=axes), points, series, base)
    return figure


def _axis(all_labels: Sequence[Labels], names: Sequence[str]) -> str | None:
    """Of the labels that are numbers in every block, the one with the most values."""
    numeric = [name for name in names if all(is_number(labels.get(name)) for labels in all_labels)]
    counts = {name: len({plain(labels[name]) for labels in all_labels}) for name in numeric}
    return max((name for name in numeric if counts[name] > 1), key=counts.__getitem__, default=None)


def _point(
    labels: Labels, measurement: Measurement, x: str | None, split: Sequence[str], earlier: Sequence[_Point]
) -> _Point:
    """A block with the labels of an earlier one starts another series, rather than hiding it."""
    own = {name: value for name, value in labels.items() if name != x and name not in split}
    position = plain(labels[x]) if x else None
    taken = {point.series for point in earlier if point.x == position}
    repeats = (f"{describe(own)} #{number}".strip() for number in itertools.count(2))
    series = next(name for name in itertools.chain([describe(own)], repeats) if name not in taken)
    median = measurement.median_s or math.nan
    return _Point(own, series, position, median, measurement.q1_s or median, measurement.q3_s or median)


def _series_named(wanted: str, series: Sequence[str], panels: dict[str, list[_Point]]) -> str:
    """By its legend (`method=sum`), by one label of that, or by a value alone (`sum`)."""
    if wanted in series:
        return wanted
    found = {
        point.series
        for points in panels.values()
        for point in points
        if any(wanted in (str(plain(v)), describe({name: v})) for name, v in point.labels.items())
    }
    if len(found) > 1:
        raise BadInput(f"the reference {wanted!r} fits {'; '.join(sorted(found))}. Name one, or use by=")
    if not found:
        raise unknown("reference", wanted, series)
    return found.pop()


def _colour(name: str, series: Sequence[str]) -> str:
    return f"C{series.index(name) % 10}"


def _along_x(points: Sequence[_Point]) -> dict[str, list[_Point]]:
    in_order = sorted(points, key=lambda point: point.x or 0)
    return {name: [p for p in in_order if p.series == name] for name in (p.series for p in points)}


def _lines(axes: Axes, points: Sequence[_Point], series: Sequence[str], x: str) -> None:
    lines = [
        replace(
            _line(name, own, series, [p.median for p in own]), band=([p.q1 for p in own], [p.q3 for p in own])
        )
        for name, own in _along_x(points).items()
    ]
    log_y = is_wide(point.median for point in points)
    draw_lines(axes, lines, x, is_wide(point.x or 0 for point in points), log_y)
    label_axis(axes.yaxis, seconds_tick, log_y)
    if any(line.name for line in lines):
        axes.legend(fontsize=8)


def _speedups(axes: Axes, points: Sequence[_Point], series: Sequence[str], base: str) -> None:
    times = {point.x: point.median for point in points if point.series == base}
    lines = [
        _line(name, own, series, [times.get(point.x, math.nan) / point.median for point in own])
        for name, own in _along_x(points).items()
    ]
    log_y = is_wide(times[point.x] / point.median for point in points if point.x in times)
    draw_lines(axes, lines, "", is_wide(point.x or 0 for point in points), log_y)
    axes.set_ylabel(short(f"speed-up over {base}", 40))
    label_axis(axes.yaxis, lambda value: f"{value:,g}×", log_y)


def _line(name: str, points: Sequence[_Point], series: Sequence[str], y: Sequence[float]) -> Line:
    style = ("o-", "s--", "^:")[series.index(name) // 10 % 3]
    return Line(short(name), _colour(name, series), style, [point.x or 0 for point in points], y)


def _bars(axes: Axes, points: Sequence[_Point], series: Sequence[str], base: str | None) -> None:
    base_time = next((point.median for point in points if point.series == base), None)
    bars = []
    for point in points:
        text = format_seconds(point.median)
        if base_time and point.series != base:
            text += f"  (speed-up {format_ratio(base_time / point.median)})"
        bars.append(
            Bar(short(point.series), _colour(point.series, series), text, point.median, point.q1, point.q3)
        )
    draw_bars(axes, bars)
