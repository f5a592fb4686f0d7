"""What `Benchmark`, `run` and `load` have in common: rows, a table, a plot and exports."""

import csv
import os
from abc import abstractmethod
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias, overload

from pybench.suite.errors import BadInput, unknown
from pybench.suite.records import BENCHMARK_COMMAND, RUN_COMMAND, Measurement
from pybench.suite.store.format import INFO, SUMMARY, to_cell
from pybench.suite.store.reader import load_run
from pybench.suite.store.writer import new_run_folder
from pybench.suite.tables.formats import as_html, as_markdown, as_text
from pybench.suite.tables.model import Table

if TYPE_CHECKING:
    import pandas as pd
    from matplotlib.figure import Figure

PathLike: TypeAlias = str | os.PathLike[str]
Row: TypeAlias = dict[str, Any]


class Results(Sequence[Row]):
    """One mapping for each block or case. Times are seconds per call, and sizes are bytes."""

    _choices: ClassVar[tuple[str, ...]]
    """The keywords that `plot` takes."""

    @abstractmethod
    def to_dicts(self) -> list[Row]: ...

    @abstractmethod
    def _table(self) -> Table: ...

    @abstractmethod
    def _drawings(self, **choices: Any) -> Sequence[Callable[[], "Figure"]]: ...

    @abstractmethod
    def _save_as(self, folder: Path) -> None: ...

    @overload
    def __getitem__(self, index: int) -> Row: ...
    @overload
    def __getitem__(self, index: slice) -> list[Row]: ...
    def __getitem__(self, index: int | slice) -> Row | list[Row]:
        return self.to_dicts()[index]

    def __iter__(self) -> Iterator[Row]:
        return iter(self.to_dicts())

    def __repr__(self) -> str:
        return as_text(self._shown())

    def _repr_html_(self) -> str:
        return as_html(self._shown())

    def to_dataframe(self) -> "pd.DataFrame":
        import pandas as pd

        return pd.DataFrame(self.to_dicts())

    def plot(self, **choices: Any) -> "Figure":
        """Show the plot, and return it. Where the results need several, all are shown and the first returned.

        Blocks take `x`, `y`, `by`, `reference` and `figsize`; kernels take `kernel` and `kind`.
        """
        from pybench.suite.api.showing import show

        return show(self._some_drawings(choices))[0]

    def save(self, path: PathLike) -> Path:
        """Write an ordinary run, and return its folder: `path`, or a new one in a folder of runs."""
        if not self:
            raise BadInput("nothing has been measured, so there is nothing to save")
        folder = _folder_for(Path(path).expanduser())
        self._save_as(folder)
        return folder

    def write_plot(self, path: PathLike, **choices: Any) -> None:
        """Save what `plot` shows, in the format of the suffix: as times.png, times-2.png and so on."""
        from pybench.suite.plots.files import save_figure

        file = Path(path)
        for number, draw in enumerate(self._some_drawings(choices), 1):
            save_figure(draw, file.with_stem(f"{file.stem}-{number}") if number > 1 else file)

    def write_markdown(self, path: PathLike) -> None:
        Path(path).write_text(as_markdown(self._shown()) + "\n", encoding="utf-8")

    def write_csv(self, path: PathLike) -> None:
        rows = self.to_dicts()
        names = list(dict.fromkeys(name for row in rows for name in row))
        lines: list[Sequence[Any]] = [names, *([row.get(name) for name in names] for row in rows)]
        with Path(path).open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerows(
                [to_cell(v) if isinstance(v, str) else v for v in line] for line in lines
            )

    def write_parquet(self, path: PathLike) -> None:
        """This needs pyarrow, which pybench does not install."""
        self.to_dataframe().to_parquet(Path(path))

    def _shown(self) -> Table:
        return self._table() or Table((), (), remarks=["Nothing has been measured."])

    def _some_drawings(self, choices: dict[str, Any]) -> Sequence[Callable[[], "Figure"]]:
        if not self:
            raise BadInput("nothing has been measured, so there is nothing to plot")
        for name in choices.keys() - self._choices:
            raise unknown("choice for this plot:", name, self._choices)
        return self._drawings(**choices)


def execution_times(measurement: Measurement) -> list[float]:
    return [seconds for process in measurement.processes for seconds in process.seconds]


def _folder_for(path: Path) -> Path:
    if (path / INFO).exists() or (path / SUMMARY).exists():
        if load_run(path).info.command not in (BENCHMARK_COMMAND, RUN_COMMAND):
            raise BadInput(f"{path} holds a run from the command line, which would be lost. Save elsewhere")
        return path
    # A run's files in a folder of runs would hide the runs beside them.
    holds_runs = path.name == "results" or (path.is_dir() and any(path.glob(f"*/{INFO}")))
    return new_run_folder(path) if holds_runs else path
