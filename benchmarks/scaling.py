"""Ten times the cases may cost at most twelve times the time and the memory.

    python benchmarks/scaling.py

Two made-up runs of 1,000 cases, and two of 10,000, are loaded, compared and exported in a fresh process.
Starting Python and importing are left out of both figures, since they would flatter the ratio.
"""

import multiprocessing
import random
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import scipy.special  # noqa: F401 - the statistics import it at their first use
from harness import empty_folder, report

from pybench.runners.failures import Status
from pybench.runners.system import peak_memory, reset_peak_memory
from pybench.suite.checking.compare import compare_runs
from pybench.suite.checking.exports import to_json, to_junit, to_markdown
from pybench.suite.planning.settings import Settings
from pybench.suite.records import Case, Measurement, Process, RunInfo
from pybench.suite.store.reader import load_run
from pybench.suite.store.writer import save_run

SMALL, LARGE, MOST = 1_000, 10_000, 12
FRAMEWORKS = ("numpy", "jax", "numba", "pythran", "dace")
PROCESSES, SAMPLES, ROUNDS = 3, 4, 3


def make_runs(folder: Path, cases: int) -> None:
    rng = random.Random(0)
    for side in ("old", "new"):
        rows = []
        for number in range(cases):
            kernel, framework = divmod(number, len(FRAMEWORKS))
            case = Case(f"k{kernel}", FRAMEWORKS[framework], "L", "N=1000", "float64", 2, "cpu", "desk")
            seconds = 2e-3 if side == "new" and number % 100 == 0 else 1e-3
            processes = [
                Process([seconds * rng.uniform(1, 1.02) for _ in range(SAMPLES)], 2e-5, 0.0)
                for _ in range(PROCESSES)
            ]
            rows.append(Measurement(case, Status.OK).with_processes(processes))
        kernels = {row.case.kernel: {"code": side} for row in rows}
        save_run(folder / side, RunInfo(kernels=kernels), rows)


def load_and_compare(folder: Path, cases: int) -> None:
    comparison = compare_runs(load_run(folder / "old"), load_run(folder / "new"), Settings(), "scaling")
    to_markdown(comparison), to_junit(comparison, strict=False), to_json(comparison, strict=False)
    assert comparison.conclusion().startswith(f"{cases // 100} slower")


def cost(folder: Path, cases: int) -> tuple[float, int]:
    """CPU seconds, and the bytes by which the process grew at its peak.

    Both sizes are timed for equally long: a short timing can fit between two noisy spells, and a long cannot.
    """
    before, start, repeats = reset_peak_memory(), time.process_time(), LARGE // cases
    load_and_compare(folder, cases)
    peak = peak_memory()
    for _ in range(repeats - 1):
        load_and_compare(folder, cases)
    assert before and peak, "peak memory can be read only on Linux"
    return (time.process_time() - start) / repeats, peak - before


def main() -> None:
    costs: dict[int, list[tuple[float, int]]] = {SMALL: [], LARGE: []}
    context = multiprocessing.get_context("spawn")
    with empty_folder() as folder, ProcessPoolExecutor(1, context, max_tasks_per_child=1) as fresh:
        for cases in costs:
            make_runs(folder / str(cases), cases)
        for _ in range(ROUNDS):
            for cases, found in costs.items():
                found.append(fresh.submit(cost, folder / str(cases), cases).result())
    (small_s, small_bytes), (large_s, large_bytes) = (map(min, zip(*c, strict=True)) for c in costs.values())
    for what, small, large, unit in (
        ("time", small_s, large_s, "s"),
        ("memory", small_bytes / 2**20, large_bytes / 2**20, "MB"),
    ):
        title = f"{what}, {LARGE:,} over {SMALL:,} cases ({large:.3g} and {small:.3g} {unit})"
        report(title, f"{large / small:.1f}x", f"<= {MOST}x", large / small <= MOST)


if __name__ == "__main__":
    main()
