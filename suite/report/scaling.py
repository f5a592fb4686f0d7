"""A kernel's time against its size and against threads. The sweeps are those that `pybench plot` draws."""

from collections.abc import Iterator, Sequence

import pandas as pd
from matplotlib.colors import to_hex

from pybench.suite.plots.frame import results_frame
from pybench.suite.plots.scaling import Sweep, crossovers, find_sweeps
from pybench.suite.plots.style import colour, seconds_tick
from pybench.suite.report.contents import UNVALIDATED
from pybench.suite.report.geometry import Chart, Line, LogScale, Mark, Point, Tick, spaced
from pybench.suite.store.latest import Result, framework_order, grouped
from pybench.suite.text import counted, format_seconds


def scaling_charts(results: Sequence[Result]) -> list[Chart]:
    """`results` are of one kernel on one machine."""
    if len({result.measurement.workload for result in results}) == 1:
        return []
    frame = results_frame(results)
    sweeps = [*_joined(list(find_sweeps(frame))), *_thread_sweeps(frame)]
    return [_chart(sweep, frame) for sweep in sweeps]


def _joined(sweeps: Sequence[Sweep]) -> Iterator[Sweep]:
    """Sweeps that have one line each and differ in a free label, such as a method, share a chart."""

    def chart_of(sweep: Sweep) -> tuple[object, ...]:
        first = sweep.rows.iloc[0]
        is_one_line = "=" in sweep.fixed and sweep.rows["label"].nunique() == 1
        return (sweep.parameter, first["dtype"], first["threads"], None if is_one_line else sweep.fixed)

    for alike in grouped(sweeps, chart_of).values():
        if len(alike) == 1:
            yield alike[0]
            continue
        parts = [
            sweep.rows.assign(label=f"{sweep.fixed} · {sweep.rows.iloc[0]['label']}", colour=to_hex(f"C{i}"))
            for i, sweep in enumerate(alike)
        ]
        yield Sweep(alike[0].parameter, "", pd.concat(parts))


def _thread_sweeps(frame: pd.DataFrame) -> Iterator[Sweep]:
    for _, rows in frame[~frame["outdated"]].groupby(["params", "dtype"], sort=False):
        if rows["threads"][rows["status"] == "ok"].nunique() > 1:
            yield Sweep("threads", rows.iloc[0]["params"], rows.assign(x=rows["threads"]))


def _chart(sweep: Sweep, kernel_rows: pd.DataFrame) -> Chart:
    rows = sweep.rows
    across, up = LogScale(rows["x"]), LogScale(rows["median_s"].dropna(), downwards=True)
    labels = sorted(rows["label"].unique(), key=framework_order)
    lines = [_line(rows[rows["label"] == label], sweep.parameter, across, up) for label in labels]
    marks = [
        Mark(Point(across.place(x), up.place(y), "the lines cross"), "crossover", f"≈{_number(x, 2)}")
        for x, y in crossovers(rows.pivot_table(index="x", columns="label", values="median_s"))
    ]
    sizes = sorted(rows["x"].unique())
    x_ticks = spaced((Tick(across.place(x), _number(x)) for x in (sizes[-1], *sizes)), gap=18)
    remarks = ["Both axes are logarithmic."]
    remarks += ["A ring marks where a line crosses NumPy's or takes the lead."] * bool(marks)
    remarks += [f"Answers {UNVALIDATED}."] * (not rows["validated"].all())
    return Chart(_title(sweep, kernel_rows), x_ticks, up.ticks(seconds_tick), lines, marks, remarks=remarks)


def _title(sweep: Sweep, kernel_rows: pd.DataFrame) -> str:
    first = sweep.rows.iloc[0]
    fixed = {"dtype": first["dtype"], "threads": counted(int(first["threads"]), "thread")}
    told_apart = [
        text for name, text in fixed.items() if kernel_rows[name].nunique() > 1 == sweep.rows[name].nunique()
    ]
    conditions = ", ".join(filter(None, (sweep.fixed, *told_apart)))
    return f"Time against {sweep.parameter}" + (f" ({conditions})" if conditions else "")


def _line(rows: pd.DataFrame, parameter: str, across: LogScale, up: LogScale) -> Line:
    rows, label = rows.sort_values("x"), rows.iloc[0]["label"]
    points = [
        Point(
            across.place(x), up.place(median), f"{label}, {parameter}={_number(x)}: {format_seconds(median)}"
        )
        if status == "ok"
        else None
        for x, median, status in zip(rows["x"], rows["median_s"], rows["status"], strict=True)
    ]
    failures = ", ".join(rows["status"][rows["status"] != "ok"].unique())
    name = f"{label} (gaps: {failures})" if failures else label
    return Line(name, rows.iloc[0].get("colour") or colour(label), points, ":" in label)


def _number(value: float, digits: int = 7) -> str:
    return f"{float(f'{value:.{digits}g}'):,.7g}"
