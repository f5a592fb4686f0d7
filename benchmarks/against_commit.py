"""Today's pybench beside that of an earlier commit, taking turns on one machine.

python benchmarks/against_commit.py COMMIT wait
    A warm `pybench run` of the default kernels: today's time over the commit's.
python benchmarks/against_commit.py COMMIT kernels [--warm] [KERNEL]...
    Each compiler's speed and compile time on the bundled kernels at size S: today's over the commit's.

Both sides use the system's allocator, and the caches in PYBENCH_CACHE_DIR if that is set. With --warm, the
builds in them are reused, and so compile times are not compared.
"""

import csv
import io
import os
import statistics
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from harness import report, timed

from pybench.kernels.catalog import bundled_files

ROOT = Path(__file__).parents[1]
COMPILERS = ("jax", "numba", "pythran", "dace")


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
        return timed(self.folder, "run", *arguments, *self.flags)

    def rows(self) -> dict[tuple[str, str], dict[str, str]]:
        tables = (file.read_text().splitlines() for file in sorted(self.folder.glob("results/*/summary.csv")))
        return {(row["kernel"], row["framework"]): row for table in tables for row in csv.DictReader(table)}


def compare_waits(old: Side, new: Side) -> None:
    for side in (old, new):
        side.run("--size", "S", "--quick", "--no-plots")
    # The first round also makes the builds that hold for one size only.
    rounds = [(old.run(), new.run()) for _ in range(3)]
    before, now = map(min, zip(*rounds, strict=True))
    what, measured = "a warm run of the default four", f"{now:.1f} / {before:.1f} s = {now / before:.2f}"
    report(what, measured, "<= 1.15", now <= 1.15 * before)


def compare_kernels(old: Side, new: Side, names: list[str], is_warm: bool) -> None:
    options = ("--frameworks", ",".join(COMPILERS), "--size", "S", "--quick", "--no-plots")
    for number, name in enumerate(names):
        for side in (old, new) if number % 2 else (new, old):
            side.run("--kernel", name, *options, *("--no-cache",) * (not is_warm))
    before, now = old.rows(), new.rows()
    for compiler in COMPILERS:
        for column, most in (("median_s", 1.03), ("compile_s", 1.0))[: 2 - is_warm]:
            ratios = {n: float(now[n, compiler][column]) / float(before[n, compiler][column]) for n in names}
            mean, worst = statistics.geometric_mean(ratios.values()), max(ratios, key=ratios.__getitem__)
            what = f"{compiler} {column} (worst: {worst}, {ratios[worst]:.2f})"
            report(what, f"{mean:.3f}", f"<= {most}", mean <= most)


def main() -> None:
    commit, what, *rest = sys.argv[1:]
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        os.environ.setdefault("PYBENCH_CACHE_DIR", str(folder / "cache"))
        archive = subprocess.run(["git", "archive", commit], cwd=ROOT, capture_output=True, check=True).stdout
        with tarfile.open(fileobj=io.BytesIO(archive)) as files:
            files.extractall(folder / "commit", filter="tar")
        for source in (folder / "commit", ROOT):
            packages = [f"src/pybench/{package}" for package in ("", "kernels", "runners", "suite")]
            subprocess.run([sys.executable, "-m", "compileall", "-q", *packages], cwd=source, check=True)
        old, new = Side(folder / "commit", folder / "old"), Side(ROOT, folder / "new")
        if what == "wait":
            compare_waits(old, new)
        else:
            names = [each for each in rest if each != "--warm"] or list(bundled_files())
            compare_kernels(old, new, names, "--warm" in rest)


if __name__ == "__main__":
    main()
