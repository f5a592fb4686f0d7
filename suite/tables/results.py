"""The results table, wherever it is shown."""

import math
from collections.abc import Callable, Sequence

from pybench.suite.records import Measurement
from pybench.suite.store.latest import Result
from pybench.suite.tables.model import Cell, Table
from pybench.suite.text import format_bytes, format_ratio, format_seconds

TIME_HEADINGS = ("median", "untimed", "spread", "vs numpy")
REWRITTEN = "rewritten"


def summary_table(results: Sequence[Result], remarks: Sequence[str] = ()) -> Table:
    """The machine, the dtype and the threads have a column only where they tell rows apart."""
    cases = [result.measurement.case for result in results]
    varies = {
        "dtype": len({(case.in_plan, case.machine) for case in cases}) < len(cases),
        "machine": len({case.machine for case in cases}) > 1,
        "threads": len({case.threads for case in cases}) > 1,
    }
    subject = ("kernel", "size", "dtype", "machine", "framework", "status", "threads")
    headings = [*(name for name in subject if varies.get(name, True)), *TIME_HEADINGS]
    headings += ["compile", "break-even", "source"]
    return Table(
        headings, ([row[name] for name in headings] for row in map(result_cells, results)), (), remarks
    )


def result_cells(result: Result) -> dict[str, Cell]:
    """By heading: every cell that some table shows of a case."""
    measurement, case = result.measurement, result.measurement.case
    never_pays = bool(result.speedup and result.speedup <= 1 and measurement.compile_s)
    cached = " cached" * measurement.cached
    return {
        **{name: Cell(getattr(case, name)) for name in ("kernel", "size", "dtype", "machine")},
        "framework": Cell(case.framework_text),
        "status": Cell(measurement.status.value, kind="status"),
        "threads": _amount(case.threads, str),
        "median": _amount(measurement.median_s, format_seconds),
        "untimed": _amount(measurement.notable_untimed_s, lambda seconds: f"+{format_seconds(seconds)}"),
        "spread": spread_cell(measurement),
        "vs numpy": _amount(result.speedup, format_ratio),
        "compile": _amount(measurement.compile_s or None, lambda seconds: format_seconds(seconds) + cached),
        "break-even": Cell("never", math.inf)
        if never_pays
        else _amount(measurement.break_even_calls, "{:,}".format),
        "first call": _amount(measurement.first_call_s, format_seconds),
        "peak memory": _amount(measurement.peak_memory_bytes, format_bytes),
        "source": Cell(REWRITTEN * measurement.rewritten),
        "reason": Cell(measurement.message, kind="prose"),
        "notes": Cell(measurement.notes, kind="prose"),
    }


def spread_cell(measurement: Measurement) -> Cell:
    median, q1, q3 = measurement.median_s, measurement.q1_s, measurement.q3_s
    return _amount((q3 - q1) / 2 / median if median and q1 and q3 else None, "±{:.1%}".format)


def _amount(value: float | None, text_of: Callable[[float], str]) -> Cell:
    return Cell() if value is None else Cell(text_of(value), value)
