"""Measures cases in stages, adding more processes to those that need them."""

import contextlib
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace

from pybench.runners.worker.job import Sampling
from pybench.suite.errors import Stopped
from pybench.suite.execution.execute import Effort, Executor, Finished
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.running import Unfinished, announce
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Measurement
from pybench.suite.store.writer import RunWriter
from pybench.suite.text import counted

# Few samples in many processes: the process is the unit of a verdict, and a baseline's files stay small.
SAMPLING = Sampling(min_samples=3, max_samples=12, min_seconds=0.1, max_seconds=0.5)


class Stages:
    """Each case is stored by its own writer."""

    def __init__(
        self,
        writers: Mapping[PlannedCase, RunWriter],
        workers: Workers,
        progress: Progress,
        first: Effort,
    ) -> None:
        self.latest: dict[PlannedCase, Measurement] = {}
        self._writers, self._progress = writers, progress
        self._executor = Executor(workers, progress)
        self._first = first

    @contextlib.contextmanager
    def after_first(self, observe: Callable[[Finished], None] = lambda _: None) -> Iterator[None]:
        """Measure every case. The runs are marked as finished when the block ends."""
        distinct = list(dict.fromkeys(self._writers.values()))
        try:
            announce(list(self._writers), self._progress)
            for finished in self._executor.measure(list(self._writers), self._first):
                observe(finished)
                stored = self._writers[finished.planned].add(finished.measurement, finished.log)
                self._record(finished.planned, stored)
            yield
            for writer in distinct:
                writer.finish()
        except (KeyboardInterrupt, Stopped) as cause:
            raise Unfinished(distinct[-1].run, cause) from cause

    def again(self, cases: Sequence[PlannedCase], processes: int, noun: str) -> None:
        if not cases:
            return
        self._progress.detail(f"measuring {counted(len({each.case for each in cases}), noun)} again")
        self._progress.expect(len(cases))
        for finished in self._executor.measure(
            cases, replace(self._first, processes=processes, explains=False)
        ):
            self._record(finished.planned, _joined(self.latest[finished.planned], finished.measurement))
        for writer in {self._writers[each] for each in cases}:
            writer.revise([stored for each, stored in self.latest.items() if self._writers[each] is writer])

    def _record(self, planned: PlannedCase, measurement: Measurement) -> None:
        self.latest[planned] = measurement
        self._progress.finished(measurement)


def _joined(earlier: Measurement, later: Measurement) -> Measurement:
    """More processes of the same case. Noise only adds, so the lower compile time and memory stand."""
    if not earlier.ok or not later.ok:
        return earlier if not earlier.ok else later
    peaks = [peak for peak in (earlier.peak_memory_bytes, later.peak_memory_bytes) if peak is not None]
    return replace(
        earlier.with_processes(earlier.processes + later.processes),
        compile_s=min(earlier.compile_s or 0.0, later.compile_s or 0.0),
        peak_memory_bytes=min(peaks, default=None),
    )
