"""A case on its way to a measurement: what is known of it so far, and the row that this makes."""

import statistics
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from pybench.runners.failures import Status
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import Job, Sampling
from pybench.suite.errors import JobFailed
from pybench.suite.execution.workers import cores_for
from pybench.suite.planning.plan import PlannedCase
from pybench.suite.records import Measurement, Process
from pybench.suite.text import one_line

_PER_PROCESS = (
    "first_call_s",
    "cpu_over_wall",
    "page_faults",
    "peak_memory_bytes",
    "dispatch_s",
    "transfer_s",
    "untimed_s",
)


@dataclass(eq=False)
class PendingCase:
    planned: PlannedCase
    last_build: str | None
    """Where there is one, nothing is built unless the first timing finds it stale."""
    references: str = ""
    facts: dict[str, Any] = field(default_factory=dict)
    build: dict[str, Any] = field(default_factory=dict)
    timings: list[dict[str, Any]] = field(default_factory=list)

    def timing_job(self, sampling: Sampling, rotation: int) -> Job:
        is_guess = self.last_build and not self.build
        return replace(
            self.planned.job(
                f"pybench.runners.worker.tasks:{'time_last_build' if is_guess else 'time_calls'}"
            ),
            references=self.references,
            is_thorough=not self.timings,
            cores=cores_for(self.planned.case.threads, rotation),
            sampling=sampling,
            extra={"last": self.last_build} if is_guess else self.build,
        )

    def add(self, timing: dict[str, Any]) -> None:
        self.build = timing.pop("build", self.build)
        self.timings.append(timing)

    @property
    def loaded(self) -> list[str]:
        return sorted({file for each in (self.facts, *self.timings) for file in each.get("loaded", ())})

    def failure(self, failure: JobFailed) -> Measurement:
        case = self.planned.case._replace(dtype=self.facts.get("dtype", self.planned.case.dtype))
        facts = {"inputs": self.facts.get("inputs", ""), "same_as": self.planned.kernel.same_as}
        row = Measurement(case, failure.status, one_line(str(failure)), **facts)
        return row.with_notes(*map(one_line, self.build.get("notes", ())))

    def measurement(self) -> Measurement:
        measurement = Measurement(
            case=self.planned.case._replace(dtype=self.facts["dtype"]),
            status=Status.OK,
            compile_s=self.build.get("compile_s", 0.0),
            cached=self.build.get("cached", False),
            build=f"b{Path(self.build['folder']).name[:12]}" if self.build else "",
            rewritten=self.build.get("rewritten", False),
            same_as=self.planned.kernel.same_as,
            inputs=self.facts["inputs"],
            data_bytes=self.facts["data_bytes"],
            **{name: self._typical(name) for name in _PER_PROCESS},
        )
        is_numpy = self.planned.variant.framework == REFERENCE
        notes = [
            *self.build.get("notes", ()),
            *self.facts["notes"],
            *self.facts["numpy_notes" if is_numpy else "compiler_notes"],
            *self.timings[0]["notes"],
        ]
        processes = [
            Process(t["seconds"], t["probe_s"], t["contention"], t["calls_per_sample"]) for t in self.timings
        ]
        return measurement.with_processes(processes).with_notes(*map(one_line, notes))

    def _typical(self, name: str) -> Any:
        known = [timing[name] for timing in self.timings if timing[name] is not None]
        return statistics.median_low(known) if known else None
