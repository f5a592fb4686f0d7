"""Fixed pieces of work that measure the machine, not a kernel."""

import mmap
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from pybench.runners import system
from pybench.runners.worker.job import Job

_SMALL_NUMBERS = bytes(range(100)) * 10


def probe_seconds() -> float:
    """The time of a fixed piece of interpreted work. It rises when another thread shares the core.

    It runs between samples, so it is brief and touches no memory to speak of. Stored runs are compared by
    it, so changing the work needs a new column in samples.csv.
    """
    return min(_seconds(_count) for _ in range(3))


def slowest_core_probe_seconds() -> float:
    """The probe on each core in turn. Threads wait for each other, so a spell on one core slows them all."""
    cores, found = system.allowed_cores(), []
    try:
        for core in cores:
            system.pin([core])
            found.append(sorted(probe_seconds() for _ in range(3))[1])
    finally:
        system.pin(cores)
    return max(found)


def _count() -> None:
    # Small integers are never allocated. Allocation would vary by a quarter with the state of the heap.
    total = 0
    for number in _SMALL_NUMBERS:
        total = (total + number) & 63


def memory_speed(job: Job, report_phase: Callable[[str], None]) -> dict[str, float]:
    """Copy bandwidth (bytes read plus written, a second) over `extra["bytes"]`, and a page fault's cost."""
    report_phase("measuring the memory")
    count = min(job.extra["bytes"], 512 << 20) // 16 // job.threads
    sources = [np.ones(count) for _ in range(job.threads)]
    targets = [source.copy() for source in sources]
    with ThreadPoolExecutor(job.threads) as pool:
        copy = min(_seconds(lambda: list(pool.map(np.copyto, targets, sources))) for _ in range(7))
    pages = 2_048

    def touch_new_pages() -> None:
        with mmap.mmap(-1, pages * mmap.PAGESIZE, flags=mmap.MAP_PRIVATE) as memory:
            memory[:: mmap.PAGESIZE] = bytes(pages)

    return {
        "bytes_per_second": 16 * count * job.threads / copy,
        "page_fault_s": min(_seconds(touch_new_pages) for _ in range(3)) / pages,
    }


def _seconds(work: Callable[[], object]) -> float:
    start = time.perf_counter()
    work()
    return time.perf_counter() - start
