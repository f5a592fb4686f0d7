"""`check --baseline`: today's code against stored times."""

from dataclasses import asdict, dataclass, replace
from pathlib import Path

from pybench.runners.machine import this_machine
from pybench.runners.registry import REFERENCE
from pybench.runners.system import usable_cores
from pybench.suite.checking.compare import compare_runs, hardware_obstacle
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.confirm import measure_and_confirm
from pybench.suite.checking.replan import options_over_baseline, replan
from pybench.suite.options import RunOptions
from pybench.suite.progress import Progress
from pybench.suite.provenance import describe_run
from pybench.suite.records import Run
from pybench.suite.settings import Settings
from pybench.suite.store.writer import new_run_folder, open_writer
from pybench.suite.workers import open_workers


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
    limits = RunOptions(timeout=settings.run.timeout, memory_limit=settings.run.memory_limit)
    options, folder = options_over_baseline(given, baseline).over(limits), new_run_folder(output)
    with open_workers(options, settings) as workers:
        plan = replan(baseline, given, workers, settings)
        asked = {(each.case.kernel, each.case.framework) for each in plan.cases}
        wanted = tuple(m for m in baseline.measurements if (m.case.kernel, m.case.framework) in asked)
        with open_writer(folder, describe_run(plan.cases, options, folder, "check")) as writer:

            def judge() -> Comparison:
                return compare_runs(
                    replace(baseline, measurements=wanted), writer.run, settings, title, relative
                )

            comparison = measure_and_confirm(
                dict.fromkeys(plan.cases, writer), judge, workers, progress, relative
            )
    notices = [
        f"{name} has no baseline yet: `pybench baseline save {baseline.folder.name} --update --kernel {name}`"
        for name in plan.without_baseline
    ]
    return Check(replace(comparison, notices=(*comparison.notices, *notices)), writer.run)


def _obstacle(baseline: Run, given: RunOptions, relative: bool) -> str:
    machine, cases = this_machine(), [measurement.case for measurement in baseline.measurements]
    if not relative and (
        obstacle := hardware_obstacle(baseline, {machine.id: asdict(machine)}, {machine.id})
    ):
        return obstacle
    if relative and all(case.framework != REFERENCE for case in cases):
        return "--relative needs NumPy's times in the baseline. Save it with numpy among the --frameworks."
    threads, then = max(given.threads or [case.threads for case in cases]), baseline.info.usable_cores
    if min(threads, usable_cores()) < min(threads, then):
        return (
            f"The baseline ran {threads} threads on {then} cores, and only {usable_cores()} can be used. "
            "Use `check --against GIT_REF`, or save a baseline with fewer --threads."
        )
    return ""
