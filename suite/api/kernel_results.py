"""The results of kernels, measured just now or read from stored runs."""

import os
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pybench.suite.api.results import Results, Row, execution_times
from pybench.suite.errors import BadInput, unknown
from pybench.suite.records import Case, Run
from pybench.suite.store.format import MEASUREMENT_COLUMNS, with_log_path
from pybench.suite.store.latest import Result, latest_results
from pybench.suite.store.writer import open_writer
from pybench.suite.tables.model import Table
from pybench.suite.tables.remarks import remarks, workload_titles
from pybench.suite.tables.results import summary_table
from pybench.suite.tables.standings import verdict_lines

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class KernelResults(Results):
    """The newest of each case. `logs` are those of a run that is not on the disk."""

    _choices = ("kernel", "kind")

    def __init__(
        self, runs: Sequence[Run], logs: Mapping[Case, str] | None = None, notes: Sequence[str] = ()
    ) -> None:
        self._runs, self._logs, self._notes = runs, logs, notes
        self._results = latest_results(runs)

    def __len__(self) -> int:
        return len(self._results)

    def to_dicts(self) -> list[Row]:
        return list(map(_row, self._results))

    def _table(self) -> Table:
        results, title = self._results, workload_titles(self._results)
        lines = [*verdict_lines(results, title), *remarks(results, title)]
        lines += [remark for result in results for remark in _remarks(result)]
        lines += [f"{run.folder} is unfinished" for run in self._runs if not run.info.finished]
        return summary_table(results, list(dict.fromkeys([*lines, *self._notes])))

    def _drawings(self, **choices: Any) -> list[Callable[[], "Figure"]]:
        from pybench.suite.plots.files import plan_plots
        from pybench.suite.plots.frame import results_frame

        kernel, kind = choices.get("kernel"), choices.get("kind")
        names = [result.measurement.case.kernel for result in self._results]
        if kernel is not None and kernel not in names:
            raise unknown("kernel", str(kernel), names)
        chosen = [
            r for r in self._results if kernel in (None, r.measurement.case.kernel, r.measurement.same_as)
        ]
        plots = plan_plots(results_frame(chosen))
        if kind is not None:
            if drawings := [plot.draw for plot in plots if plot.kind == kind]:
                return drawings
            raise unknown("kind of plot for these results:", str(kind), [plot.kind for plot in plots])
        lines = [plot for plot in plots if plot.kind in ("sizes", "threads")]
        scaled = {plot.kernel for plot in lines}
        bars = [plot for plot in plots if plot.kind == "bars" and plot.kernel not in scaled]
        return [plot.draw for plot in (*lines, *bars)]

    def _save_as(self, folder: Path) -> None:
        run, *others = self._runs
        if others:
            raise BadInput(
                f"these results come from {len(self._runs)} runs, and a folder holds one. Load one"
            )
        kernels = {name: _moved(record, run.folder, folder) for name, record in run.info.kernels.items()}
        with open_writer(folder, replace(run.info, kernels=kernels)) as writer:
            for measurement in run.measurements:
                writer.add(measurement, (self._logs or {}).get(measurement.case, ""))
            if run.info.finished:
                writer.finish()
        if self._logs is None and (run.folder / "logs").is_dir() and not folder.samefile(run.folder):
            shutil.copytree(run.folder / "logs", folder / "logs", dirs_exist_ok=True)


def _row(result: Result) -> Row:
    measurement = result.measurement
    return {
        **measurement.case._asdict(),
        **{name: getattr(measurement, name) for name in MEASUREMENT_COLUMNS},
        "status": measurement.status.value,
        "speedup": result.speedup,
        "validated": measurement.ok and result.run.info.validated,
        "execution_times": execution_times(measurement),
    }


def _remarks(result: Result) -> list[str]:
    measurement = result.measurement
    message = with_log_path(measurement.message, result.run.folder)
    own = [
        "" if measurement.ok else f"{measurement.status}: {message}",
        "measured on older code" * result.is_outdated,
    ]
    general = [] if result.run.info.validated else [f"{result.run.folder}: the answers were not validated"]
    return [*(f"{measurement.case}: {remark}" for remark in own if remark), *general]


def _moved(record: dict[str, Any], old: Path, new: Path) -> dict[str, Any]:
    """A run knows the way from its own folder to each kernel's file."""
    if not record.get("file_from_run"):
        return record
    return record | {"file_from_run": os.path.relpath(old.resolve() / record["file_from_run"], new.resolve())}
