"""Time against size, and against threads, on log-log axes."""

import itertools
import math
from collections.abc import Iterator
from dataclasses import dataclass

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from pybench.runners.registry import REFERENCE
from pybench.suite.planning.sizes import format_params, parse_params
from pybench.suite.plots.panels import Line, draw_lines
from pybench.suite.plots.style import MUTED, colour, label_axis, new_figure, seconds_tick, short
from pybench.suite.store.latest import framework_order
from pybench.suite.text import counted, format_seconds

_CROSSOVER_MARGIN = 1.05  # lines that stay closer than this only take turns in the noise


@dataclass(frozen=True)
class Sweep:
    """Cases of one kernel that differ along one parameter, whose values are in the column `x`."""

    parameter: str
    fixed: str
    rows: pd.DataFrame


def find_sweeps(frame: pd.DataFrame) -> Iterator[Sweep]:
    for _, rows in frame[~frame["outdated"]].groupby(["machine", "kernel", "dtype", "threads"], sort=False):
        params = [parse_params(text) for text in rows["params"]]
        axes = [name for name in params[0] if _is_axis([each.get(name) for each in params])]
        sweeps = []
        for name in axes:
            fixed = [
                format_params({key: value for key, value in each.items() if key != name}) for each in params
            ]
            along = rows.assign(x=[each[name] for each in params], fixed=fixed)
            sweeps += [Sweep(name, str(key), part) for key, part in along.groupby("fixed", sort=False)]
        sweeps = [sweep for sweep in sweeps if sweep.rows["x"].nunique() > 1]
        if axes and not sweeps:  # presets, which grow in several parameters at once
            along = rows.assign(x=[each[axes[0]] for each in params])
            if not along.duplicated(["label", "x"]).any():
                sweeps = [Sweep(axes[0], f"{', '.join(axes[1:])} grows with it", along)]
        yield from (sweep for sweep in sweeps if sweep.rows["median_s"].notna().any())


def size_scaling(sweep: Sweep) -> Figure:
    rows = sweep.rows
    title = f"{rows.iloc[0]['kernel']} against {sweep.parameter}" + (
        f" ({sweep.fixed})" if sweep.fixed else ""
    )
    key = "bands: middle half of the samples; rings: where a line crosses NumPy's or takes the lead"
    figure = new_figure(12, 4.6, title, rows, key)
    warm, cold, totals = figure.subplots(1, 3, width_ratios=(1.25, 1, 0.85))
    _lines(warm, rows, "median_s", sweep.parameter)
    warm.set_title("one warm call")
    for x, y in crossovers(rows.pivot_table(index="x", columns="label", values="median_s")):
        warm.plot(x, y, "o", markersize=11, fillstyle="none", color="#222")
        warm.annotate(f"≈{float(f'{x:.2g}'):,g}", (x, y), (7, -13), textcoords="offset points", fontsize=8)
    warm.legend(fontsize=8)
    _lines(cold, rows.assign(cold_s=rows["compile_s"] + rows["first_call_s"]), "cold_s", sweep.parameter)
    cold.set_title("compile and first call")
    _totals(totals, rows)
    return figure


def thread_scaling(rows: pd.DataFrame) -> Figure:
    """`rows` are of one kernel and size, at several thread counts."""
    first = rows.iloc[0]
    title = f"{first['kernel']} {first['size']} against threads"
    figure = new_figure(7.5, 4.4, title, rows, "figures: cores kept busy (CPU time over wall time)")
    axes = figure.subplots()
    _lines(axes, rows.assign(x=rows["threads"]), "median_s", "threads")
    for _, row in rows.dropna(subset=["median_s", "cpu_over_wall"]).iterrows():
        place = (row["threads"], row["median_s"])
        axes.annotate(f"{row['cpu_over_wall']:.1f}", place, (5, 3), textcoords="offset points", fontsize=8)
    counts = sorted(rows["threads"].unique())
    axes.set_xticks(counts, list(map(str, counts)))
    axes.legend(fontsize=8, loc="upper left", bbox_to_anchor=(1, 1))
    return figure


def _is_axis(values: list[object]) -> bool:
    numbers = [value for value in values if isinstance(value, int | float) and 0 < value < math.inf]
    return len(numbers) == len(values) and len(set(numbers)) > 1


def _lines(axes: Axes, rows: pd.DataFrame, column: str, x_label: str) -> None:
    lines = []
    for label in sorted(rows["label"].unique(), key=framework_order):
        own = rows[rows["label"] == label].sort_values("x")
        failures = ", ".join(own["status"][own["status"] != "ok"].unique())
        name = short(label, 28) + "*" * bool(own["rewritten"].any()) + f" (gaps: {failures})" * bool(failures)
        band = (list(own["q1_s"]), list(own["q3_s"])) if column == "median_s" else None
        style = "o--" if ":" in label else "o-"
        lines.append(Line(name, colour(label), style, list(own["x"]), list(own[column]), band))
    has_times = bool((rows[column] > 0).any())
    draw_lines(axes, lines, x_label, log_x=has_times, log_y=has_times)
    label_axis(axes.yaxis, seconds_tick, has_times)


def crossovers(times: pd.DataFrame) -> Iterator[tuple[float, float]]:
    """`times` has a row for each size and a column for each framework."""
    by_size = [
        (float(str(x)), {str(label): time for label, time in row.dropna().items()})
        for x, row in times.iterrows()
    ]
    for (left, before), (right, after) in itertools.pairwise(by_size):
        both = before.keys() & after.keys()
        pairs = {frozenset((REFERENCE, label)) for label in both}
        pairs.add(frozenset(min(times_at, key=times_at.__getitem__) for times_at in (before, after)))
        for one, other in (sorted(pair) for pair in pairs if len(pair) == 2 and pair <= both):
            gaps = [math.log(times_at[one] / times_at[other]) for times_at in (before, after)]
            if gaps[0] * gaps[1] < 0 and max(map(abs, gaps)) > math.log(_CROSSOVER_MARGIN):
                share = gaps[0] / (gaps[0] - gaps[1])
                yield left * (right / left) ** share, before[one] * (after[one] / before[one]) ** share


def _totals(axes: Axes, rows: pd.DataFrame) -> None:
    """One call at every size, without and with compiling. A build that serves many sizes counts once."""
    labels = sorted(rows["label"].unique(), key=framework_order)
    for position, label in enumerate(labels):
        line = rows[rows["label"] == label]
        if line["median_s"].count() < rows["x"].nunique():
            axes.text(
                0.02, position, "not ok at every size", transform=axes.get_yaxis_transform(), fontsize=8
            )
            continue
        builds = line[line["compile_s"] > 0]
        builds = builds[(builds["build"] == "") | ~builds["build"].duplicated()]
        calls = line["median_s"].sum()
        total = calls + builds["compile_s"].sum()
        with_builds = f"{format_seconds(total)} with {counted(len(builds), 'build')}"
        bars = (
            [(0.0, calls, format_seconds(calls), 1.0)]
            if builds.empty
            else [(-0.2, calls, format_seconds(calls), 1.0), (0.2, total, with_builds, 0.45)]
        )
        for offset, seconds, text, alpha in bars:
            bar = axes.barh(position + offset, seconds, 0.38, color=colour(label), alpha=alpha, log=True)
            axes.bar_label(bar, [text], padding=3, fontsize=8, color=MUTED)
    axes.set_yticks(range(len(labels)), [short(label, 24) for label in labels])
    axes.set(title="total over all sizes", ylim=(len(labels) - 0.5, -0.5))
    if axes.patches:
        low, high = axes.get_xlim()
        axes.set_xlim(low / 2, high * (2 * high / low) ** 0.9)
        axes.set_xticks([])
        axes.set_xticks([], minor=True)
        axes.set_xlabel("log scale")
