"""Measures planned cases: builds side by side, then timings alone, in interleaved rounds."""

import itertools
import statistics
from collections import deque
from collections.abc import Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from pybench.runners import system
from pybench.runners.failures import Status
from pybench.runners.job import Job, Sampling
from pybench.runners.registry import REFERENCE
from pybench.suite.crowding import others_ran, usage_now
from pybench.suite.last_builds import LastBuilds
from pybench.suite.notes import Explainer
from pybench.suite.plan import PlannedCase, group_cases
from pybench.suite.progress import Progress
from pybench.suite.records import Measurement, Process
from pybench.suite.supervision import JobFailed
from pybench.suite.text import one_line
from pybench.suite.workers import Workers, cores_for


@dataclass(frozen=True)
class Effort:
    processes: int
    sampling: Sampling
    explains: bool = True
    """Whether to add break-even and notes, which may take one more measurement."""


QUICK = Effort(1, Sampling(min_samples=3, max_samples=9, min_seconds=0.02, max_seconds=0.2))
NORMAL = Effort(3, Sampling(min_samples=4, max_samples=30, min_seconds=0.05, max_seconds=1.0))


@dataclass(frozen=True)
class Finished:
    planned: PlannedCase
    measurement: Measurement
    log: str = ""


@dataclass
class _Reference:
    file: Path
    answer: Future[Any]


@dataclass
class _Trial:
    """A case on its way to a measurement."""

    planned: PlannedCase
    last_build: str | None
    """Where there is one, nothing is built unless the first timing finds it stale."""
    facts: dict[str, Any] = field(default_factory=dict)
    build: dict[str, Any] = field(default_factory=dict)
    timings: list[dict[str, Any]] = field(default_factory=list)


class Executor:
    def __init__(self, workers: Workers, progress: Progress, earlier: Sequence[Measurement] = ()) -> None:
        self._workers, self._progress = workers, progress
        self._explainer = Explainer(workers, earlier)
        self._last_builds = LastBuilds(workers)
        self._builds: dict[PlannedCase, Future[Any]] = {}
        self._serial = itertools.count()
        self._rounds = itertools.count()

    def measure(self, planned: Sequence[PlannedCase], effort: Effort) -> Iterator[Finished]:
        """Each case, as soon as it ends. A failing case is a result like any other."""
        groups = group_cases(planned)
        last = {
            each: self._last_builds.recall(each) for each in itertools.chain(*groups) if _needs_build(each)
        }
        unbuilt = deque(each for each, build in last.items() if build is None)
        for group in groups:
            references: dict[Path, _Reference] = {}
            try:
                yield from self._measure_group(group, references, unbuilt, last, effort)
            finally:
                for reference in references.values():
                    reference.file.unlink(missing_ok=True)

    def _measure_group(
        self,
        group: list[PlannedCase],
        references: dict[Path, _Reference],
        unbuilt: deque[PlannedCase],
        last_builds: Mapping[PlannedCase, str | None],
        effort: Effort,
    ) -> Iterator[Finished]:
        for each in group:
            if not each.kernel.failure and each.kernel.file not in references:
                references[each.kernel.file] = self._start_reference(each)
        self._build(group, references, unbuilt)
        trials = []
        for trial in (_Trial(each, last_builds.get(each)) for each in group):
            try:
                self._collect(trial, references)
                trials.append(trial)
            except JobFailed as failure:
                yield _failed(trial, failure)
        for number in range(1, effort.processes + 1):
            rotation = next(self._rounds)
            for trial in list(trials):
                try:
                    self._time(trial, references, effort, rotation, f"{number}/{effort.processes}")
                except JobFailed as failure:
                    trials.remove(trial)
                    yield _failed(trial, failure)
                    continue
                if number == effort.processes:
                    plain = _measurement(trial)
                    yield Finished(
                        trial.planned, self._explainer.explain(plain) if effort.explains else plain
                    )

    def _start_reference(self, planned: PlannedCase) -> _Reference:
        file = self._workers.scratch / f"reference-{next(self._serial)}"
        job = planned.job("pybench.runners.tasks:make_reference")
        job = replace(job, reference_file=str(file), threads=system.usable_cores())
        return _Reference(
            file, self._start(job, f"{planned.case.kernel} {planned.case.size}", "NumPy's answer")
        )

    def _build(
        self, group: list[PlannedCase], references: dict[Path, _Reference], unbuilt: deque[PlannedCase]
    ) -> None:
        """Finish this group's builds. Slots that would stand idle meanwhile take later groups' builds."""
        answers = [reference.answer for reference in references.values()]
        running = set(answers)
        while True:
            while unbuilt and unbuilt[0] in group and _has_failed(references[unbuilt[0].kernel.file].answer):
                unbuilt.popleft()
            own = answers + [self._builds[each] for each in group if each in self._builds]
            is_waiting = bool(unbuilt and unbuilt[0] in group) or not all(job.done() for job in own)
            if unbuilt and is_waiting and len(running) < self._workers.slots:
                planned = unbuilt.popleft()
                self._builds[planned] = self._start_build(planned)
                running.add(self._builds[planned])
            elif running:
                running = wait(running, return_when=FIRST_COMPLETED).not_done
            else:
                return

    def _start_build(self, planned: PlannedCase) -> Future[Any]:
        job = planned.job("pybench.runners.tasks:build")
        job = replace(job, cores=cores_for(job.threads, next(self._serial)))
        return self._start(job, str(planned.case), "building")

    def _start(self, job: Job, subject: str, activity: str) -> Future[Any]:
        self._progress.began(subject, activity)
        future = self._workers.start(job, partial(self._progress.phase, subject))
        future.add_done_callback(lambda _: self._progress.ended(subject))
        return future

    def _collect(self, trial: _Trial, references: dict[Path, _Reference]) -> None:
        build = self._builds.pop(trial.planned, None)
        if trial.planned.kernel.failure:
            raise trial.planned.kernel.failure
        trial.facts = references[trial.planned.kernel.file].answer.result()
        if build:
            self._take_build(trial, build)

    def _take_build(self, trial: _Trial, build: Future[Any]) -> None:
        trial.build = build.result()
        self._last_builds.remember(trial.planned, trial.build["folder"])

    def _time(
        self, trial: _Trial, references: dict[Path, _Reference], effort: Effort, rotation: int, label: str
    ) -> None:
        job = replace(
            trial.planned.job("pybench.runners.tasks:time_calls"),
            reference_file=str(references[trial.planned.kernel.file].file),
            cores=cores_for(trial.planned.case.threads, rotation),
            sampling=effort.sampling,
        )
        if trial.last_build and not trial.build:
            guess = replace(
                job, task="pybench.runners.tasks:time_last_build", extra={"last": trial.last_build}
            )
            if timing := self._run_timing(guess, trial, label):
                trial.build = timing.pop("build")
                trial.timings.append(timing)
                return
            self._take_build(trial, self._start_build(trial.planned))
        trial.timings.append(self._run_timing(replace(job, extra=trial.build), trial, label))

    def _run_timing(self, job: Job, trial: _Trial, label: str) -> Any:
        subject = str(trial.planned.case)
        self._progress.began(subject, f"timing, process {label}")
        before = usage_now()
        try:
            timing = self._workers.run_alone(job, partial(self._progress.phase, subject))
        finally:
            self._progress.ended(subject)
        if timing and not others_ran(before, usage_now()):
            timing["contention"] = 0.0  # its own threads kept each other waiting, as JAX's do
        return timing


def _needs_build(planned: PlannedCase) -> bool:
    return planned.variant.framework != REFERENCE and not planned.kernel.failure


def _has_failed(job: Future[Any]) -> bool:
    return job.done() and job.exception() is not None


def _failed(trial: _Trial, failure: JobFailed) -> Finished:
    case = trial.planned.case
    case = case._replace(dtype=trial.facts.get("dtype", case.dtype))
    measurement = Measurement(
        case, failure.status, one_line(str(failure)), inputs=trial.facts.get("inputs", "")
    )
    return Finished(
        trial.planned, measurement.with_notes(*map(one_line, trial.build.get("notes", ()))), failure.log
    )


def _measurement(trial: _Trial) -> Measurement:
    def typical(name: str) -> Any:
        known = [timing[name] for timing in trial.timings if timing[name] is not None]
        return statistics.median_low(known) if known else None

    per_process = (
        "first_call_s",
        "cpu_over_wall",
        "page_faults",
        "peak_memory_bytes",
        "dispatch_s",
        "transfer_s",
    )
    measurement = Measurement(
        case=trial.planned.case._replace(dtype=trial.facts["dtype"]),
        status=Status.OK,
        compile_s=trial.build.get("compile_s", 0.0),
        cached=trial.build.get("cached", False),
        build=f"b{Path(trial.build['folder']).name[:12]}" if trial.build else "",
        inputs=trial.facts["inputs"],
        data_bytes=trial.facts["data_bytes"],
        **{name: typical(name) for name in per_process},
    )
    notes = [*trial.build.get("notes", ()), *trial.facts["notes"], *trial.timings[-1]["notes"]]
    processes = [
        Process(t["seconds"], t["probe_s"], t["contention"], t["calls_per_sample"]) for t in trial.timings
    ]
    return measurement.with_processes(processes).with_notes(*map(one_line, notes))
