"""Examines what pybench needs from this machine."""

import os
import statistics
import time
from collections.abc import Iterator
from dataclasses import dataclass

from pybench.runners import system
from pybench.runners.failures import Status
from pybench.runners.machine import this_machine, versions
from pybench.runners.measure.probes import probe_seconds
from pybench.runners.registry import OPTIONAL, adapter_addresses
from pybench.runners.worker.job import Job
from pybench.suite.cache import cache_root, entries
from pybench.suite.errors import JobFailed
from pybench.suite.execution.execute import QUICK, Executor
from pybench.suite.execution.progress import Progress
from pybench.suite.execution.workers import Workers, open_workers
from pybench.suite.planning.options import RunOptions
from pybench.suite.planning.plan import plan_run
from pybench.suite.planning.settings import Settings
from pybench.suite.text import counted, format_bytes, format_seconds

_TASKS = "pybench.runners.worker.inspection_tasks"
_DISTURBED = 1.3


@dataclass(frozen=True)
class Finding:
    subject: str
    status: Status
    detail: str


def examine(settings: Settings, progress: Progress) -> Iterator[Finding]:
    machine, cores = this_machine(), system.usable_cores()
    yield Finding("versions", Status.OK, ", ".join(f"{name} {number}" for name, number in versions().items()))
    yield Finding(
        "machine", Status.OK, f"{machine.cpu}, {format_bytes(system.usable_memory())} ({machine.id})"
    )
    pinning = "" if system.IS_LINUX else "; not pinned, since this is not Linux"
    yield Finding("cores", Status.OK, f"{cores} usable of {machine.cores}{pinning}")
    yield Finding("noise", Status.OK, _noise(cores))
    frameworks = tuple(name for name in adapter_addresses() if name not in OPTIONAL or name in versions())
    tiny = RunOptions(("slow_f",), frameworks, ("N=32",), no_cache=True)
    with open_workers(tiny, settings) as workers:
        used = format_bytes(sum(entry.size_bytes for entry in entries()))
        yield Finding("cache", Status.OK, f"{cache_root()}: {used} of {format_bytes(settings.cache_limit)}")
        for subject, task in (
            ("C++ compiler", "check_compiler"),
            ("OpenMP", "check_openmp"),
            ("BLAS", "check_blas"),
        ):
            try:
                yield Finding(subject, Status.OK, workers.start(Job(f"{_TASKS}:{task}")).result())
            except JobFailed as failure:
                yield Finding(subject, failure.status, str(failure))
        yield from _devices(workers)
        for finished in Executor(workers, progress).measure(plan_run(tiny, settings, workers.start), QUICK):
            result = finished.measurement
            built = (
                f"built a tiny kernel in {format_seconds(result.compile_s)}"
                if result.compile_s
                else "ran a tiny kernel"
            )
            yield Finding(
                result.case.framework, result.status, result.message or f"{built}, with the right answer"
            )


def _devices(workers: Workers) -> Iterator[Finding]:
    try:
        devices = workers.start(Job(f"{_TASKS}:check_devices")).result()
    except JobFailed as failure:
        yield Finding("JAX devices", failure.status, str(failure))
        return
    for name, kind, agrees in devices:
        if agrees:
            yield Finding(f"device {name}", Status.OK, f"{kind}; ThreeFry gives the known random numbers")
        else:
            detail = (
                f"{kind}; ThreeFry gives other random numbers than elsewhere. Reinstall JAX's plugin for it"
            )
            yield Finding(f"device {name}", Status.WRONG, detail)


def _noise(cores: int) -> str:
    """A second of the probe that `check` uses."""
    moments, start, cpu = [], time.perf_counter(), time.process_time()
    while time.perf_counter() - start < 1:
        moments.append(statistics.median(probe_seconds() for _ in range(100)))
    lost = 1 - (time.process_time() - cpu) / (time.perf_counter() - start)
    slow = sum(moment > _DISTURBED * min(moments) for moment in moments) / len(moments)
    load = os.getloadavg()[0]
    is_quiet = max(slow, lost) < 0.1 and load < cores / 2
    advice = "quiet" if is_quiet else "noisy: stop other programs before you save a baseline"
    probe = f"a fixed probe was slowed for {max(slow, lost):.0%} of a second"
    return f"{probe}; load {load:.1f} on {counted(cores, 'core')}; {advice}"
