"""Decides which plots a set of results has, and saves them."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

import pandas as pd
from matplotlib.figure import Figure

from pybench.runners.registry import REFERENCE
from pybench.suite.errors import BadInput
from pybench.suite.plots import bars, scaling
from pybench.suite.plots.frame import WORKLOAD, results_frame
from pybench.suite.plots.style import house_style
from pybench.suite.store.latest import Result
from pybench.suite.text import file_name

_OVERVIEW_BARS = 120  # more would make a picture too tall to read, so the overview goes on in another


@dataclass(frozen=True)
class Plot:
    name: str
    """Safe as a file name, and distinct."""
    draw: Callable[[], Figure]
    kind: str
    """ "bars", "sizes", "threads", "speedups" or "compile"."""
    kernel: str = ""


def save_plots(results: Sequence[Result], folder: Path, extension: str = "png") -> list[Path]:
    plots = plan_plots(results_frame(results))
    return [save_figure(plot.draw, folder / f"{plot.name}.{extension}") for plot in plots]


def save_figure(draw: Callable[[], Figure], file: Path) -> Path:
    try:
        file.parent.mkdir(parents=True, exist_ok=True)
        with house_style():
            draw().savefig(file)
    except OSError as error:
        raise BadInput(f"cannot write {file}: {error.strerror}. Choose another --output") from error
    return file


def plan_plots(frame: pd.DataFrame) -> list[Plot]:
    plots, taken = [], set()
    for plot in _plots(frame):
        name, number = plot.name, 1
        while name.lower() in taken:
            name, number = f"{plot.name}-{number + 1}", number + 1
        taken.add(name.lower())
        plots.append(Plot(name, plot.draw, plot.kind, plot.kernel))
    return plots


def _plots(frame: pd.DataFrame) -> Iterator[Plot]:
    several_machines = frame["machine"].nunique() > 1
    varies = frame.groupby("kernel")[["dtype", "threads"]].nunique() > 1

    def name(rows: pd.DataFrame, *parts: str, with_threads: bool = True) -> str:
        first = rows.iloc[0]
        dtype = first["dtype"] * bool(varies["dtype"][first["kernel"]])
        threads = f"threads{first['threads']}" * bool(with_threads and varies["threads"][first["kernel"]])
        return file_name(first["kernel"], *parts, dtype, threads, first["machine"] * several_machines)

    for _, rows in frame.groupby(WORKLOAD, sort=False):
        yield Plot(
            name(rows, rows.iloc[0]["size"]), partial(bars.time_bars, rows), "bars", rows.iloc[0]["kernel"]
        )
    for sweep in scaling.find_sweeps(frame):
        fixed = sweep.fixed if "=" in sweep.fixed else ""
        title = name(sweep.rows, "scaling", sweep.parameter, fixed)
        yield Plot(title, partial(scaling.size_scaling, sweep), "sizes", sweep.rows.iloc[0]["kernel"])
    for _, rows in frame[~frame["outdated"]].groupby(WORKLOAD[:-1], sort=False):
        if rows["threads"][rows["status"] == "ok"].nunique() > 1:
            title = name(rows, rows.iloc[0]["size"], "scaling", "threads", with_threads=False)
            yield Plot(title, partial(scaling.thread_scaling, rows), "threads", rows.iloc[0]["kernel"])
    for machine, rows in frame[frame["label"] != REFERENCE].groupby("machine", sort=False):
        suffix = str(machine) * several_machines
        for page in _pages(rows, "speedup"):
            yield Plot(
                file_name("overview-speedup", suffix), partial(bars.speedup_overview, page), "speedups"
            )
        for page in _pages(rows[rows["framework"] != REFERENCE], "compile_s"):
            yield Plot(file_name("overview-compile", suffix), partial(bars.compile_overview, page), "compile")


def _pages(rows: pd.DataFrame, column: str) -> Iterator[pd.DataFrame]:
    """Whole workloads, leaving out those that were timed and yet have nothing to show in `column`."""
    groups = [
        group
        for _, group in rows.groupby(WORKLOAD, sort=False)
        if (group[column] > 0).any() or (group["status"] != "ok").all()
    ]
    per_page = max(1, _OVERVIEW_BARS // max(map(len, groups), default=1))
    for start in range(0, len(groups), per_page):
        page = pd.concat(groups[start : start + per_page])
        if (page[column] > 0).any():
            yield page
