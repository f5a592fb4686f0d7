"""The cells of the results table, wherever it is shown."""

from collections.abc import Sequence

from pybench.suite.store.latest import Result
from pybench.suite.text import format_ratio, format_seconds

NUMERIC_HEADINGS = ("threads", "median", "spread", "vs numpy", "compile", "break-even")
SUMMARY_HEADINGS = ("kernel", "size", "framework", "status", *NUMERIC_HEADINGS)


def summary_cells(results: Sequence[Result]) -> list[list[str]]:
    """One row under `SUMMARY_HEADINGS` for each result. Threads are filled in only where they vary."""
    threads_vary = len({result.measurement.case.threads for result in results}) > 1
    return [_cells(result, threads_vary) for result in results]


def _cells(result: Result, show_threads: bool) -> list[str]:
    measurement, case = result.measurement, result.measurement.case
    median, q1, q3 = measurement.median_s, measurement.q1_s, measurement.q3_s
    compile_time = format_seconds(measurement.compile_s or None)
    never = "never" if result.speedup and result.speedup <= 1 and compile_time else ""
    return [
        case.kernel,
        case.size,
        case.framework_text,
        measurement.status.value,
        str(case.threads) if show_threads else "",
        format_seconds(median),
        f"±{(q3 - q1) / 2 / median:.1%}" if median and q1 and q3 else "",
        format_ratio(result.speedup),
        f"{compile_time} cached" if measurement.cached else compile_time,
        f"{measurement.break_even_calls:,}" if measurement.break_even_calls else never,
    ]
