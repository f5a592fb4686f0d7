"""A whole run: plan, measure, store. Also the rest of one that was interrupted."""

import shlex
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path

from pybench.runners.machine import this_machine
from pybench.runners.system import usable_cores
from pybench.suite.errors import BadInput, Stopped, unknown
from pybench.suite.execution.cluster.address import Scheduler
from pybench.suite.execution.cluster.dispatch import Dispatcher, open_cluster
from pybench.suite.execution.cluster.groups import group_name, slot
from pybench.suite.execution.cluster.identity import this_place
from pybench.suite.execution.execute import NORMAL, QUICK, Effort, Executor, Finished
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.planning.environments import versions_in
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_cases, plan_run, plan_warnings
from pybench.suite.planning.provenance import describe_run, find_again
from pybench.suite.planning.resolving import resolve_resumed
from pybench.suite.planning.settings import Settings
from pybench.suite.planning.shards import own_cases
from pybench.suite.planning.variants import resolve_variants, variant_fingerprint
from pybench.suite.records import Measurement, Run, is_failure
from pybench.suite.store.format import INFO
from pybench.suite.store.reader import load_run
from pybench.suite.store.writer import RunWriter, new_run_folder, open_writer


class Unfinished(Stopped):
    """A run was interrupted. `run` holds the cases that it had finished, which are saved."""

    def __init__(self, run: Run, cause: BaseException, flags: Sequence[str] = ()) -> None:
        resume = f" Go on with: pybench run --resume {shlex.join([str(run.folder), *flags])}"
        super().__init__(
            f"{cause if isinstance(cause, Stopped) else 'interrupted'}. {len(run.measurements)} of "
            f"{run.info.planned} cases are saved in {run.folder}.{resume * (run.info.command == 'run')}"
        )
        self.run = run


def start_run(
    options: RunOptions,
    settings: Settings,
    output: Path,
    progress: Progress,
    scheduler: Scheduler | None = None,
) -> Run:
    with open_workers(options, settings, progress) as workers:
        matrix = plan_run(options, settings, workers.start, with_rivals=True)
        planned, folder = own_cases(matrix, options.shard), new_run_folder(output)
        if options.shard:
            progress.say(f"shard {options.shard} has {len(planned)} of the {len(matrix)} cases")
        # A shard describes the whole matrix, by which `merge` knows its fellows and --resume its cases.
        info = replace(describe_run(matrix, options, folder, "run"), planned=len(planned))
        return _complete(Run(folder, info, ()), planned, options, workers, settings, progress, scheduler)


def resume_run(
    name: str,
    output: Path,
    given: RunOptions,
    settings: Settings,
    progress: Progress,
    scheduler: Scheduler | None = None,
) -> Run:
    """Measure what a run lacks. `name` is its folder, or the folder's name in `output`."""
    folder = Path(name) if Path(name).exists() else output / name
    if not (folder / INFO).is_file():
        runs = [str(file.parent) for file in sorted(output.glob(f"[!.]*/{INFO}"))]
        raise unknown("run", name, runs[-20:], "--resume takes the folder of one run.")
    run = load_run(folder)
    if not run.info.kernels or run.info.command != "run":
        raise BadInput(f"{folder} was not made by `pybench run`, so it cannot be resumed. Start again")
    if run.info.finished:
        progress.warn(f"{run.folder} is already finished; there is nothing to measure")
        return run
    options = resolve_resumed(given, run)
    variants = resolve_variants(options.frameworks, settings)
    with open_workers(options, settings, progress) as workers:
        kernels, _ = find_again(run, workers.start)
        changes = [f"the code of {k.name}" for k in kernels if k.code != run.code_of(k.name)]
        changes += [
            f"the variant {v.name}"
            for v in variants
            if variant_fingerprint(v) != run.info.variants.get(v.name)
        ]
        _refuse_changes(run, changes + ([] if scheduler else _changes_here(run, options)))
        planned = own_cases(plan_cases(kernels, variants, options), options.shard)
        if {slot(m.case, options) for m in run.measurements} - {slot(p.case, options) for p in planned}:
            _refuse_changes(run, ["the set of cases"])
        return _complete(run, planned, options, workers, settings, progress, scheduler)


def _complete(
    run: Run,
    planned: Sequence[PlannedCase],
    options: RunOptions,
    workers: Workers,
    settings: Settings,
    progress: Progress,
    scheduler: Scheduler | None,
) -> Run:
    """Measure the planned cases that `run` lacks."""
    if scheduler is None or not planned:
        return _complete_here(run, planned, options, workers, progress)
    info = run.info if run.measurements else replace(run.info, machines={}, usable_cores=0, versions={})
    with (
        open_cluster(
            scheduler, planned, options, _effort(options), workers, settings, progress, info.versions
        ) as cluster,
        open_writer(run.folder, replace(info, versions=cluster.hosts.versions), run.measurements) as writer,
    ):
        results = Dispatcher(cluster, writer, progress).measure()
        return store_all(results, writer, progress, ("--scheduler", scheduler.name))


def _complete_here(
    run: Run, planned: Sequence[PlannedCase], options: RunOptions, workers: Workers, progress: Progress
) -> Run:
    here, machine = this_place(), this_machine()
    # What another host left half measured is measured again whole, or its chart would mix the two.
    kept = [m for m in run.measurements if run.info.open_groups.get(group_name(m.case), here) == here]
    done = {slot(measurement.case, options) for measurement in kept}
    missing = [each for each in planned if slot(each.case, options) not in done]
    info = replace(
        run.info,
        machines=run.info.machines | {machine.id: asdict(machine)},
        usable_cores=run.info.usable_cores or usable_cores(),
        open_groups={},
    )
    with open_writer(run.folder, info, kept) as writer:
        announce(missing, progress)
        results = Executor(workers, progress, kept).measure(missing, _effort(options))
        return store_all(results, writer, progress, ("--python", options.python) if options.python else ())


def announce(planned: Sequence[PlannedCase], progress: Progress) -> None:
    progress.expect(len(planned))
    for warning in plan_warnings(planned):
        progress.warn(warning)


def store_all(
    results: Iterable[Finished], writer: RunWriter, progress: Progress, resume_flags: Sequence[str] = ()
) -> Run:
    try:
        for finished in results:
            progress.finished(writer.add(finished.measurement, finished.log))
        return writer.finish()
    except (KeyboardInterrupt, Stopped) as cause:
        raise Unfinished(writer.run, cause, resume_flags) from cause


def failed_cases(run: Run, named: Sequence[str]) -> list[Measurement]:
    return [m for m in run.measurements if is_failure(m.status, m.case.framework in named)]


def _effort(options: RunOptions) -> Effort:
    return QUICK if options.quick else NORMAL


def _changes_here(run: Run, options: RunOptions) -> list[str]:
    """How this machine differs from the run's. A cluster's run has none until its first row."""
    changes = []
    if not options.threads and run.info.usable_cores not in (0, usable_cores()):
        changes.append(f"the usable cores ({run.info.usable_cores}, now {usable_cores()})")
    if run.info.machines and this_machine().id not in run.info.machines:
        changes.append(f"the machine ({', '.join(run.info.machines)}, now {this_machine().id})")
    for name, now in versions_in(options.python).items():
        if (then := run.info.versions.get(name, now)) != now:
            changes.append(f"{name} ({then}, now {now})")
    return changes


def _refuse_changes(run: Run, changes: list[str]) -> None:
    if changes:
        raise BadInput(
            f"cannot resume {run.folder}: since it started, there has been a change in {'; '.join(changes)}. "
            "Its times would not be comparable. Undo the change, or start a new run"
        )
