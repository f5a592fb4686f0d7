"""Says in plain words what explains a time, from what was measured with it."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import replace

from pybench.runners import system
from pybench.runners.registry import OWN_LIMIT, REFERENCE
from pybench.runners.worker.job import Job
from pybench.suite.errors import JobFailed
from pybench.suite.execution.workers import Workers, cores_for
from pybench.suite.records import HUGE_PAGES_SETTING, MANY_PAGE_FAULTS, ONE_CORE, WARNING, Case, Measurement
from pybench.suite.text import format_seconds

_HUGE_PAGE_FAULTS = 12  # malloc maps afresh only from 32 MB, which is sixteen huge pages
_PLAINLY_SLOWER = 1.2
_BEYOND_OVERHEADS_SECONDS = 1e-3
_MUCH_WAITING = 0.3  # seconds that threads wait for a core, for each second of sampling
_FEW_TICKS_SECONDS = 0.02  # other threads' CPU time is counted at the scheduler's ticks, 4 ms apart
_HAND_OVER_SECONDS = 150e-6  # JAX took up to 100 µs to hand a tiny call to its threads and get it back
_BEYOND_CORE_CACHES = 4 << 20
_SLOWEST_MEMORY_BOUND = 1e9  # bytes a second: below this, no need to measure the memory to rule it out


class Explainer:
    """Adds break-even and notes to measurements, which must arrive with NumPy's first."""

    def __init__(self, workers: Workers, earlier: Sequence[Measurement] = ()) -> None:
        self._workers = workers
        self._numpy: dict[Case, Measurement] = {}
        self._memory: dict[tuple[int, int], dict[str, float]] = {}
        for measurement in earlier:
            self._remember(measurement)

    def _remember(self, measurement: Measurement) -> None:
        if measurement.is_reference and measurement.ok:
            self._numpy[measurement.workload] = replace(measurement, processes=())

    def explain(self, measurement: Measurement) -> Measurement:
        self._remember(measurement)
        numpy = self._numpy.get(measurement.workload)
        calls, measurement = break_even_calls(measurement, numpy), with_cause_if_slow(measurement, numpy)
        notes = [*self._memory_notes(measurement), *core_notes(measurement), *device_notes(measurement)]
        return replace(measurement, break_even_calls=calls).with_notes(*notes)

    def _memory_notes(self, measurement: Measurement) -> list[str]:
        data, threads = measurement.data_bytes or 0, measurement.case.threads
        may_be_bound = (
            data >= _BEYOND_CORE_CACHES and data / (measurement.median_s or 1) > _SLOWEST_MEMORY_BOUND
        )
        is_worth_asking = may_be_bound or (measurement.page_faults or 0) >= MANY_PAGE_FAULTS
        if not is_worth_asking or not measurement.case.device.startswith("cpu"):
            return []
        key = (max(data, _BEYOND_CORE_CACHES), threads)
        if key not in self._memory:
            job = Job(
                "pybench.runners.measure.probes:memory_speed", threads=threads, cores=cores_for(threads, 0)
            )
            try:
                self._memory[key] = self._workers.run_alone(replace(job, extra={"bytes": key[0]}))
            except JobFailed:
                return []
        return memory_notes(measurement, **self._memory[key])


def maps_fresh_memory(measurement: Measurement) -> bool:
    """Whether the allocator may matter. NumPy gets the same memory from both."""
    is_compiled = (
        measurement.case.framework.partition(":")[0] != REFERENCE and measurement.case.device == "cpu"
    )
    return (
        is_compiled
        and (measurement.page_faults or 0) >= _HUGE_PAGE_FAULTS
        and system.malloc_can_use_huge_pages()
    )


def with_plain_process(measurement: Measurement, seconds: list[float], page_faults: float) -> Measurement:
    """Adds the time under the system's allocator, if that is longer and page faults are the cause."""
    is_slower = min(seconds) > _PLAINLY_SLOWER * (measurement.median_s or 0)
    if not is_slower or page_faults < max(MANY_PAGE_FAULTS, 2 * (measurement.page_faults or 0)):
        return measurement
    plain = statistics.median(seconds)
    note = f"a plain Python process takes {format_seconds(plain)}, unless it sets {HUGE_PAGES_SETTING}"
    return replace(measurement, plain_process_s=plain).with_notes(note)


def break_even_calls(measurement: Measurement, numpy: Measurement | None) -> int | None:
    """The calls after which compiling has paid for itself. None where it never does, or is not known."""
    if numpy is None or not measurement.compile_s or not measurement.median_s or not numpy.median_s:
        return None
    saved_per_call = numpy.median_s - measurement.median_s
    first_call_extra = max((measurement.first_call_s or 0) - measurement.median_s, 0)
    return (
        math.ceil((measurement.compile_s + first_call_extra) / saved_per_call) if saved_per_call > 0 else None
    )


def with_cause_if_slow(measurement: Measurement, numpy: Measurement | None) -> Measurement:
    """A time behind NumPy's would be read as a fact about the framework, so the row says if it is one."""
    numpy_s = (numpy and numpy.median_s) or 0
    if numpy_s < _HAND_OVER_SECONDS or (measurement.median_s or 0) < _PLAINLY_SLOWER * numpy_s:
        return measurement
    if OWN_LIMIT in measurement.notes:
        return replace(measurement, notes=measurement.notes.replace(OWN_LIMIT, WARNING + OWN_LIMIT))
    if numpy_s < _BEYOND_OVERHEADS_SECONDS or not measurement.rewritten or WARNING in measurement.notes:
        return measurement
    doubt = (
        "slower than NumPy: pybench's rewrites may be the cause, not the framework. A hand port would tell"
    )
    return measurement.with_notes(WARNING + doubt)


def memory_notes(measurement: Measurement, bytes_per_second: float, page_fault_s: float) -> list[str]:
    notes = []
    seconds, faults, data = (
        measurement.median_s or 1,
        measurement.page_faults or 0,
        measurement.data_bytes or 0,
    )
    if faults >= MANY_PAGE_FAULTS and faults * page_fault_s > 0.3 * seconds * (
        measurement.cpu_over_wall or 1
    ):
        notes.append(
            f"{WARNING}page faults dominate ({faults:,.0f} a call): it allocates fresh memory each time, "
            f"and would gain from huge pages ({HUGE_PAGES_SETTING}, which --allocator level sets)"
        )
    # Far above the copy's speed, the kernel cannot have touched all of its arguments.
    if data >= _BEYOND_CORE_CACHES and 0.1 < data / seconds / bytes_per_second < 2:
        notes.append(
            f"moves its data at {data / seconds / 1e9:.1f} GB/s "
            f"(a plain copy: {bytes_per_second / 1e9:.1f} GB/s)"
        )
    return notes


def core_notes(measurement: Measurement) -> list[str]:
    threads, used = measurement.case.threads, measurement.cpu_over_wall
    if threads > (usable := system.usable_cores()):
        return [f"warning: {threads} threads shared {usable} usable core(s)"]
    if used is None or not measurement.case.device.startswith("cpu"):
        return []
    waits = [process.contention for process in measurement.processes if process.contention is not None]
    if waits and statistics.median(waits) > _MUCH_WAITING:
        return ["warning: other programs held the cores, so this time is too long"]
    if any(sum(p.seconds) * p.calls_per_sample < _FEW_TICKS_SECONDS for p in measurement.processes):
        return []
    if used > threads + 0.5:
        return [f"warning: {used:.1f} cores were busy, more than the {threads} asked for"]
    if used < 0.7:
        return [f"{WARNING}the processor worked for only {used:.0%} of the time: the kernel sleeps or waits"]
    return [f"one of {threads} cores was used"] if threads > 1 and used < ONE_CORE else []


def device_notes(measurement: Measurement) -> list[str]:
    notes = []
    dispatch, seconds = measurement.dispatch_s, measurement.median_s or 0
    if dispatch and dispatch < seconds / 4:
        notes.append(f"the call returns after {format_seconds(dispatch)}, before the work is done")
    elif dispatch and seconds < _HAND_OVER_SECONDS:
        notes.append("the call is near the dispatch floor")
    if measurement.transfer_s and not measurement.case.device.startswith("cpu"):
        notes.append(f"placing the arguments took {format_seconds(measurement.transfer_s)}, not counted")
    return notes
