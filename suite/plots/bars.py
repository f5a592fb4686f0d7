"""Bar charts: the frameworks on one workload, and overviews across workloads."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch
from matplotlib.text import Annotation

from pybench.runners.registry import REFERENCE
from pybench.suite.plots.frame import WORKLOAD
from pybench.suite.plots.style import (
    FAILURE_COLOUR,
    MUTED,
    colour,
    label_axis,
    marks,
    new_figure,
    seconds_tick,
    short,
)
from pybench.suite.store.format import LOG_MARK
from pybench.suite.store.latest import framework_order
from pybench.suite.text import format_ratio, format_seconds

_LOG_SCALE_RANGE = 30  # beyond this, the shortest bar would vanish on a linear axis


def time_bars(rows: pd.DataFrame) -> Figure:
    """`rows` are the cases of one workload."""
    first, times = rows.iloc[0], rows["median_s"].dropna()
    size = first["size"] if first["params"] in ("", first["size"]) else f"{first['size']} ({first['params']})"
    key = "bars: median; whiskers: middle half of the samples"
    figure = new_figure(7.5, 1.5 + 0.4 * len(rows), f"{first['kernel']}  {size}", rows, key)
    axes = figure.subplots()
    logarithmic = len(times) > 0 and times.max() > _LOG_SCALE_RANGE * times.min()
    reach = rows[["median_s", "q3_s"]].max(axis=1)
    if len(times):
        _fit(axes, times.min() / 3 if logarithmic else 0, reach.max(), logarithmic, room=0.36)
        label_axis(axes.xaxis, seconds_tick, logarithmic)
    else:
        axes.set_xticks([])
    for position, (index, row) in enumerate(rows.iterrows()):
        if row["status"] != "ok":
            reason = short(row["message"].partition(LOG_MARK)[0], 70)
            _label_gap(axes, axes.get_xlim()[0], position, f"{row['status']}: {reason}")
            continue
        median = row["median_s"]
        whiskers = [[max(0, median - row["q1_s"])], [max(0, row["q3_s"] - median)]]
        axes.barh(
            position, median, 0.68, color=colour(row["label"]), xerr=whiskers, capsize=2.5, ecolor="#222"
        )
        versus = "" if row["framework"] == REFERENCE else _versus_numpy(row["speedup"])
        _label_bar(axes, reach[index], position, f"{format_seconds(median)}{versus}")  # type: ignore[call-overload]
    labels = [short(row["label"], 32) + marks(row) for _, row in rows.iterrows()]
    axes.set_yticks(range(len(rows)), labels)
    axes.set_ylim(len(rows) - 0.45, -0.55)
    axes.set_xlabel("time per call, shorter is better" + " (log scale)" * bool(logarithmic))
    return figure


def speedup_overview(rows: pd.DataFrame) -> Figure:
    """`rows` are of one machine, leave out NumPy, and hold at least one speed-up."""
    figure, axes = _overview(rows, "speedup", "Speed-up over NumPy", 1.0, format_ratio)
    axes.axvline(1, color=MUTED, linewidth=1)
    label_axis(axes.xaxis, lambda value: f"{value:g}×", logarithmic=True)
    axes.set_xlabel("NumPy's median over the framework's, further right is better (log scale)")
    return figure


def compile_overview(rows: pd.DataFrame) -> Figure:
    """`rows` are of one machine, leave out NumPy, and hold at least one compile time."""
    figure, axes = _overview(rows, "compile_s", "Compile time", None, format_seconds)
    label_axis(axes.xaxis, seconds_tick, logarithmic=True)
    axes.set_xlabel("time of the original build, shorter is better (log scale)")
    return figure


def _overview(
    rows: pd.DataFrame, column: str, title: str, origin: float | None, text_of: Callable[[float], str]
) -> tuple[Figure, Axes]:
    groups = [group for _, group in rows.groupby(WORKLOAD, sort=False)]
    figure = new_figure(7.5, 1.9 + 0.19 * (len(rows) + len(groups)), title, rows)
    axes = figure.subplots()
    values = rows[column][rows[column] > 0]
    start = origin or values.min() / 2
    _fit(
        axes,
        min(values.min(), start) / (1.15 if origin else 1),
        max(values.max(), start * 1.2),
        True,
        room=0.14,
    )
    position, ticks = 0, []
    for group in groups:
        ticks.append(position + (len(group) - 1) / 2)
        for _, row in group.iterrows():
            if row[column] > 0:
                axes.barh(position, row[column] - start, 0.85, left=start, color=colour(row["label"]))
                _label_bar(axes, max(row[column], start), position, text_of(row[column]) + marks(row), 8)
            else:
                _label_gap(
                    axes,
                    start,
                    position,
                    f"{short(row['label'])}: {row['status'] if row['status'] != 'ok' else 'none'}",
                )
            position += 1
        position += 1
    varying = [
        name for name in ("dtype", "threads") if rows.groupby(["kernel", "params"])[name].nunique().max() > 1
    ]
    axes.set_yticks(ticks, [_workload_label(group.iloc[0], varying) for group in groups])
    axes.set_ylim(position - 1.2, -0.8)
    labels = sorted(rows["label"].unique(), key=framework_order)
    handles = [Patch(color=colour(label), label=short(label, 24)) for label in labels]
    axes.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=min(len(labels), 5))
    return figure, axes


def _workload_label(row: "pd.Series[Any]", varying: list[str]) -> str:
    details = [short(row["size"], 28), *(f"{name} {row[name]}" for name in varying)]
    return f"{short(row['kernel'], 28)}\n{', '.join(details)}"


def _fit(axes: Axes, low: float, high: float, logarithmic: bool, room: float) -> None:
    """Leave `room`, as a share of the bars' span, for the labels beside the longest."""
    if logarithmic:
        axes.set_xscale("log")
    axes.set_xlim(low, high * (high / low) ** room if logarithmic else high * (1 + room))
    axes.grid(axis="x")
    axes.tick_params(axis="y", length=0)


def _label_bar(axes: Axes, x: float, position: int, text: str, size: float = 9) -> Annotation:
    return axes.annotate(text, (x, position), (4, 0), textcoords="offset points", va="center", fontsize=size)


def _label_gap(axes: Axes, x: float, position: int, text: str) -> None:
    _label_bar(axes, x, position, text, 8).set(color=FAILURE_COLOUR, in_layout=False)


def _versus_numpy(speedup: float) -> str:
    if pd.isna(speedup):
        return ""
    return (
        f"  ({format_ratio(speedup)} faster)" if speedup >= 1 else f"  ({format_ratio(1 / speedup)} slower)"
    )
