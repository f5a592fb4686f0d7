"""Measures how much of NumPy's time the chosen helpers take, which bounds what compiling them can gain."""

import statistics
import time
from collections.abc import Sequence
from typing import Any

from pybench.runners.adapter import Request
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.partial.survey import Helper
from pybench.runners.partial.swapping import StandIn, Swap

_ENOUGH_SECONDS, _MOST_RUNS = 0.2, 5


class _Stopwatch(StandIn):
    """Times a helper in Python, unless another that would be compiled has called it."""

    def __init__(self, helper: Helper, running: list[Helper]) -> None:
        super().__init__(helper)
        self._running, self.seconds, self.count = running, 0.0, 0

    def call(self, *values: Any) -> Any:
        if self._running:
            return self.in_python(*values)
        self._running.append(self.helper)
        start = time.perf_counter()
        try:
            return self.in_python(*values)
        finally:
            self.seconds += time.perf_counter() - start
            self.count += 1
            self._running.clear()


def time_in_numpy(helpers: Sequence[Helper], kernel: Request) -> list[tuple[float, float]]:
    """For each: its share of the kernel's time, and the seconds that one call of it takes."""
    running: list[Helper] = []
    watches = [_Stopwatch(helper, running) for helper in helpers]
    swap, runs, spent = Swap(watches), list[list[tuple[float, float]]](), 0.0
    while len(runs) < _MOST_RUNS and spent < _ENOUGH_SECONDS:
        for watch in watches:
            watch.seconds, watch.count = 0.0, 0
        args = Snapshot(kernel.args).fresh()
        with swap:
            start = time.perf_counter()
            kernel.function(*args)
            seconds = time.perf_counter() - start
        spent += seconds
        runs.append([(watch.seconds / seconds, watch.seconds / max(watch.count, 1)) for watch in watches])
    return [statistics.median_low(each) for each in zip(*runs, strict=True)]
