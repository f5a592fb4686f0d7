"""Saves, finds and removes baselines. A baseline is a run under results/baselines/."""

import contextlib
import os
import re
import secrets
import shutil
from collections.abc import Iterator
from dataclasses import asdict, replace
from pathlib import Path

from pybench.runners.machine import this_machine
from pybench.suite.checking.differences import hardware_obstacle
from pybench.suite.checking.replan import is_gone, replan
from pybench.suite.checking.stages import SAMPLING, Stages
from pybench.suite.checking.statistics import best_probe, calm, is_noisy
from pybench.suite.errors import BadInput, unknown
from pybench.suite.execution.execute import QUICK, Effort
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.files import locked_without_trace, require_writable
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_run
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.resolving import resolve_over_baseline
from pybench.suite.planning.settings import Settings
from pybench.suite.records import BROKEN, Run
from pybench.suite.store.format import INFO, LOG_MARK, SUMMARY
from pybench.suite.store.reader import BASELINES, load_run
from pybench.suite.store.writer import new_run_folder, open_writer, save_run

# A baseline is saved once and judged by many times, so its samples are spread over longer.
_SAMPLING = replace(SAMPLING, min_seconds=0.25)
_PROCESSES_PER_STAGE, _CALM_PROCESSES, _MOST_STAGES = 5, 8, 5


def baseline_names(output: Path) -> list[str]:
    folders = sorted((output / BASELINES).glob("[!.]*"))
    return [folder.name for folder in folders if _is_run(folder)]


def baseline_folder(name: str, output: Path) -> Path:
    if not re.fullmatch(r"\w[\w.+ -]{0,99}", name):
        raise BadInput(
            f"{name!r} cannot name a baseline. Use letters, digits, '.', '_' and '-', such as main"
        )
    return output / BASELINES / name


def locate_run(name_or_path: str, output: Path) -> Path:
    """A baseline by name, or any run by path."""
    try:
        return _locate_run(name_or_path, output)
    except OSError as error:
        raise BadInput(f"cannot look in {name_or_path}: {error.strerror}. Give a run's folder") from error


def _locate_run(name_or_path: str, output: Path) -> Path:
    names, path = baseline_names(output), Path(name_or_path)
    if name_or_path in names:
        return output / BASELINES / name_or_path
    if name_or_path and (path.is_file() or _is_run(path)):
        return path
    runs = [child for child in sorted(path.glob("[!.]*")) if _is_run(child)] if name_or_path else []
    if len(runs) == 1:
        return runs[0]
    if runs:
        raise BadInput(f"{path} holds {len(runs)} runs. Name one, such as {runs[-1]}")
    looked = f"There is no run in {output / BASELINES / name_or_path} or in {path}."
    raise unknown("baseline", name_or_path, names, f"{looked} Make one with `pybench baseline save NAME`.")


def load_baseline(name_or_path: str, output: Path) -> Run:
    folder = locate_run(name_or_path, output)
    advice = "Make a new one with `pybench baseline save NAME --force`"
    try:
        baseline = load_run(folder)
    except BadInput as error:
        raise BadInput(f"{str(error).rstrip('.')}. Or: {advice}") from error
    if not baseline.measurements:
        raise BadInput(f"the baseline in {folder} is empty. {advice}")
    if {measurement.case.kernel for measurement in baseline.measurements} - set(baseline.info.kernels):
        raise BadInput(f"{folder} has no {INFO} that says where its kernels are. {advice}")
    return baseline


def remove_baseline(name: str, output: Path) -> Path:
    if name not in baseline_names(output):
        raise unknown("baseline", name, baseline_names(output), f"Looked in {output / BASELINES}.")
    try:
        shutil.rmtree(folder := output / BASELINES / name)
    except OSError as error:
        raise BadInput(f"cannot remove {folder} ({error}). Delete it by hand") from error
    return folder


def save_baseline(
    name: str, options: RunOptions, settings: Settings, output: Path, progress: Progress, force: bool
) -> Run:
    """The baseline; or, if a case is broken, the ordinary run that was refused."""
    folder = baseline_folder(name, output)

    def refuse_to_replace() -> None:
        if folder.exists() and not force:
            raise BadInput(
                f"the baseline {name} exists already, in {folder}. "
                "Replace all of it with --force, or some of it with --update --kernel K"
            )

    refuse_to_replace()
    require_writable(folder, "--output")
    with open_workers(options, settings, progress) as workers:
        run = _measure(plan_run(options, settings, workers.start), options, output, workers, progress)
    with _alone_with(folder):
        refuse_to_replace()  # another may have saved it meanwhile
        return _promote(run, run, folder, progress)


def update_baseline(
    name: str, given: RunOptions, settings: Settings, output: Path, progress: Progress
) -> Run:
    """Measure some cases again, and keep the others as they are. A chosen kernel that is gone is dropped."""
    require_writable(folder := baseline_folder(name, output), "--output")
    with _alone_with(folder):
        old = load_baseline(name, output)
    options = resolve_over_baseline(given, old, settings)
    _require_alike(old, options)
    with open_workers(options, settings, progress) as workers:
        planned = replan(old, given, options, settings, workers.start).cases
        gone = {each.kernel.name for each in planned if given.kernels and is_gone(each.kernel)}
        planned = [each for each in planned if each.kernel.name not in gone]
        if gone >= set(old.info.kernels) and not planned:
            raise BadInput(f"that would leave {name} empty. Delete it with `pybench baseline remove {name}`")
        for kernel in sorted(gone):
            progress.warn(f"{kernel} is gone, so its cases are dropped from the baseline")
        run = _measure(planned, options, output, workers, progress)
    with _alone_with(folder):
        _require_alike(
            newest := load_baseline(name, output), options
        )  # another may have updated it meanwhile
        return _promote(run, _merged(newest, run, gone), folder, progress)


@contextlib.contextmanager
def _alone_with(folder: Path) -> Iterator[None]:
    with contextlib.ExitStack() as stack:
        try:
            folder.parent.mkdir(parents=True, exist_ok=True)
            stack.enter_context(locked_without_trace(folder.with_name(f".{folder.name}.lock")))
        except OSError as error:
            raise BadInput(
                f"cannot write to {folder.parent}: {error.strerror}. Choose another --output"
            ) from error
        yield


def _require_alike(baseline: Run, options: RunOptions) -> None:
    machine, name = this_machine(), baseline.folder.name
    if hardware_obstacle(baseline, {machine.id: asdict(machine)}, {machine.id}):
        raise BadInput(
            f"the baseline {name} is from other hardware. Update it there, or replace it with --force"
        )
    if _conditions(options) != _conditions(RunOptions.of(baseline)):
        raise BadInput(
            "a baseline has one --dtype, --device, --seed and --allocator. "
            "Save another, or replace it with --force"
        )


def _conditions(options: RunOptions) -> tuple[object, ...]:
    return options.dtype, options.device or "cpu", options.seed or 0, options.allocator


def _measure(
    planned: list[PlannedCase], options: RunOptions, output: Path, workers: Workers, progress: Progress
) -> Run:
    """In stages, until each case has enough processes that ran while the machine was calm."""
    folder, quick = new_run_folder(output), options.quick
    with open_writer(folder, describe_run(planned, options, folder, "baseline")) as writer:
        first = Effort(1, QUICK.sampling) if quick else Effort(_PROCESSES_PER_STAGE, _SAMPLING)
        stages = Stages(dict.fromkeys(planned, writer), workers, progress, first)
        with stages.after_first():
            for _ in range(0 if quick else _MOST_STAGES - 1):
                timed = {each: stored.processes for each, stored in stages.latest.items() if stored.ok}
                best = best_probe(process for processes in timed.values() for process in processes)
                short = [each for each in timed if len(calm(timed[each], best)) < _CALM_PROCESSES]
                is_lost = any(stored.status in BROKEN for stored in stages.latest.values())
                stages.again([] if is_lost else short, _PROCESSES_PER_STAGE, "case")
    return writer.run


def _merged(old: Run, new: Run, gone: set[str]) -> Run:
    def keys(run: Run) -> list[set[object]]:
        """A case is replaced by one with its params, or with its preset's name."""
        return [{m.case.in_plan, m.case._replace(params="", dtype="")} for m in run.measurements]

    replaced = set().union(*keys(new))
    kept = [m for m, names in zip(old.measurements, keys(old), strict=True) if not names & replaced]
    kept = [measurement for measurement in kept if measurement.case.kernel not in gone]
    kernels = {
        name: record | {"versions": old.versions_of(name)}
        for name, record in old.info.kernels.items()
        if name not in gone
    }
    info = replace(
        new.info,
        finished=True,
        flags=old.info.flags,
        planned=len(kept) + len(new.measurements),
        kernels=kernels | new.info.kernels,
        variants=old.info.variants | new.info.variants,
    )
    return Run(new.folder, info, (*kept, *new.measurements))


def _promote(measured: Run, content: Run, folder: Path, progress: Progress) -> Run:
    if any(measurement.status in BROKEN for measurement in measured.measurements):
        return measured
    if noisy := [str(m.case) for m in measured.measurements if m.ok and is_noisy(m.processes)]:
        progress.warn(
            f"the machine was noisy while measuring {', '.join(noisy)}. "
            "Checks against these will be less sharp; save again at a quieter moment"
        )
    kernels = dict(content.info.kernels)
    for name, record in measured.info.kernels.items():
        kernels[name] = record | {"file_from_run": record["file"] and os.path.relpath(record["file"], folder)}
    draft = folder.with_name(f".{folder.name}-{secrets.token_hex(3)}")
    # Compilers' logs are long and full of this machine's paths, so a baseline keeps only the reasons.
    rows = [replace(m, message=m.message.partition(f"{LOG_MARK}logs/")[0]) for m in content.measurements]
    saved = save_run(draft, replace(content.info, kernels=kernels), rows)
    if folder.exists():
        shutil.move(folder, measured.folder / "replaced")
    draft.rename(folder)
    shutil.rmtree(measured.folder)
    return replace(saved, folder=folder)


def _is_run(folder: Path) -> bool:
    return (folder / SUMMARY).is_file() or (folder / INFO).is_file()
