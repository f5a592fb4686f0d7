"""The user's files on their way to a worker, which may share no file system with the client."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path, PurePosixPath

from pybench.kernels.catalog import bundled_files
from pybench.runners.worker.job import Job, Origin
from pybench.suite.errors import BadInput, JobFailed
from pybench.suite.execution.workers import Workers
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.planning.variants import variant_files
from pybench.suite.text import format_bytes

MAX_SENT_BYTES = 64 << 20


@dataclass(frozen=True)
class Needs:
    """What one kernel file, hand port or pass needs. All paths are the client's."""

    files: Sequence[str]
    modules: Mapping[str, Sequence[str]]


@dataclass(frozen=True)
class SentFiles:
    working_folder: str
    contents: Mapping[str, bytes]
    needs: Mapping[str, Needs]

    def for_cases(self, planned: Iterable[PlannedCase]) -> "SentFiles":
        needs = {file: self.needs[file] for file in _entry_files(planned)}
        files = {file for each in needs.values() for file in each.files}
        return replace(self, contents={file: self.contents[file] for file in files}, needs=needs)


def pack(planned: Sequence[PlannedCase], workers: Workers) -> SentFiles:
    """The files are read once, so that every host measures the same code whatever is edited meanwhile."""
    task = "pybench.suite.execution.cluster.dependencies:find_dependencies"
    searches = {file: workers.start(Job(task, file=file)) for file in _entry_files(planned)}
    needs = {}
    for file, search in searches.items():
        try:
            needs[file] = Needs(**search.result())
        except JobFailed:
            needs[file] = Needs([file], {})  # it fails on the worker too, and there that earns a row
    files = {Path(file) for each in needs.values() for file in each.files}
    try:
        sizes = {file: file.stat().st_size for file in files}
        if sum(sizes.values()) > MAX_SENT_BYTES:
            raise BadInput(
                f"the kernels' files take {format_bytes(sum(sizes.values()))}, over the limit of "
                f"{format_bytes(MAX_SENT_BYTES)} for a cluster; the largest is "
                f"{max(sizes, key=sizes.__getitem__)}. Make the data in inputs(), "
                "or read it from an absolute path that the workers share"
            )
        return SentFiles(str(Path.cwd()), {str(file): file.read_bytes() for file in files}, needs)
    except OSError as error:
        raise BadInput(f"cannot send {error.filename} to the cluster: {error.strerror}") from error


class Copies:
    """The files, unpacked: the client's folders laid out under `root`, so that relative paths still hold."""

    def __init__(self, sent: SentFiles, root: Path) -> None:
        self.root = root
        self.working_folder = self._copy_of(sent.working_folder)
        self.working_folder.mkdir(parents=True)
        for file, content in sent.contents.items():
            self._copy_of(file).parent.mkdir(parents=True, exist_ok=True)
            self._copy_of(file).write_bytes(content)
        self._needs = {self._copy_of(file): needs for file, needs in sent.needs.items()}

    def localise(self, planned: PlannedCase) -> PlannedCase:
        """The case on the copies. They stand in for the originals even where those can be seen."""
        kernel, variant = planned.kernel, planned.variant
        copy = self._copy_of(str(kernel.file))
        file = copy if copy in self._needs or kernel.failure else bundled_files()[kernel.file.stem]
        passes = [f"{self._copy_of(f)}:{name}" for f, _, name in (p.rpartition(":") for p in variant.passes)]
        source = variant.source and str(self._copy_of(variant.source))
        return replace(
            planned,
            kernel=replace(kernel, file=file),
            variant=replace(variant, passes=passes, source=source),
        )

    def localise_job(self, job: Job) -> Job:
        """Changed no more than it must be: even an extra import can change how malloc treats a kernel."""
        files = (*variant_files(job.variant), Path(job.file))
        needs = [self._needs[file] for file in files if file in self._needs]
        modules = {
            name: [str(self._copy_of(folder)) for folder in folders]
            for each in needs
            for name, folders in each.modules.items()
        }
        return replace(job, origin=Origin(redirect={"/": str(self.root)}, modules=modules)) if needs else job

    def as_on_client(self, text: str) -> str:
        return text.replace(str(self.root), "")

    def _copy_of(self, path: str) -> Path:
        original = PurePosixPath(path)
        if not original.is_absolute() or ".." in original.parts:
            raise BadInput(f"{path!r} would be unpacked outside the scratch folder")
        return self.root.joinpath(*original.parts[1:])


def with_real_paths(planned: PlannedCase) -> PlannedCase:
    """Settings may name a variant's files through links and `..`, which the copies do not have."""
    variant = planned.variant
    passes = [f"{Path(f).resolve()}:{name}" for f, _, name in (p.rpartition(":") for p in variant.passes)]
    source = variant.source and str(Path(variant.source).resolve())
    return replace(planned, variant=replace(variant, passes=passes, source=source))


def _entry_files(planned: Iterable[PlannedCase]) -> list[str]:
    kernels, variants = {}, {}
    for each in planned:
        kernels[each.kernel.name], variants[each.variant.name] = each.kernel, each.variant
    files = [kernel.file for kernel in kernels.values() if not kernel.is_bundled and not kernel.failure]
    files += [file for variant in variants.values() for file in variant_files(variant)]
    return list(dict.fromkeys(map(str, files)))
