"""Measures planned cases: builds side by side, then timings alone, in interleaved rounds."""

import contextlib
import itertools
import shutil
import tempfile
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from concurrent.futures import FIRST_COMPLETED, Future, wait
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from pybench.runners import system
from pybench.runners.registry import REFERENCE
from pybench.runners.worker.job import LEVEL, SYSTEM, Job, Sampling
from pybench.suite.errors import JobFailed
from pybench.suite.execution.last_builds import LastBuilds
from pybench.suite.execution.notes import Explainer, maps_fresh_memory, with_plain_process
from pybench.suite.execution.other_programs import Usage, others_ran, usage_now
from pybench.suite.execution.pending import PendingCase
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.supervision import Supervised
from pybench.suite.execution.workers import Workers, cores_for
from pybench.suite.planning.plan import PlannedCase, group_cases
from pybench.suite.records import Measurement
from pybench.suite.store.latest import grouped

# A process that waits for its turn holds its framework and three copies of its data.
_LOADED_AT_ONCE, _SMALL_DATA_BYTES = 6, 64 << 20
_MEMORY_OVER_PAIRED_DATA = 24  # two such processes, with room for their temporaries

_Source = tuple[Path, str, str]


@dataclass(frozen=True)
class Effort:
    processes: int
    sampling: Sampling
    explains: bool = True
    """Whether to add break-even and notes, which may take one more measurement."""
    loads_ahead: bool = False
    """Start a round's processes side by side. Quicker, but it bunches the samples in one spell of noise."""
    pairs: bool = False
    """The two sides of a case take their samples in turn, so that both meet the same noise."""


QUICK = Effort(1, Sampling(min_samples=3, max_samples=9, min_seconds=0.02, max_seconds=0.2), loads_ahead=True)
NORMAL = Effort(3, Sampling(min_samples=4, max_samples=30, min_seconds=0.05, max_seconds=1.0))
_GLANCE = Sampling(min_samples=3, max_samples=3, min_seconds=0, max_seconds=0)


@dataclass(frozen=True)
class Finished:
    planned: PlannedCase
    measurement: Measurement
    log: str = ""
    loaded: Sequence[str] = ()
    """On a side of a check: the user's files that its processes loaded."""


@dataclass
class _Reference:
    folder: Path
    answer: Future[Any]


References = dict[_Source, _Reference]


@dataclass(frozen=True)
class _Loaded:
    process: Future[Supervised]
    since: Usage
    """From before it started: a quick timing alone is too short for the clock's ticks."""


class Executor:
    def __init__(
        self,
        workers: Workers,
        progress: Progress,
        earlier: Sequence[Measurement] = (),
        kept: References | None = None,
    ) -> None:
        """NumPy's answers stay in `kept`, for later executors that measure the same workload."""
        self._workers, self._progress, self._kept = workers, progress, kept
        self._explainer = Explainer(workers, earlier)
        self._last_builds = LastBuilds(workers)
        self._builds: dict[PlannedCase, Future[Any]] = {}
        self._met_stale_build = False
        self._serial = itertools.count()
        self._rounds = itertools.count()

    def measure(self, planned: Sequence[PlannedCase], effort: Effort) -> Iterator[Finished]:
        """Each case, as soon as it ends. A failing case is a result like any other."""
        groups = group_cases(planned)
        compiled = [each for group in groups for each in group if _needs_build(each)]
        last = {each: build for each in compiled if (build := self._last_builds.recall(each))}
        unbuilt = deque(each for each in compiled if each not in last)
        self._met_stale_build = False
        for number, group in enumerate(groups):
            if self._met_stale_build and last:  # a compiler or its flags changed: build the rest side by side
                rest = {*unbuilt, *last}.intersection(itertools.chain(*groups[number:]))
                unbuilt, last = deque(filter(rest.__contains__, compiled)), {}
            references: References = {} if self._kept is None else self._kept
            try:
                yield from self._measure_group(group, references, unbuilt, last, effort)
            finally:
                for source, reference in list(references.items()):
                    if self._kept is None or not reference.answer.done() or _has_failed(reference.answer):
                        shutil.rmtree(references.pop(source).folder, ignore_errors=True)

    def _measure_group(
        self,
        group: list[PlannedCase],
        references: References,
        unbuilt: deque[PlannedCase],
        last_builds: Mapping[PlannedCase, str],
        effort: Effort,
    ) -> Iterator[Finished]:
        for each in group:
            if not each.kernel.failure and _source(each) not in references:
                references[_source(each)] = self._start_reference(each)
        self._build(group, references, unbuilt)
        pending = []
        for case in (PendingCase(each, last_builds.get(each)) for each in group):
            try:
                self._collect(case, references)
                pending.append(case)
            except JobFailed as failure:
                yield _failed(case, failure)
        for number in range(1, effort.processes + 1):
            rotation, label = next(self._rounds), f"{number}/{effort.processes}"
            job_for = partial(PendingCase.timing_job, sampling=effort.sampling, rotation=rotation)
            in_order = (
                self._in_pairs(pending[:: -1 if rotation % 2 else 1], job_for, label)
                if effort.pairs
                else self._one_by_one(list(pending), job_for, effort.loads_ahead)
            )
            for case, loaded in in_order:
                try:
                    self._time(case, job_for, loaded, label)
                except JobFailed as failure:
                    pending.remove(case)
                    yield _failed(case, failure)
                    continue
                if number == effort.processes:
                    measurement = self._explained(case) if effort.explains else case.measurement()
                    yield Finished(case.planned, measurement, loaded=case.loaded)

    def _explained(self, case: PendingCase) -> Measurement:
        measurement = case.measurement()
        if case.planned.options.allocator == LEVEL and maps_fresh_memory(measurement):
            job = replace(case.timing_job(_GLANCE, rotation=0), allocator=SYSTEM)
            with contextlib.suppress(JobFailed):
                timing = self._workers.run_alone(job)
                measurement = with_plain_process(measurement, timing["seconds"], timing["page_faults"])
        return self._explainer.explain(measurement)

    def _one_by_one(
        self, pending: list[PendingCase], job_for: Callable[[PendingCase], Job], loads_ahead: bool
    ) -> Iterator[tuple[PendingCase, _Loaded | None]]:
        """Each case, with its process if that was started beside others and now waits to be timed."""
        for start in range(0, len(pending), _LOADED_AT_ONCE):
            batch = pending[start : start + _LOADED_AT_ONCE]
            ahead = [case for case in batch if loads_ahead and _can_wait_loaded(case)]
            since, loading = self._usage(), {}
            if len(ahead) > 1 and self._workers.slots > 1:
                subject = f"{ahead[0].planned.case.kernel} {ahead[0].planned.case.size}"
                on_phase = partial(self._progress.phase, subject)
                self._progress.began(subject, "loading")
                loading = {case: self._workers.start_paused(job_for(case), on_phase) for case in ahead}
                wait(loading.values())
                self._progress.ended(subject)
            for case in batch:
                yield case, _Loaded(loading[case], since) if case in loading else None

    def _in_pairs(
        self, pending: list[PendingCase], job_for: Callable[[PendingCase], Job], label: str
    ) -> Iterator[tuple[PendingCase, _Loaded | None]]:
        """As `_one_by_one`, after a case's two sides have alternated. Large ones only follow each other."""
        for pair in grouped(pending, lambda case: case.planned.case.in_plan).values():
            if len(pair) == 1 or not all(map(_can_alternate, pair)):
                yield from ((case, None) for case in pair)
                continue
            since, subject = self._usage(), str(pair[0].planned.case)
            on_phase = partial(self._progress.phase, subject)
            self._progress.began(subject, f"timing both sides, process {label}")
            jobs = [replace(job_for(case), alternates=True) for case in pair]
            loading = [self._workers.start_paused(job, on_phase) for job in jobs]
            self._workers.alternate([process.result() for process in loading], on_phase)
            yield from ((case, _Loaded(each, since)) for case, each in zip(pair, loading, strict=True))

    def _start_reference(self, planned: PlannedCase) -> _Reference:
        folder = Path(tempfile.mkdtemp(dir=self._workers.scratch))
        job = planned.job("pybench.runners.worker.references:make_references")
        job = replace(job, references=str(folder), threads=system.usable_cores())
        return _Reference(
            folder, self._start(job, f"{planned.case.kernel} {planned.case.size}", "NumPy's answer")
        )

    def _build(self, group: list[PlannedCase], references: References, unbuilt: deque[PlannedCase]) -> None:
        """Finish this group's builds. Slots that would stand idle meanwhile take later groups' builds."""
        answers = [reference.answer for reference in references.values()]
        running = set(answers)
        while True:
            while unbuilt and unbuilt[0] in group and _has_failed(references[_source(unbuilt[0])].answer):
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
        job = planned.job("pybench.runners.worker.tasks:build")
        job = replace(job, cores=cores_for(job.threads, next(self._serial)))
        return self._start(job, str(planned.case), "building")

    def _start(self, job: Job, subject: str, activity: str) -> Future[Any]:
        self._progress.began(subject, activity)
        future = self._workers.start(job, partial(self._progress.phase, subject))
        future.add_done_callback(lambda _: self._progress.ended(subject))
        return future

    def _collect(self, case: PendingCase, references: References) -> None:
        build = self._builds.pop(case.planned, None)
        if case.planned.kernel.failure:
            raise case.planned.kernel.failure
        reference = references[_source(case.planned)]
        case.references, case.facts = str(reference.folder), reference.answer.result()
        if build:
            self._take_build(case, build)

    def _take_build(self, case: PendingCase, build: Future[Any]) -> None:
        case.build = build.result()
        self._last_builds.remember(case.planned, case.build["folder"])

    def _time(
        self, case: PendingCase, job_for: Callable[[PendingCase], Job], loaded: _Loaded | None, label: str
    ) -> None:
        subject = str(case.planned.case)
        on_phase = partial(self._progress.phase, subject)
        self._progress.began(subject, f"timing, process {label}")
        before = loaded.since if loaded else self._usage()
        try:
            if loaded:
                timing = self._workers.finish_alone(loaded.process.result(), on_phase)
            else:
                timing = self._workers.run_alone(job_for(case), on_phase)
        finally:
            self._progress.ended(subject)
        if timing is None:
            self._met_stale_build = True
            self._take_build(case, self._start_build(case.planned))
            self._time(case, job_for, None, label)
            return
        if not others_ran(before, self._usage()):
            timing["contention"] = 0.0  # its own threads kept each other waiting, as JAX's do
        case.add(timing)

    def _usage(self) -> Usage:
        return usage_now(self._workers.paused_cpu_seconds())


def _source(planned: PlannedCase) -> _Source:
    return planned.kernel.file, planned.kernel.function, planned.origin.side


def _needs_build(planned: PlannedCase) -> bool:
    return planned.variant.framework != REFERENCE and not planned.kernel.failure


def _has_failed(job: Future[Any]) -> bool:
    return job.done() and job.exception() is not None


def _failed(case: PendingCase, failure: JobFailed) -> Finished:
    return Finished(case.planned, case.failure(failure), failure.log, case.loaded)


def _can_wait_loaded(case: PendingCase) -> bool:
    """Processes of one thread are all pinned to one core, so they would gain nothing."""
    is_small: bool = case.facts["data_bytes"] <= _SMALL_DATA_BYTES
    return case.planned.case.threads > 1 and case.planned.case.device == "cpu" and is_small


def _can_alternate(case: PendingCase) -> bool:
    """A stopped process keeps its memory, and on an accelerator it may keep most of that."""
    fits = _MEMORY_OVER_PAIRED_DATA * case.facts["data_bytes"] <= system.usable_memory()
    return case.planned.case.device == "cpu" and bool(fits)
