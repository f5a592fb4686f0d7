"""All that is Linux's alone. Elsewhere these do nothing, and cases run unpinned."""

import contextlib
import ctypes
import math
import os
import platform
import re
import signal
import sys
from collections.abc import Iterator
from pathlib import Path

IS_LINUX = sys.platform == "linux"
_PR_SET_PDEATHSIG, _PR_SET_CHILD_SUBREAPER = 1, 36
_SAME_KIND = 0.88  # favoured cores boost some 5% higher than their fellows; efficient ones 20% lower or more
_UP_AND_DOWN = {"x86_64": (0x800, 0x400), "aarch64": (0x400000, 0x800000)}  # from <fenv.h>


def allowed_cores() -> list[int]:
    """The cores that this process may use: one of each physical core first, then their siblings."""
    if not IS_LINUX:
        return list(range(os.cpu_count() or 1))

    def is_sibling(core: int) -> bool:
        siblings = _read(f"/sys/devices/system/cpu/cpu{core}/topology/thread_siblings_list")
        return siblings.replace("-", ",").split(",")[0] not in ("", str(core))

    return sorted(os.sched_getaffinity(0), key=lambda core: (is_sibling(core), core))


def fast_cores() -> list[int]:
    """The allowed cores of the fastest kind, on a processor that has several."""
    cores = allowed_cores()
    for measure in ("cpu_capacity", "cpufreq/cpuinfo_max_freq"):
        texts = [_read(f"/sys/devices/system/cpu/cpu{core}/{measure}") for core in cores]
        if all(text.isdigit() for text in texts):
            least = _SAME_KIND * max(map(int, texts))
            if min(map(int, texts)) < least:
                return [core for core, text in zip(cores, texts, strict=True) if int(text) >= least]
    return cores


def usable_cores() -> int:
    """How many cores can be busy at once, given the affinity and any container's quota."""
    quotas = [_read(f"{group}/cpu.max").partition(" ")[::2] for group in _cgroups("")]
    quotas += [(_read(f"{g}/cpu.cfs_quota_us"), _read(f"{g}/cpu.cfs_period_us")) for g in _cgroups("cpu")]
    limits = [math.ceil(int(quota) / int(period)) for quota, period in quotas if quota.isdigit()]
    return min([len(allowed_cores()), *limits])


def usable_memory() -> int:
    limits = [_read(f"{group}/memory.max") for group in _cgroups("")]
    limits += [_read(f"{group}/memory.limit_in_bytes") for group in _cgroups("memory")]
    # In a container this also tells of the groups above, which cannot be seen from there.
    limits += re.findall(r"hierarchical_memory_limit (\d+)", _read("/sys/fs/cgroup/memory/memory.stat"))
    return min([physical_memory(), *(int(limit) for limit in limits if limit.isdigit())])


def physical_memory() -> int:
    return os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES")


def cpu_facts() -> dict[str, str]:
    """The first processor's lines in /proc/cpuinfo."""
    lines = _read("/proc/cpuinfo").partition("\n\n")[0].splitlines()
    facts = {key.strip(): value.strip() for key, _, value in (line.partition(":") for line in lines)}
    return {"model name": platform.machine()} | facts


def pin(cores: list[int]) -> None:
    if IS_LINUX and cores:
        os.sched_setaffinity(0, cores)


@contextlib.contextmanager
def directed_rounding(upwards: bool) -> Iterator[None]:
    """This thread's floating-point operations round up, or down, rather than to the nearest."""
    if not IS_LINUX or platform.machine() not in _UP_AND_DOWN:
        yield
        return
    library = ctypes.CDLL(None)
    before = library.fegetround()
    library.fesetround(_UP_AND_DOWN[platform.machine()][not upwards])
    try:
        yield
    finally:
        library.fesetround(before)


def malloc_can_use_huge_pages() -> bool:
    library, version = platform.libc_ver()
    return library == "glibc" and tuple(map(int, version.split(".")[:2])) >= (2, 35)


def adopt_orphans() -> None:
    """Stay the ancestor of every descendant, even of one that detaches itself."""
    _prctl(_PR_SET_CHILD_SUBREAPER, 1)


def die_with_parent() -> None:
    _prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)


def volunteer_for_oom_killer() -> None:
    """Where memory runs out, the worker should go, and not the run or the user's other programs."""
    _write("/proc/self/oom_score_adj", "1000")


def reset_peak_memory() -> int | None:
    """Start a new peak, and return the resident bytes now."""
    return _memory_status("VmRSS") if _write("/proc/self/clear_refs", "5") else None


def peak_memory() -> int | None:
    return _memory_status("VmHWM")


def seconds_kept_waiting() -> float:
    """How long this process's threads have been ready to run while others held the cores."""
    reports = (_read(str(file)).split() for file in Path("/proc/self/task").glob("*/schedstat"))
    return sum(int(report[1]) for report in reports if report) / 1e9


def loaded_libraries() -> set[str]:
    """The files whose machine code is in this process, however they were opened."""
    rows = (line.split(maxsplit=5) for line in _read("/proc/self/maps").splitlines())
    return {row[5] for row in rows if len(row) == 6 and "x" in row[1] and row[5].startswith("/")}


def lock_holders(descriptor: int) -> list[int]:
    """The other processes that hold a lock on this file, as far as they can be seen."""
    file = os.fstat(descriptor)
    name = f"{os.major(file.st_dev):02x}:{os.minor(file.st_dev):02x}:{file.st_ino}"
    found = re.findall(rf"^\d+: FLOCK +\w+ +\w+ +(\d+) {name} ", _read("/proc/locks"), re.MULTILINE)
    return sorted(set(map(int, found)) - {0, os.getpid()})


def machine_wide_lock_files() -> tuple[Path, Path]:
    """Two files that every user and every cache folder on this machine can lock without writing."""
    if IS_LINUX:
        return Path("/proc/cpuinfo"), Path("/proc/version")
    return Path("/etc/hosts"), Path("/etc/passwd")


def _prctl(option: int, value: int) -> None:
    if IS_LINUX:
        ctypes.CDLL(None).prctl(option, ctypes.c_ulong(value), 0, 0, 0)


def _memory_status(name: str) -> int | None:
    lines = _read("/proc/self/status").splitlines()
    return next((int(line.split()[1]) * 1024 for line in lines if line.startswith(f"{name}:")), None)


def _cgroups(controller: str) -> list[str]:
    """The folders of this process's group and of all above it. In version 2, the controller has no name.

    A container may have its own group mounted as the root, and yet see the host's path to it. So any end
    of that path may be the one that exists.
    """
    lines = [line.split(":", 2) for line in _read("/proc/self/cgroup").splitlines()]
    parts = next((Path(path).parts[1:] for _, names, path in lines if controller in names.split(",")), ())
    spans = [parts[start:end] for end in range(len(parts) + 1) for start in range(end + 1)]
    return list(dict.fromkeys(str(Path("/sys/fs/cgroup", controller, *span)) for span in spans))


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _write(path: str, text: str) -> bool:
    with contextlib.suppress(OSError):
        return bool(Path(path).write_text(text))
    return False
