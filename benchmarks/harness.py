"""What the scripts in this folder share."""

import contextlib
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

PYBENCH = [sys.executable, "-P", "-m", "pybench"]

_BURSTS = """
import os, random, sys, time
os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
parent, end_of_all = os.getppid(), time.monotonic() + 3600
while os.getppid() == parent and time.monotonic() < end_of_all:
    end = time.monotonic() + random.uniform(0.2, 2.0)
    block = bytearray(32 << 20)
    while time.monotonic() < end:
        bytes(block)
    time.sleep(random.uniform(0.2, 2.0))
"""


@contextlib.contextmanager
def empty_folder() -> Iterator[Path]:
    """A working folder with a cache of its own, so that nothing was built before."""
    with tempfile.TemporaryDirectory() as name:
        os.environ["PYBENCH_CACHE_DIR"] = f"{name}/cache"
        yield Path(name)


def timed(folder: Path, *arguments: str, may_fail: bool = False) -> float:
    """The wall time of one pybench command, which must succeed, though its cases may be allowed to fail."""
    start = time.perf_counter()
    done = subprocess.run([*PYBENCH, *arguments], cwd=folder, capture_output=True, text=True, check=False)
    if done.returncode not in (0, 3 * may_fail):
        sys.exit(f"pybench {' '.join(arguments)} exited {done.returncode}:\n{done.stdout}{done.stderr}")
    return time.perf_counter() - start


@contextlib.contextmanager
def bursty_load() -> Iterator[None]:
    """Keeps one core and the memory busy for 0.2 to 2 s at a time, with pauses as long."""
    load = subprocess.Popen([sys.executable, "-c", _BURSTS])
    try:
        yield
    finally:
        load.kill()
        load.wait()


def report(what: str, measured: str, target: str, is_met: bool) -> None:
    print(f"{what:<58} {measured:>22}   target {target:<12} {'met' if is_met else 'MISSED'}", flush=True)
