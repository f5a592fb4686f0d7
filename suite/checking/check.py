"""`check --baseline`: today's code against stored times."""

import difflib
from collections.abc import Iterator
from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pybench.runners.machine import this_machine
from pybench.runners.registry import REFERENCE
from pybench.runners.system import usable_cores
from pybench.suite.checking.compare import compare_runs
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.confirm import measure_and_confirm, schedule_for
from pybench.suite.checking.differences import hardware_obstacle
from pybench.suite.checking.replan import replan
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.resolving import resolve_over_baseline
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Run
from pybench.suite.store.writer import new_run_folder, open_writer


@dataclass(frozen=True)
class Check:
    comparison: Comparison
    run: Run | None = None
    """None where it was clear before measuring that there would be nothing to judge."""


def check_baseline(
    baseline: Run, given: RunOptions, settings: Settings, output: Path, progress: Progress, relative: bool
) -> Check:
    title = f"Check against the baseline {baseline.folder.name}"
    if obstacle := _obstacle(baseline, given, relative):
        return Check(Comparison(title, obstacle=obstacle))
    if relative and given.frameworks:
        given = replace(given, frameworks=(REFERENCE, *given.frameworks))
    options, folder = resolve_over_baseline(given, baseline, settings), new_run_folder(output)
    with open_workers(options, settings, progress) as workers:
        plan = replan(baseline, given, options, settings, workers.start)
        asked = {(each.case.kernel, each.case.framework) for each in plan.cases}
        wanted = tuple(m for m in baseline.measurements if (m.case.kernel, m.case.framework) in asked)
        with open_writer(folder, describe_run(plan.cases, options, folder, "check")) as writer:

            def judge() -> Comparison:
                return compare_runs(
                    replace(baseline, measurements=wanted), writer.run, settings, title, relative
                )

            writers, schedule = (
                dict.fromkeys(plan.cases, writer),
                schedule_for(options.quick, False, relative),
            )
            comparison = measure_and_confirm(writers, judge, schedule, workers, progress)
    notices = [
        f"{name} has no baseline yet: `pybench baseline save {baseline.folder.name} --update --kernel {name}`"
        for name in plan.without_baseline
    ]
    notices += _misspelt_thresholds(settings, [*baseline.info.kernels, *plan.without_baseline])
    return Check(comparison.with_notices(*notices), writer.run)


def _misspelt_thresholds(settings: Settings, kernels: list[str]) -> Iterator[str]:
    """A name that is like none of these is left alone: it may belong to another baseline."""
    for name in settings.kernel_thresholds:
        if name not in kernels and (alike := difflib.get_close_matches(name, kernels, n=1)):
            yield f"the settings have thresholds for the unknown kernel {name}. Did you mean {alike[0]}?"


def _obstacle(baseline: Run, given: RunOptions, relative: bool) -> str:
    machine, cases = this_machine(), [measurement.case for measurement in baseline.measurements]
    if not relative and (
        obstacle := hardware_obstacle(baseline, {machine.id: asdict(machine)}, {machine.id})
    ):
        return obstacle
    if relative and {case.framework == REFERENCE for case in cases} != {True, False}:
        return (
            "--relative needs NumPy's times and another framework's in the baseline. "
            "Save it with both among the --frameworks."
        )
    threads, then = max(given.threads or [case.threads for case in cases]), baseline.info.usable_cores
    if min(threads, usable_cores()) < min(threads, then):
        return (
            f"The baseline ran {threads} threads on {then} cores, and only {usable_cores()} can be used. "
            "Use `check --against GIT_REF`, or save a baseline with fewer --threads."
        )
    return ""
