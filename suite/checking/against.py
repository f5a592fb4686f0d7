"""`check --against` and `--against-python`: two sides, both measured now, in pairs of processes."""

import secrets
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from pybench.suite import git
from pybench.suite.checking.check import Check
from pybench.suite.checking.compare import NOT_OWN_CODE, compare_runs
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.confirm import measure_and_confirm, schedule_for
from pybench.suite.checking.packages import find_installed
from pybench.suite.checking.sides import Side
from pybench.suite.checking.trees import export_commit, working_tree
from pybench.suite.errors import BadInput
from pybench.suite.execution.execute import Finished
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.planning.discovery import KernelInfo, list_files
from pybench.suite.planning.environments import differing, examine
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_run
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.settings import Settings
from pybench.suite.records import BROKEN, RunInfo
from pybench.suite.store.writer import RunWriter, new_run_folder, open_writer

Cases = Mapping[PlannedCase, PlannedCase]
"""For each of today's cases that a side has, that side's version."""

_MOST_PACKAGES_NAMED = 20


class Project:
    """Today's cases, and the sides that they can be measured on."""

    def __init__(
        self, options: RunOptions, settings: Settings, workers: Workers, progress: Progress, root: Path | None
    ) -> None:
        self._settings, self._workers, self._progress = settings, workers, progress
        self.today = Side("new", options, workers, working_tree(root) if root else None)
        if self.today.tree:
            self._installed = find_installed(self.today.tree, options.python, workers.start)
            self.today.use_own_code(self.today.tree, self._installed, None)
        planned = plan_run(options, settings, self.today.start)
        self.cases = [replace(each, origin=self.today.origin) for each in planned]

    def side(self, commit: str | None, python: str | None) -> Side:
        options, today = replace(self.today.options, python=python), self.today.tree
        if commit is None or today is None:
            return Side("old", options, self._workers)
        folder = self._workers.scratch.resolve() / f"commit-{secrets.token_hex(4)}"
        side = Side(commit, options, self._workers, export_commit(commit, today.folder, folder))
        is_same = python == self.today.options.python
        installed = self._installed if is_same else find_installed(today, python, self._workers.start)
        side.use_own_code(today, installed, self._installed)
        return side

    def cases_on(self, side: Side, cases: Sequence[PlannedCase], lends_tracked: bool = False) -> Cases:
        """At today's sizes. A kernel file that git does not track may still measure the commit's code."""
        own = {each.kernel.file: side.file_for(each.kernel.file) for each in cases}
        lent = {file for file in own if not own[file] and (lends_tracked or not self._is_tracked(file))}
        listed = list_files([*filter(None, own.values()), *lent], side.start)
        twins = {}
        for each in cases:
            file, function = each.kernel.file, each.kernel.function
            kernels = listed.get(own[file] or file, []) if own[file] or file in lent else []
            old = next((k for k in kernels if k.function == function or k.failure), None)
            if old and file in lent:
                if old.failure or not side.sort_files(old.files)[0]:
                    continue
                side.stand_in(file)
            if old:
                kernel = replace(old, name=each.kernel.name, same_as=each.kernel.same_as)
                variant = side.variant(each.variant)
                twins[each] = replace(
                    each, kernel=kernel, variant=variant, options=side.options, origin=side.origin
                )
        return twins

    def _is_tracked(self, file: Path) -> bool:
        tree = self.today.tree
        return bool(tree and {*self.today.sort_files([str(file)])[0]} & tree.files)

    def removed_kernels(self, side: Side) -> list[str]:
        """Those that `side` has in the chosen files, and the working tree has not."""
        files = {k.file: old for k in (each.kernel for each in self.cases) if (old := side.file_for(k.file))}
        then, now = list_files(files.values(), side.start), list_files(files, self.today.start)
        return [
            old.function
            for file, kernels in now.items()
            for old in then[files[file]]
            if not old.failure and not any(k.function == old.function or k.failure for k in kernels)
        ]

    def compare(
        self, old: tuple[Side, Cases], new: tuple[Side, Cases], folder: Path, title: str, command: str
    ) -> Check:
        pairing = secrets.token_hex(8)
        with (
            open_writer(folder, _describe(*new, folder, command, pairing)) as new_writer,
            open_writer(folder / "against", _describe(*old, folder, command, pairing)) as old_writer,
        ):
            writers: dict[PlannedCase, RunWriter] = {}
            for each, own in new[1].items():
                writers |= {old[1][each]: old_writer} if each in old[1] else {}
                writers[own] = new_writer

            def record(finished: Finished) -> None:
                writer = writers[finished.planned]
                _record_files(finished, new[0] if writer is new_writer else old[0], writer)

            def judge() -> Comparison:
                return compare_runs(old_writer.run, new_writer.run, self._settings, title)

            schedule = schedule_for(self.today.options.quick, is_paired=True)
            comparison = measure_and_confirm(writers, judge, schedule, self._workers, self._progress, record)
        return Check(comparison, new_writer.run)


def check_against(
    ref: str | None,
    python: str | None,
    options: RunOptions,
    settings: Settings,
    output: Path,
    progress: Progress,
) -> Check:
    """The old side is the commit `ref`, or the environment of `python`, or that commit in that one."""
    root = None if ref is None else git.repository_root()
    commit = None if ref is None else git.resolve_commit(ref)
    names = [f"{ref} ({commit[:10]})"] if commit else []
    title = f"Check against {' in '.join([*names, *filter(None, [python])])}"
    with open_workers(options, settings, progress) as workers:
        project = Project(options, settings, workers, progress, root)
        old = project.side(commit, python or options.python)
        twins = project.cases_on(old, project.cases)
        if not twins and not any(project.today.sort_files([str(c.kernel.file)])[0] for c in project.cases):
            raise BadInput(
                f"none of these kernels is in the repository {root}, or imports from it. "
                "Name yours with --kernel FILE.py"
            )
        gone = project.removed_kernels(old) if commit else []
        today = project.today, {each: each for each in project.cases}
        check = project.compare((old, twins), today, new_run_folder(output), title, "check")
    notices = [f"{name} is in {ref}, and no longer in the working tree" for name in gone]
    notices += _other_packages(python, options.python) if python else []
    return replace(check, comparison=check.comparison.with_notices(*notices))


def _other_packages(old_python: str, new_python: str | None) -> list[str]:
    """A comparison itself names the versions that a run records."""
    old, new = examine(old_python), examine(new_python)
    others = differing({n: v for n, v in old.installed.items() if n not in old.versions}, new.installed)
    if not others:
        return ["the two environments have the same versions"] * (old.versions == new.versions)
    more = ", ..." * (len(others) > _MOST_PACKAGES_NAMED)
    return [f"other packages that differ: {', '.join(sorted(others)[:_MOST_PACKAGES_NAMED])}{more}"]


def _describe(side: Side, cases: Cases, folder: Path, command: str, pairing: str) -> RunInfo:
    """The files are named as today's, since a commit's are gone by the time anyone reads this."""

    def at_home(kernel: KernelInfo, today: PlannedCase) -> KernelInfo:
        return replace(kernel, file=today.kernel.file)

    planned = [replace(own, kernel=at_home(own.kernel, today)) for today, own in cases.items()]
    info = describe_run(planned, side.options, folder, command)
    return replace(info, commit=(side.tree and side.tree.commit) or info.commit, pairing=pairing)


def _record_files(finished: Finished, side: Side, writer: RunWriter) -> None:
    name, (own, borrowed) = finished.planned.kernel.name, side.sort_files(finished.loaded)
    record = dict(writer.info.kernels[name])
    for key, files in (("imported", own), ("borrowed", borrowed)):
        record[key] = sorted({*record.get(key, ()), *files})
    if obstacle := side.obstacle(borrowed, finished.measurement.status in BROKEN):
        record[NOT_OWN_CODE] = obstacle
    writer.info = replace(writer.info, kernels=writer.info.kernels | {name: record})
