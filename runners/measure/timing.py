"""The one timing loop."""

import gc
import math
import resource
import statistics
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

from pybench.runners import system
from pybench.runners.adapter import Compiled, Outputs
from pybench.runners.measure.arguments import Arguments, Snapshot, byte_size
from pybench.runners.measure.probes import probe_seconds, slowest_core_probe_seconds
from pybench.runners.worker.job import Sampling

Check = Callable[[Outputs, bool], list[str] | None]

HEARTBEAT_SECONDS = 0.25
"""The parent hears of calls no more often than this, because waking it takes a core from the kernel."""

_SHORT_CALL_SECONDS = 50e-6  # reading the clock costs about 0.1% of this
_BATCH_SECONDS = 250e-6
_BATCH_BYTES = 8 << 20
_WARM_UP_SECONDS = 0.03  # lets thread pools start and the processor leave its idle states
_LONG_CALL_SECONDS = 1.0  # a first call this long was warm-up enough
_RETURN_SECONDS = 0.002  # of unrecorded calls, to fill the caches again after another process has run
_OUTLASTS_CACHES_SECONDS = 0.1
_THREADED = 0.1  # the share of the processor time that other threads used
_TIGHT = 0.01  # the standard error of the median, as a share of it, at which sampling stops


@dataclass(frozen=True)
class Timing:
    """What one process measured."""

    seconds: list[float]
    first_call_s: float
    calls_per_sample: int
    cpu_over_wall: float
    page_faults: float
    peak_memory_bytes: int | None
    probe_s: float
    """The probe's time at the calmest moments between the samples; for threads, no less than on any core."""
    contention: float
    """The time that threads spent waiting for a core, over the time spent sampling."""
    dispatch_s: float | None = None
    transfer_s: float | None = None
    untimed_s: float | None = None
    notes: list[str] = field(default_factory=list)


class Timer:
    """Times calls of one compiled kernel, each on arguments as they were at the start."""

    def __init__(
        self,
        compiled: Compiled,
        inputs: Snapshot,
        changed: Sequence[int] = (),
        heartbeat: Callable[[], None] = lambda: None,
        clock: Callable[[], float] = time.perf_counter,
    ) -> None:
        self._compiled, self._inputs, self._changed = compiled, inputs, changed
        self._heartbeat, self._clock = heartbeat, clock
        self._copies: list[Arguments] = [inputs.fresh()]
        self._last: tuple[Any, Any] | None = None
        self._heard = clock()
        self._cpu_seconds, self._page_faults = 0.0, 0

    def measure(
        self, sampling: Sampling, check: Check | None = None, hand_over: Callable[[], None] | None = None
    ) -> Timing:
        """`check(outputs, is_first_call)` sees the first two calls and the last, and raises to stop all.

        `hand_over` lets another process run before each sample.
        """
        check_notes: list[str] = []

        def check_last(is_first_call: bool = False) -> None:
            if check and self._last:
                check_notes[:] = check(self._compiled.outputs(*self._last), is_first_call) or check_notes

        collecting = gc.isenabled()
        gc.disable()
        try:
            first_call_s, peak_memory = self._first_call()
            check_last(is_first_call=True)
            estimate = first_call_s
            if first_call_s < _LONG_CALL_SECONDS:
                estimate = self._sample(1)
                check_last()
                estimate = self._warm_up(estimate)
            calls, notes = self._batch_size(estimate)
            self._cpu_seconds, self._page_faults = 0.0, 0
            waited, start = system.seconds_kept_waiting(), self._clock()
            everyones, own = time.process_time(), time.thread_time()
            seconds, probes = self._samples(sampling, calls, hand_over, estimate)
            contention = max(system.seconds_kept_waiting() - waited, 0) / (self._clock() - start)
            probe_s = sorted(probes)[len(probes) // 10]
            if time.thread_time() - own < (1 - _THREADED) * (time.process_time() - everyones):
                # Only now, since moving this thread about would disturb the next sample.
                probe_s = max(probe_s, slowest_core_probe_seconds())
            check_last()
        finally:
            if collecting:
                gc.enable()
        return Timing(
            seconds=seconds,
            first_call_s=first_call_s,
            calls_per_sample=calls,
            cpu_over_wall=self._cpu_seconds / (sum(seconds) * calls),
            page_faults=self._page_faults / (len(seconds) * calls),
            peak_memory_bytes=peak_memory,
            probe_s=probe_s,
            contention=round(contention, 3),
            dispatch_s=self._dispatch_seconds(_repeats(estimate)),
            transfer_s=self._compiled.transfer_seconds,
            notes=check_notes + notes + self._floor_note(statistics.median(seconds)),
        )

    def untimed_seconds(self, call_seconds: float) -> float:
        """What a caller who holds NumPy arrays pays around each call, and no sample includes.

        That is converting new arguments, converting the outputs back, and freeing both.
        """
        self._last, self._copies = None, []
        return min(self._untimed_once() for _ in range(_repeats(call_seconds)))

    def _untimed_once(self) -> float:
        self._heartbeat()
        args = self._inputs.fresh()
        start = self._clock()
        prepared = self._compiled.prepare(args)
        before = self._clock() - start
        result = self._compiled.call(prepared)
        start = self._clock()
        self._compiled.outputs(prepared, result)
        del prepared, result
        return before + self._clock() - start

    def _first_call(self) -> tuple[float, int | None]:
        """Its time, and the arguments' bytes plus the most that it added to them."""
        (prepared,) = self._prepare(1)
        before = system.reset_peak_memory()
        seconds = self._time([prepared])
        peak = system.peak_memory()
        return seconds, byte_size(self._copies[0]) + max(peak - before, 0) if peak and before else None

    def _warm_up(self, fastest: float) -> float:
        start = self._clock() - fastest
        while self._clock() - start < _WARM_UP_SECONDS:
            fastest = min(fastest, self._sample(1))
        return fastest

    def _batch_size(self, estimate: float) -> tuple[int, list[str]]:
        if estimate >= _SHORT_CALL_SECONDS:
            return 1, []
        changed_bytes = byte_size([self._copies[0][position] for position in self._changed])
        room = _BATCH_BYTES // max(changed_bytes, 1)
        if room > 1:
            return min(math.ceil(_BATCH_SECONDS / max(estimate, 1e-7)), room), []
        floor = min(-self._clock() + self._clock() for _ in range(100))
        return 1, [
            f"too large to batch, so single calls were timed; the clock's floor is {floor * 1e9:.0f} ns"
        ]

    def _samples(
        self, sampling: Sampling, calls: int, hand_over: Callable[[], None] | None, estimate: float
    ) -> tuple[list[float], list[float]]:
        """The samples, and the probe's time after each."""
        seconds: list[float] = []
        probes: list[float] = []
        start = self._clock()
        while True:
            # Unrecorded calls spread a quick kernel's samples over time, so that they outlast a hiccup.
            due = start + sampling.min_seconds * len(seconds) / sampling.max_samples
            if hand_over:
                hand_over()
                due = self._clock() + _RETURN_SECONDS * (estimate < _OUTLASTS_CACHES_SECONDS)
            counters = self._cpu_seconds, self._page_faults
            while self._clock() < due:
                self._sample(calls)
            self._cpu_seconds, self._page_faults = counters
            seconds.append(self._sample(calls))
            probes.append(probe_seconds())
            if _is_enough(seconds, self._clock() - start, sampling):
                return seconds, probes

    def _sample(self, calls: int) -> float:
        return self._time(self._prepare(calls))

    def _prepare(self, calls: int) -> list[Any]:
        self._last = None  # the last result is freed here, outside the timer
        if self._clock() - self._heard > HEARTBEAT_SECONDS:
            self._heartbeat()
            self._heard = self._clock()
            gc.collect(1)  # or a kernel whose arrays sit in reference cycles would fill the memory
        if not self._changed:
            if self._compiled.repeatable:
                return [self._compiled.prepare(self._copies[0])] * calls
            return [self._compiled.prepare(self._copies[0]) for _ in range(calls)]
        self._copies = [self._inputs.restore(args, self._changed) for args in self._copies]
        while len(self._copies) < calls:
            self._copies.append(self._inputs.with_own(self._copies[0], self._changed))
        return [self._compiled.prepare(args) for args in self._copies[:calls]]

    def _time(self, batch: list[Any]) -> float:
        call, clock = self._compiled.call, self._clock
        faults = resource.getrusage(resource.RUSAGE_SELF).ru_minflt
        cpu = time.process_time()
        start = clock()
        for prepared in batch:
            result = call(prepared)
        elapsed = clock() - start
        self._cpu_seconds += time.process_time() - cpu
        self._page_faults += resource.getrusage(resource.RUSAGE_SELF).ru_minflt - faults
        self._last = (batch[-1], result)
        return max(elapsed, 1e-9) / len(batch)

    def _dispatch_seconds(self, repeats: int) -> float | None:
        if type(self._compiled).dispatch_seconds is Compiled.dispatch_seconds:
            return None
        measured = [self._compiled.dispatch_seconds(*self._prepare(1)) for _ in range(repeats)]
        known = [seconds for seconds in measured if seconds is not None]
        return statistics.median(known) if known else None

    def _floor_note(self, median: float) -> list[str]:
        if median > 3 * self._compiled.empty_call_seconds:
            return []
        return ["warning: the time is close to an empty call's, so it is mostly overhead. Try a larger size"]


def _repeats(call_seconds: float) -> int:
    return 1 if call_seconds > 0.05 else 5


def _is_enough(seconds: list[float], elapsed: float, sampling: Sampling) -> bool:
    if len(seconds) < sampling.min_samples:
        return False
    if len(seconds) >= sampling.max_samples or elapsed >= sampling.max_seconds:
        return True
    median = statistics.median(seconds)
    deviation = statistics.median(abs(sample - median) for sample in seconds)
    # 1.86 turns a median absolute deviation into the standard error of a median, for normal noise.
    return elapsed >= sampling.min_seconds and 1.86 * deviation / math.sqrt(len(seconds)) <= _TIGHT * median
