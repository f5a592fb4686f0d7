"""`check --against`: the working tree against a commit, both measured now, in interleaved rounds."""

from dataclasses import replace
from pathlib import Path

from pybench.runners.worker.job import Variant
from pybench.suite import git
from pybench.suite.checking.check import Check
from pybench.suite.checking.compare import compare_runs
from pybench.suite.checking.comparison import Comparison
from pybench.suite.checking.confirm import measure_and_confirm
from pybench.suite.errors import BadInput
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.planning.discovery import KernelInfo, list_files
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import PlannedCase, plan_run
from pybench.suite.planning.provenance import describe_run
from pybench.suite.planning.settings import Settings
from pybench.suite.store.writer import RunWriter, new_run_folder, open_writer


def check_against(
    ref: str, options: RunOptions, settings: Settings, output: Path, progress: Progress
) -> Check:
    root, commit = git.repository_root(), git.resolve_commit(ref)
    title = f"Check against {ref} ({commit[:10]})"
    folder = new_run_folder(output)
    with open_workers(options, settings) as workers:
        planned = plan_run(options, settings, workers.start)
        old_tree = _OldTree(root, workers.scratch / "commit")
        if not any(old_tree.path_of(each.kernel.file) for each in planned):
            raise BadInput(
                f"none of these kernels is in the repository {root}. Name yours with --kernel FILE.py"
            )
        git.export_commit(commit, root, old_tree.folder)
        twins, gone = old_tree.twins(planned, workers)
        old_info = replace(describe_run(list(twins.values()), options, folder, "check"), commit=commit)
        with (
            open_writer(folder, describe_run(planned, options, folder, "check")) as new,
            open_writer(
                folder / "against", replace(old_info, kernels=_without_files(old_info.kernels))
            ) as old,
        ):
            writers: dict[PlannedCase, RunWriter] = {}
            for each in planned:
                writers |= {twins[each]: old, each: new} if each in twins else {each: new}

            def judge() -> Comparison:
                return compare_runs(old.run, new.run, settings, title)

            comparison = measure_and_confirm(writers, judge, workers, progress, options.quick, relative=False)
    notices = [f"{name} is in {ref}, and no longer in the working tree" for name in gone]
    return Check(replace(comparison, notices=(*comparison.notices, *notices)), new.run)


def _without_files(kernels: dict[str, dict[str, object]]) -> dict[str, dict[str, object]]:
    """The commit's files were in scratch space, which is gone by the time anyone reads this."""
    return {name: {"code": record["code"], "source": record["source"]} for name, record in kernels.items()}


class _OldTree:
    def __init__(self, root: Path, folder: Path) -> None:
        self.root, self.folder = root, folder

    def path_of(self, file: Path) -> Path | None:
        file = file.resolve()
        is_tracked_place = file.is_relative_to(self.root) and "site-packages" not in file.parts
        return self.folder / file.relative_to(self.root) if is_tracked_place else None

    def twins(
        self, planned: list[PlannedCase], workers: Workers
    ) -> tuple[dict[PlannedCase, PlannedCase], list[str]]:
        """Each case on the commit's code, at today's size; and the kernels that only the commit has."""
        files = {each.kernel.file: self.path_of(each.kernel.file) for each in planned}
        present = [file for file in files.values() if file and file.is_file()]
        listed = list_files(present, workers.start, redirect={str(self.root): str(self.folder)})
        twins = {}
        for each in planned:
            candidates: list[KernelInfo] = listed.get(files[each.kernel.file] or Path(), [])
            for old in candidates:
                if old.function == each.kernel.function or old.failure:
                    kernel = replace(old, name=each.kernel.name)
                    twins[each] = replace(each, kernel=kernel, variant=self._variant(each.variant))
        now = list_files((file for file, old in files.items() if old in listed), workers.start)
        gone = [
            old.function
            for file, kernels in now.items()
            for old in listed[files[file] or Path()]
            if not old.failure and not any(k.function == old.function or k.failure for k in kernels)
        ]
        return twins, gone

    def _variant(self, variant: Variant) -> Variant:
        """Today's definition, with the commit's hand ports and passes."""

        def then(file: str) -> str:
            old = self.path_of(Path(file))
            return str(old) if old and old.is_file() else file

        passes = [
            f"{then(file)}:{name}" for file, _, name in (each.rpartition(":") for each in variant.passes)
        ]
        return replace(variant, passes=passes, source=variant.source and then(variant.source))
