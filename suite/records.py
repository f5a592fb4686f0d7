"""The values that a run is made of: Case, Measurement, Run."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from statistics import quantiles
from typing import Any, NamedTuple

from pybench.runners.failures import Status
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import SYSTEM

ONE_CORE = 1.15
"""Up to this `cpu_over_wall`, a case counts as using one core."""

MANY_PAGE_FAULTS = 200
"""In a call. Fewer cannot decide a time."""

WARNING = "warning: "
"""What a note starts with if it changes what the user should believe or do."""

HUGE_PAGES_SETTING = "GLIBC_TUNABLES=glibc.malloc.hugetlb=1"
"""What gives any process the memory of `--allocator level`."""

BENCHMARK_COMMAND, RUN_COMMAND = "pybench.Benchmark", "pybench.run"
"""What run.json names as the `command` of a run that was made from Python."""

BROKEN = (Status.WRONG, Status.ERROR, Status.TIMEOUT)
"""The statuses that are a fault whichever frameworks were asked for."""


def is_failure(status: Status, was_named: bool) -> bool:
    """A framework that cannot run a kernel is a failure only if the user asked for it by name."""
    return status in BROKEN or (status is not Status.OK and was_named)


class Case(NamedTuple):
    kernel: str
    framework: str
    size: str
    params: str
    dtype: str
    """That of the inputs. Empty until they have been made, unless it was asked for."""
    threads: int
    device: str
    machine: str

    @property
    def identity(self) -> "Case":
        """What two cases must share to be the same case. The size is only a label for the params."""
        return self._replace(size="")

    @property
    def in_plan(self) -> "Case":
        """What tells the cases of one run apart before any is measured."""
        return self._replace(size="", dtype="", machine="")

    @property
    def workload(self) -> "Case":
        """What the frameworks in one comparison share."""
        return self._replace(size="", framework="", device="")

    @property
    def size_text(self) -> str:
        return self.size if self.params in ("", self.size) else f"{self.size} ({self.params})"

    @property
    def framework_text(self) -> str:
        return self.framework if self.device == "cpu" else f"{self.framework} on {self.device}"

    def __str__(self) -> str:
        return f"{self.kernel} {self.framework_text} {self.size}"


@dataclass(frozen=True, slots=True)
class Process:
    """The samples of one process, in seconds per call."""

    seconds: Sequence[float]
    probe_s: float | None = None
    contention: float | None = None
    calls_per_sample: int = 1


@dataclass(frozen=True, slots=True)
class Measurement:
    """One case's outcome. Only an `ok` one has times."""

    case: Case
    status: Status
    message: str = ""
    median_s: float | None = None
    compile_s: float | None = None
    cached: bool = False
    first_call_s: float | None = None
    notes: str = ""
    min_s: float | None = None
    q1_s: float | None = None
    q3_s: float | None = None
    cpu_over_wall: float | None = None
    page_faults: float | None = None
    peak_memory_bytes: int | None = None
    data_bytes: int | None = None
    dispatch_s: float | None = None
    transfer_s: float | None = None
    break_even_calls: int | None = None
    inputs: str = ""
    build: str = ""
    rewritten: bool = False
    untimed_s: float | None = None
    plain_process_s: float | None = None
    same_as: str = ""
    """For a rival, the name of its original."""
    processes: tuple[Process, ...] = ()

    @property
    def ok(self) -> bool:
        return self.status is Status.OK

    @property
    def workload(self) -> Case:
        """What the cases in one comparison share. A rival's is its original's."""
        return self.case.workload._replace(kernel=self.same_as or self.case.kernel)

    @property
    def label(self) -> str:
        """What tells it from the others of its workload."""
        return self.case.framework_text + f" ({self.case.kernel})" * bool(self.same_as)

    @property
    def is_reference(self) -> bool:
        """Whether speed-ups are over this time."""
        return self.case.framework == REFERENCE and not self.same_as

    def with_processes(self, processes: Sequence[Process]) -> "Measurement":
        """This measurement with these samples, and the statistics that follow from them."""
        seconds = [sample for process in processes for sample in process.seconds]
        q1, median, q3 = quantiles(seconds, method="inclusive") if len(seconds) > 1 else seconds * 3
        return replace(
            self, processes=tuple(processes), median_s=median, min_s=min(seconds), q1_s=q1, q3_s=q3
        )

    @property
    def notable_untimed_s(self) -> float | None:
        """Left out where it is lost in the median, or is no more than the runner's own few steps."""
        is_notable = (self.untimed_s or 0) > max(0.05 * (self.median_s or 0), 20e-6)
        return self.untimed_s if is_notable else None

    def with_notes(self, *notes: str) -> "Measurement":
        return replace(self, notes="; ".join(dict.fromkeys(filter(None, (self.notes, *notes)))))


@dataclass(frozen=True)
class RunInfo:
    """run.json, less the format version and the row counts."""

    started: str = ""
    command: str = "run"
    finished: bool = True
    validated: bool = True
    planned: int = 0
    machines: dict[str, dict[str, Any]] = field(default_factory=dict)
    usable_cores: int = 0
    versions: dict[str, str] = field(default_factory=dict)
    flags: dict[str, Any] = field(default_factory=dict)
    seed: int = 0
    commit: str | None = None
    kernels: dict[str, dict[str, Any]] = field(default_factory=dict)
    """For each kernel: `function`, `file` and `file_from_run` (None if bundled), `code` and `source`."""
    variants: dict[str, str] = field(default_factory=dict)
    """A fingerprint of each variant's definition."""
    open_groups: dict[str, str] = field(default_factory=dict)
    """On a cluster: for each kernel and size that is half measured, an opaque name of its host."""
    pairing: str = ""
    """The same on the two sides of a check whose processes and samples were taken in turn."""


@dataclass(frozen=True)
class Run:
    folder: Path
    info: RunInfo
    measurements: tuple[Measurement, ...]

    @property
    def allocator(self) -> str:
        """A run that names none was measured with the system's."""
        return str(self.info.flags.get("allocator") or SYSTEM)

    def versions_of(self, kernel: str) -> dict[str, str]:
        """A kernel that was updated in a baseline has its own."""
        own = self.info.kernels.get(kernel, {}).get("versions")
        return own if isinstance(own, dict) else self.info.versions

    def has_other_code(self, kernel: str, other: "Run") -> bool:
        """Whether the kernel is known to differ. An edit that it cannot reach does not count."""
        records = self.info.kernels.get(kernel, {}), other.info.kernels.get(kernel, {})
        pairs = [[record.get(key) for record in records] for key in ("code", "own_code")]
        known = [one != two for one, two in pairs if one and two]
        return bool(known) and all(known)

    def code_of(self, kernel: str) -> str:
        return str(self.info.kernels.get(kernel, {}).get("code", ""))
