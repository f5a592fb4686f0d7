"""Measures the cases of a check, and measures each suspect again before it may raise an alarm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

from pybench.runners.registry import REFERENCE
from pybench.suite.checking.baselines import SAMPLING
from pybench.suite.checking.comparison import Comparison
from pybench.suite.errors import Stopped
from pybench.suite.execute import QUICK, Effort, Executor
from pybench.suite.plan import PlannedCase
from pybench.suite.progress import Progress
from pybench.suite.records import Measurement
from pybench.suite.running import Unfinished, announce
from pybench.suite.statistics import Verdict
from pybench.suite.store.writer import RunWriter
from pybench.suite.text import counted
from pybench.suite.workers import Workers

# Processes for every case, then for those still suspect, and so on. An alarm needs all the stages.
_STAGES = (5, 5, 10)
_QUICK_STAGES = (1, 4, 5)
_REBUILDS = 2


def measure_and_confirm(
    writers: Mapping[PlannedCase, RunWriter],
    judge: Callable[[], Comparison],
    workers: Workers,
    progress: Progress,
    relative: bool,
) -> Comparison:
    """Each case goes to its writer. `judge` compares what the writers hold at the time."""
    planned, distinct = list(writers), list(dict.fromkeys(writers.values()))
    first, *later = _QUICK_STAGES if workers.options.quick else _STAGES
    sampling = QUICK.sampling if workers.options.quick else SAMPLING
    executor = Executor(workers, progress)
    latest: dict[PlannedCase, Measurement] = {}

    def measure(cases: Sequence[PlannedCase], processes: int) -> None:
        for finished in executor.measure(cases, Effort(processes, sampling, explains=False)):
            writer = writers[finished.planned]
            if finished.planned in latest:
                latest[finished.planned] = _joined(latest[finished.planned], finished.measurement)
            else:
                latest[finished.planned] = writer.add(finished.measurement, finished.log)
            progress.finished(latest[finished.planned])

    def measure_again(cases: Sequence[PlannedCase], processes: int) -> None:
        if cases:
            progress.say(f"measuring {counted(len(cases), 'suspect case')} again")
            progress.expect(len(cases))
            measure(cases, processes)
            for writer in distinct:
                writer.revise([latest[each] for each in latest if writers[each] is writer])

    try:
        announce(planned, progress)
        measure(planned, first)
        for processes in later:
            measure_again(_suspects(planned, judge(), ("time", "memory"), relative), processes)
        for _ in range(_REBUILDS):
            workers.forget_builds()
            measure_again(_suspects(planned, judge(), ("compile",), relative=False), 1)
        for writer in distinct:
            writer.finish()
    except (KeyboardInterrupt, Stopped) as cause:
        raise Unfinished(distinct[-1].run, cause) from cause
    return judge()


def _suspects(
    planned: Sequence[PlannedCase], comparison: Comparison, metrics: Sequence[str], relative: bool
) -> list[PlannedCase]:
    unsettled = comparison.having(Verdict.SLOWER) + comparison.having(Verdict.INCONCLUSIVE)
    cases = {judgement.case.in_plan for judgement in unsettled if judgement.metric in metrics}
    if relative:
        cases |= {case._replace(framework=REFERENCE, device="cpu") for case in cases}
    return [each for each in planned if each.case.in_plan in cases]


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
