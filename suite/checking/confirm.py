"""Measures the cases of a check, and measures each suspect again before it may raise an alarm."""

from collections.abc import Callable, Mapping, Sequence

from pybench.runners.registry import REFERENCE
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.stages import SAMPLING, Stages
from pybench.suite.checking.statistics import Verdict
from pybench.suite.execution.execute import QUICK
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.store.writer import RunWriter

_SUSPECT, _UNSETTLED = (Verdict.SLOWER, Verdict.INCONCLUSIVE), (Verdict.INCONCLUSIVE,)
# After the first processes: how many more, and for which cases. The last two stages outlast a slow spell.
_FIRST, _LATER = 5, ((5, _SUSPECT), (10, _SUSPECT), (10, _UNSETTLED), (10, _UNSETTLED))
_QUICK_FIRST, _QUICK_LATER = 1, ((4, _SUSPECT), (5, (Verdict.SLOWER,)))
_REBUILDS = 2


def measure_and_confirm(
    writers: Mapping[PlannedCase, RunWriter],
    judge: Callable[[], Comparison],
    workers: Workers,
    progress: Progress,
    quick: bool,
    relative: bool,
) -> Comparison:
    """Each case goes to its writer. `judge` compares what the writers hold at the time."""

    def suspects(verdicts: Sequence[Verdict], *metrics: str) -> list[PlannedCase]:
        cases = {j.case.in_plan for j in judge().judgements if j.verdict in verdicts and j.metric in metrics}
        if relative:
            cases |= {case._replace(framework=REFERENCE, device="cpu") for case in cases}
        return [each for each in writers if each.case.in_plan in cases]

    stages = Stages(writers, workers, progress, QUICK.sampling if quick else SAMPLING)
    with stages.after_first(_QUICK_FIRST if quick else _FIRST):
        for processes, verdicts in _QUICK_LATER if quick else _LATER:
            stages.again(suspects(verdicts, "time", "memory"), processes, "suspect case")
        for _ in range(_REBUILDS):
            workers.forget_builds()
            stages.again(suspects(_SUSPECT, "compile"), 1, "suspect build")
    return judge()
