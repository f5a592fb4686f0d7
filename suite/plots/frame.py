"""Results as a pandas DataFrame, one row a case."""

from collections.abc import Iterable

import pandas as pd

from pybench.suite.store.format import CASE_COLUMNS, MEASUREMENT_COLUMNS
from pybench.suite.store.latest import Result

WORKLOAD = ["machine", "kernel", "params", "dtype", "threads"]
"""What the bars of one chart share."""

_DERIVED = ("label", "speedup", "run", "outdated", "validated", "allocator", "notable_untimed_s")


def results_frame(results: Iterable[Result]) -> pd.DataFrame:
    """The columns of summary.csv, then label, speedup and the run's facts. Rivals go by their original."""
    rows = [
        (
            result.measurement.workload.kernel,
            *result.measurement.case[1:],
            *(getattr(result.measurement, column) for column in MEASUREMENT_COLUMNS),
            result.measurement.label,
            result.speedup,
            result.run.folder.name,
            result.is_outdated,
            result.run.info.validated,
            result.run.allocator,
            result.measurement.notable_untimed_s or 0.0,
        )
        for result in results
    ]
    frame = pd.DataFrame(rows, columns=[*CASE_COLUMNS, *MEASUREMENT_COLUMNS, *_DERIVED])
    numbers = [name for name, kind in MEASUREMENT_COLUMNS.items() if kind in (int, float)]
    frame["status"] = [str(status) for status in frame["status"]]
    return frame.astype(dict.fromkeys([*numbers, "speedup"], float))
