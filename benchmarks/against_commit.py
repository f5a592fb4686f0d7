"""Today's pybench beside that of an earlier commit, taking turns on one machine.

python benchmarks/against_commit.py COMMIT wait
    A warm `pybench run` of the default kernels: today's time over the commit's.
python benchmarks/against_commit.py COMMIT kernels [--size S] [KERNEL]...
    Each compiler's speed and compile time, today over the commit's, and today's cliffs. The kernels are the
    bundled ones and those of slow_kernels.py, each at the smallest size where NumPy takes a millisecond.
    With --size, the bundled ones alone, which must merely be no slower.

Both sides have the same allocator. They build anew, unless PYBENCH_CACHE_DIR names the cache of an earlier
comparison, whose compile times then stand.
"""

import argparse
import csv
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
import timeit
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from harness import report, timed

from pybench.kernels.catalog import bundled_files
from pybench.runners.worker.user_files import import_file, kernels_in
from pybench.suite.records import HUGE_PAGES_SETTING

ROOT = Path(__file__).parents[1]
COMPILERS = ("jax", "numba", "numba:parallel", "pythran", "dace")
SLOW = Path(__file__).with_name("slow_kernels.py")


class Side:
    def __init__(self, source: Path, folder: Path) -> None:
        self.source, self.folder = source, folder
        folder.mkdir()
        has_allocators = any(
            b"--allocator" in file.read_bytes() for file in source.glob("suite/commands/*.py")
        )
        self.flags = ("--allocator", "system") * has_allocators

    def run(self, *arguments: str) -> float:
        os.environ["PYTHONPATH"] = str(self.source / "src")
        return timed(self.folder, "run", *arguments, *self.flags, may_fail=True)

    def column(self, name: str) -> dict[tuple[str, str], float]:
        """By kernel and framework, for the cases that are `ok`."""
        tables = (file.read_text().splitlines() for file in sorted(self.folder.glob("results/*/summary.csv")))
        rows = (row for table in tables for row in csv.DictReader(table) if row["status"] == "ok")
        return {(row["kernel"], row["framework"]): float(row[name]) for row in rows}


def compare_waits(old: Side, new: Side) -> None:
    for side in (old, new):
        side.run("--size", "S", "--quick", "--no-plots")
    # The first round also makes the builds that hold for one size only.
    rounds = [(old.run(), new.run()) for _ in range(3)]
    before, now = map(min, zip(*rounds, strict=True))
    what, measured = "a warm run of the default four", f"{now:.1f} / {before:.1f} s = {now / before:.2f}"
    report(what, measured, "<= 1.15", now <= 1.15 * before)


def measure_kernels(old: Side, new: Side, options: argparse.Namespace) -> list[str]:
    os.environ.update([HUGE_PAGES_SETTING.split("=", 1)])
    in_both = {
        name: file for name, file in bundled_files().items() if any(old.source.glob(f"kernels/*/{name}.py"))
    }
    files = in_both | dict.fromkeys(kernels_in(import_file(SLOW)), SLOW)
    flags = ("--frameworks", ",".join(("numpy", *COMPILERS)), "--quick", "--no-plots")
    for number, name in enumerate(names := options.kernels or list(in_both if options.size else files)):
        size = options.size or first_size_of_a_millisecond(kernels_in(import_file(files[name]))[name])
        chosen = ("--kernel", f"{SLOW}:{name}") if files[name] == SLOW else ("--kernel", name, "--size", size)
        for side in (old, new) if number % 2 else (new, old):
            side.run(*chosen, *flags)
        before, now = old.column("median_s"), new.column("median_s")
        speeds = (
            f"{side.get((name, 'numpy'), 0) / side.get((name, compiler), np.inf):7.2f}"
            for compiler in COMPILERS
            for side in (before, now)
        )
        print(f"{name:<20}{size:<2}", *speeds, flush=True)
    return names


def first_size_of_a_millisecond(kernel: Any) -> str:
    for size, params in kernel.sizes.items():
        calls = (
            partial(kernel.function, *kernel.inputs(np.random.default_rng(0), **params)) for _ in range(2)
        )
        if min(timeit.timeit(call, number=1) for call in calls) >= 1e-3:
            return size
    return "L"


def compare_kernels(old: Side, new: Side, names: list[str], size: str | None) -> None:
    for column, most in (("median_s", 1.03 if size else 0.8), ("compile_s", 1.0)):
        before, now = old.column(column), new.column(column)
        for compiler in COMPILERS:
            ratios = {key[0]: now[key] / before[key] for key in now if key[1] == compiler and key in before}
            mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.__getitem__)
            what = f"{compiler} {column} (worst: {worst}, {ratios[worst]:.2f})"
            report(what, f"{mean:.3f}", f"<= {most}", mean <= most)
    if size:  # the targets below are for calls of a millisecond or more
        return
    times = new.column("median_s")
    for compiler, base, least in [
        *((each, "numpy", 0.8) for each in COMPILERS),
        ("numba:parallel", "numba", 0.9),
    ]:
        speeds = {name: times.get((name, base), 0) / times.get((name, compiler), np.inf) for name in names}
        under = [f"{name} {speed:.2f}" for name, speed in speeds.items() if speed < least]
        mean = statistics.geometric_mean(filter(None, speeds.values()))
        report(f"{compiler}, {mean:.2f} times {base}: cases under {least}", str(len(under)), "0", not under)
        print(f"    {', '.join(under)}\n" * bool(under), end="")
    (name, compiler), seconds = max(new.column("compile_s").items(), key=lambda item: item[1])
    report(f"the longest build: {name} on {compiler}", f"{seconds:.1f} s", "<= 30 s", seconds <= 30)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("commit")
    parser.add_argument("what", choices=("wait", "kernels"))
    parser.add_argument("kernels", nargs="*")
    parser.add_argument("--size")
    options = parser.parse_intermixed_args()
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.setdefault("PYBENCH_CACHE_DIR", str(folder / "cache"))
        archive = subprocess.run(
            ["git", "archive", options.commit], cwd=ROOT, capture_output=True, check=True
        ).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "commit", filter="tar")
        for source in (folder / "commit", ROOT):
            packages = [f"src/pybench/{package}" for package in ("", "kernels", "runners", "suite")]
            subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], cwd=source, check=True)
        old, new = Side(folder / "commit", folder / "old"), Side(ROOT, folder / "new")
        if options.what == "wait":
            compare_waits(old, new)
        else:
            compare_kernels(old, new, measure_kernels(old, new, options), options.size)


if __name__ == "__main__":
    main()
