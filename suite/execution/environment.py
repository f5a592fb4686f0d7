"""The environment of a worker: its threads and its memory."""

import os

from pybench.runners import system
from pybench.runners.worker.job import LEVEL, Job
from pybench.suite.records import HUGE_PAGES_SETTING

_THREAD_COUNTS = (
    "OMP_NUM_THREADS",
    "OPENBLAS_NUM_THREADS",
    "MKL_NUM_THREADS",
    "BLIS_NUM_THREADS",
    "VECLIB_MAXIMUM_THREADS",
    "NUMBA_NUM_THREADS",
    "PJRT_NPROC",
)
# With the first four, loading OpenMP binds the main thread to one core, and BLAS's threads inherit that.
_OVERRULING_THREADS = ("OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY", "KMP_AFFINITY", "OMP_THREAD_LIMIT")
# Where glibc's own adaptive thresholds end up in a program that has run for a while. Left to adapt in a
# fresh process, they made one kernel take 2.1 ms or 0.15 ms, depending on which modules were imported.
_SETTLED_MALLOC = {"MALLOC_MMAP_THRESHOLD_": str(32 << 20), "MALLOC_TRIM_THRESHOLD_": str(64 << 20)}


def worker_environment(job: Job) -> dict[str, str]:
    return {
        "PYTHONHASHSEED": "0",  # so that sets of strings have one order in the reference and in every timing
        **_SETTLED_MALLOC,
        **{name: value for name, value in os.environ.items() if name not in _OVERRULING_THREADS},
        **dict.fromkeys(_THREAD_COUNTS, str(job.threads)),
        **(_level_memory() if job.allocator == LEVEL else {}),
        "TMPDIR": job.scratch,
    }


def _level_memory() -> dict[str, str]:
    """NumPy asks for huge pages for its large arrays, and malloc does not. Make it both, or else neither."""
    if not system.malloc_can_use_huge_pages():
        return {"NUMPY_MADVISE_HUGEPAGE": "0"}
    name, _, tunable = HUGE_PAGES_SETTING.partition("=")
    return {name: ":".join(filter(None, (os.environ.get(name), tunable)))}
