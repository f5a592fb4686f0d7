"""Plots timed blocks: lines over a numeric label, and bars where there is none."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, replace

from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pybench.suite.api.labels import Labels, describe, is_number, plain
from pybench.suite.errors import BadInput, unknown
from pybench.suite.plots.style import MUTED, label_axis, new_figure, seconds_tick, short
from pybench.suite.records import Measurement
from pybench.suite.text import format_ratio, format_seconds

_LOG_SCALE_RANGE = 30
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


def _colour(name: str, series: Sequence[str]) -> tuple[float, float, float, float]:
    return colormaps["tab10"](series.index(name) % 10)


def _along_x(points: Sequence[_Point]) -> dict[str, list[_Point]]:
    in_order = sorted(points, key=lambda point: point.x or 0)
    return {name: [p for p in in_order if p.series == name] for name in (p.series for p in points)}


def _lines(axes: Axes, points: Sequence[_Point], series: Sequence[str], x: str) -> None:
    lines, handles = _along_x(points), []
    for name, line in lines.items():
        xs, ink = [point.x or 0 for point in line], _colour(name, series)
        style = ("o-", "s--", "^:")[series.index(name) // 10 % 3]
        handles += axes.plot(xs, [point.median for point in line], style, ms=4, color=ink, label=name)
        axes.fill_between(xs, [p.q1 for p in line], [p.q3 for p in line], color=ink, alpha=0.15, lw=0)
    is_log_x, is_log_y = _is_wide([p.x or 0 for p in points]), _is_wide([p.median for p in points])
    axes.set(xscale="log" if is_log_x else "linear", yscale="log" if is_log_y else "linear", xlabel=short(x))
    if not is_log_y:
        axes.set_ylim(0, 1.08 * max(point.q3 for point in points))
    axes.grid()
    label_axis(axes.xaxis, lambda value: f"{value:,.10g}", is_log_x)
    label_axis(axes.yaxis, seconds_tick, is_log_y)
    if any(lines):
        axes.legend(handles, [short(name).lstrip("_") for name in lines], fontsize=8)


def _speedups(axes: Axes, points: Sequence[_Point], series: Sequence[str], base: str) -> None:
    times = {point.x: point.median for point in points if point.series == base}
    for name, line in _along_x(points).items():
        ratios = [times.get(point.x, math.nan) / point.median for point in line]
        axes.plot([point.x or 0 for point in line], ratios, "o-", ms=4, color=_colour(name, series))
    is_log = bool(times) and _is_wide([times[p.x] / p.median for p in points if p.x in times])
    axes.set(yscale="log" if is_log else "linear", ylabel=short(f"speed-up over {base}", 40))
    axes.grid()
    label_axis(axes.yaxis, lambda value: f"{value:,g}×", is_log)


def _bars(axes: Axes, points: Sequence[_Point], series: Sequence[str], base: str | None) -> None:
    is_log = _is_wide([point.median for point in points])
    base_time = next((point.median for point in points if point.series == base), None)
    for position, point in enumerate(points):
        whiskers = [[point.median - point.q1], [point.q3 - point.median]]
        ink = _colour(point.series, series)
        axes.barh(position, point.median, 0.68, color=ink, xerr=whiskers, capsize=2.5, log=is_log)
        text = format_seconds(point.median)
        if base_time and point.series != base:
            text += f"  (speed-up {format_ratio(base_time / point.median)})"
        place = (point.q3, position)
        axes.annotate(text, place, (5, 0), textcoords="offset points", va="center", color=MUTED)
    low, high = min(point.q1 for point in points) / 3 * is_log, max(point.q3 for point in points)
    room = 0.45 if base_time else 0.2
    axes.set_xlim(low, high * (high / low) ** room if is_log else high * (1 + room))
    axes.set_yticks(range(len(points)), [short(point.series) for point in points])
    axes.set(ylim=(len(points) - 0.45, -0.55), xlabel="shorter is better" + " (log scale)" * is_log)
    axes.grid(axis="x")
    label_axis(axes.xaxis, seconds_tick, is_log)


def _is_wide(values: Sequence[float]) -> bool:
    return min(values) > 0 and max(values) > _LOG_SCALE_RANGE * min(values)
