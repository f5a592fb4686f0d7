"""Measures the cases of a check, and measures each suspect again before it may raise an alarm."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace

from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import Sampling
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.stages import SAMPLING, Stages
from pybench.suite.checking.statistics import Verdict
from pybench.suite.execution.execute import QUICK, Effort, Finished
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.store.writer import RunWriter

_SUSPECT, _UNSETTLED = (Verdict.SLOWER, Verdict.INCONCLUSIVE), (Verdict.INCONCLUSIVE,)
_REBUILDS = 2


@dataclass(frozen=True)
class Schedule:
    first: Effort
    later: Sequence[tuple[int, Sequence[Verdict]]]
    """How many more processes, and for the cases with which verdicts."""
    with_numpy: bool = False
    """Whether NumPy's case is measured again with each suspect."""


# The last two stages outlast a slow spell.
_STORED = Schedule(
    Effort(5, SAMPLING, explains=False), ((5, _SUSPECT), (10, _SUSPECT), (10, _UNSETTLED), (10, _UNSETTLED))
)
_STORED_QUICK = Schedule(Effort(1, QUICK.sampling, explains=False), ((4, _SUSPECT), (5, (Verdict.SLOWER,))))
# A spell slows both sides of a pair, so there is none to outlast. Samples cost less than processes.
_PAIRED = Schedule(
    Effort(4, Sampling(4, 24, 0.6, 0.6), explains=False, pairs=True),
    ((4, _SUSPECT), (8, _UNSETTLED), (8, _UNSETTLED), (16, _UNSETTLED)),
)
_PAIRED_QUICK = Schedule(
    Effort(2, Sampling(3, 12, 0.3, 0.3), explains=False, pairs=True), ((2, _SUSPECT), (4, _UNSETTLED))
)


def schedule_for(is_quick: bool, is_paired: bool = False, is_relative: bool = False) -> Schedule:
    if is_paired:
        return _PAIRED_QUICK if is_quick else _PAIRED
    return replace(_STORED_QUICK if is_quick else _STORED, with_numpy=is_relative)


def measure_and_confirm(
    writers: Mapping[PlannedCase, RunWriter],
    judge: Callable[[], Comparison],
    schedule: Schedule,
    workers: Workers,
    progress: Progress,
    observe: Callable[[Finished], None] = lambda _: None,
) -> Comparison:
    """Each case goes to `observe`, then to its writer. `judge` compares what the writers hold at the time."""

    def suspects(verdicts: Sequence[Verdict], *metrics: str) -> list[PlannedCase]:
        cases = {j.case.in_plan for j in judge().judgements if j.verdict in verdicts and j.metric in metrics}
        if schedule.with_numpy:
            cases |= {case._replace(framework=REFERENCE, device="cpu") for case in cases}
        return [each for each in writers if each.case.in_plan in cases]

    stages = Stages(writers, workers, progress, schedule.first)
    with stages.after_first(observe):
        for processes, verdicts in schedule.later:
            stages.again(suspects(verdicts, "time", "memory"), processes, "suspect case")
        for _ in range(_REBUILDS):
            if slow_builds := suspects(_SUSPECT, "compile"):
                workers.forget_builds()
                stages.again(slow_builds, 1, "suspect build")
    return judge()
