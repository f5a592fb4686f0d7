"""Runs one command here and through a Dask worker on 127.0.0.1, and compares the wall and the kernels' times.

python benchmarks/cluster_overhead.py [OPTIONS OF RUN]     about five minutes with the default options
"""

import contextlib
import os
import subprocess
import sys
from collections.abc import Iterator
from pathlib import Path
from statistics import geometric_mean, mean

from harness import empty_folder, report, timed

from pybench.suite.records import Case
from pybench.suite.store.reader import load_runs

MOST_OVERHEAD, LEAST_NOISE = 0.10, 0.05
DEFAULT_OPTIONS = ("--frameworks", "numpy,jax", "--size", "M", "--no-cache")
# A steady drift of the machine favours neither. Two runs alike differ by 10%, so there are six of each.
ORDER = ("local", "dask", "dask", "local") * 3
LOOPBACK = ("--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0")


@contextlib.contextmanager
def local_cluster(folder: Path) -> Iterator[Path]:
    """A scheduler, and a worker under a nanny as `dask worker` starts it. Gives the scheduler file."""
    file = folder / "scheduler.json"
    with contextlib.ExitStack() as stack:
        for role, *flags in (("worker",), ("scheduler", "--port", "0")):
            command = [sys.executable, "-m", "dask", role, "--scheduler-file", str(file), *LOOPBACK, *flags]
            process = subprocess.Popen(
                command,
                cwd=folder,
                env=os.environ | {"DASK_TEMPORARY_DIRECTORY": str(folder)},
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )
            stack.enter_context(process)
            stack.callback(process.terminate)
        yield file


def fastest_samples(results: Path) -> dict[Case, list[float]]:
    """Each case's fastest sample in each run. Noise only ever adds time, so this is the steadiest figure."""
    fastest: dict[Case, list[float]] = {}
    for run in load_runs([results]):
        for measurement in run.measurements:
            if measurement.min_s:
                fastest.setdefault(measurement.case, []).append(measurement.min_s)
    return fastest


def compare_times(local: dict[Case, list[float]], dask: dict[Case, list[float]]) -> None:
    ratios = {case: min(dask[case]) / min(seconds) for case, seconds in local.items()}
    halves = {case: (min(seconds[::2]), min(seconds[1::2])) for case, seconds in local.items()}
    repeats = {case: max(pair) / min(pair) for case, pair in halves.items()}
    for case, ratio in ratios.items():
        print(f"  {case!s:<28} Dask / local {ratio:.3f}   local / local {repeats[case]:.3f}")
    gap = geometric_mean(max(ratio, 1 / ratio) for ratio in ratios.values()) - 1
    noise = max(geometric_mean(repeats.values()) - 1, LEAST_NOISE)
    report("a case's typical gap between Dask and local", f"{gap:.1%}", f"< {noise:.1%}", gap < noise)


def main() -> None:
    run = ("run", "--no-plots", *(sys.argv[1:] or DEFAULT_OPTIONS))
    with empty_folder() as folder, local_cluster(folder) as scheduler:
        flags = {"local": (), "dask": ("--scheduler", str(scheduler))}
        # Untimed: it waits for the cluster to start, which a user does once for many runs.
        timed(folder, "run", "--no-plots", "--quick", "-f", "numpy", "--size", "S", *flags["dask"])
        walls: dict[str, list[float]] = {way: [] for way in flags}
        for way in ORDER:
            walls[way].append(timed(folder, *run, "--output", way, *flags[way]))
        for way, seconds in walls.items():
            print(f"  {way}: {', '.join(f'{each:.1f}' for each in seconds)} s")
        local, dask = mean(walls["local"]), mean(walls["dask"])
        added = dask / local - 1
        what = f"wall time added by Dask ({local:.1f} s to {dask:.1f} s)"
        report(what, f"{added:.1%}", f"< {MOST_OVERHEAD:.0%}", added < MOST_OVERHEAD)
        compare_times(fastest_samples(folder / "local"), fastest_samples(folder / "dask"))


if __name__ == "__main__":
    main()
