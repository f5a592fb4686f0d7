"""Bar charts: the frameworks on one workload, and overviews across workloads."""

from collections.abc import Callable
from typing import Any

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patches import Patch

from pybench.runners.registry import REFERENCE
from pybench.suite.plots.frame import WORKLOAD
from pybench.suite.plots.panels import Bar, draw_bars, fit, label_bar, label_gap
from pybench.suite.plots.style import (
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


def time_bars(rows: pd.DataFrame) -> Figure:
    """`rows` are the cases of one workload."""
    first, bars = rows.iloc[0], [_bar(row) for _, row in rows.iterrows()]
    size = first["size"] if first["params"] in ("", first["size"]) else f"{first['size']} ({first['params']})"
    key = "bars: median; whiskers: middle half of the samples"
    key += "; pale: untimed work that a caller also pays" * any(bar.untimed for bar in bars)
    figure = new_figure(7.5, 1.6 + 0.4 * len(rows), f"{first['kernel']}  {size}", rows, key)
    draw_bars(figure.subplots(), bars)
    return figure


def _bar(row: "pd.Series[Any]") -> Bar:
    name, ink = short(row["label"], 32) + marks(row), colour(row["label"])
    if row["status"] != "ok":
        return Bar(name, ink, f"{row['status']}: {short(row['message'].partition(LOG_MARK)[0], 70)}")
    text, untimed = format_seconds(row["median_s"]), row["notable_untimed_s"]
    text += "" if row["label"] == REFERENCE else _versus_numpy(row["speedup"])
    text += f"  +{format_seconds(untimed)}" if untimed else ""
    return Bar(name, ink, text, row["median_s"], row["q1_s"], row["q3_s"], untimed)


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
    fit(
        axes,
        min(values.min(), start) / (1.15 if origin else 1),
        max(values.max(), start * 1.2),
        True,
        room=0.35 if rows["same_as"].any() else 0.14,
    )
    position, ticks = 0, []
    for group in groups:
        ticks.append(position + (len(group) - 1) / 2)
        for _, row in group.iterrows():
            if row[column] > 0:
                framework, rival = _framework_and_rival(row["label"])
                axes.barh(position, row[column] - start, 0.85, left=start, color=colour(framework))
                text = f"{text_of(row[column])}{marks(row)}  {short(rival, 24)}".rstrip()
                label_bar(axes, max(row[column], start), position, text, 8)
            else:
                label_gap(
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
    labels = sorted({_framework_and_rival(label)[0] for label in rows["label"]}, key=framework_order)
    handles = [Patch(color=colour(label), label=short(label, 24)) for label in labels]
    columns = 5 if max(map(len, labels)) < 15 else 3
    axes.legend(handles=handles, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=columns)
    return figure, axes


def _framework_and_rival(label: str) -> tuple[str, str]:
    """A legend cannot hold each kernel's rivals, so an overview names them beside their bars."""
    framework, _, rival = label.partition(" (")
    return framework, rival.removesuffix(")")


def _workload_label(row: "pd.Series[Any]", varying: list[str]) -> str:
    details = [short(row["size"], 28), *(f"{name} {row[name]}" for name in varying)]
    return f"{short(row['kernel'], 28)}\n{', '.join(details)}"


def _versus_numpy(speedup: float) -> str:
    if pd.isna(speedup):
        return ""
    return (
        f"  ({format_ratio(speedup)} faster)" if speedup >= 1 else f"  ({format_ratio(1 / speedup)} slower)"
    )
