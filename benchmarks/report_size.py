"""Times `pybench report` on 200 made-up cases, and weighs the page, against the limits of 15 s and 5 MB.

python benchmarks/report_size.py
"""

import inspect
import itertools
import random
from pathlib import Path

from harness import empty_folder, report, timed

from pybench.runners.failures import Status
from pybench.runners.registry import STANDARD
from pybench.suite.records import Case, Measurement, Process, RunInfo
from pybench.suite.store.writer import save_run

MOST_SECONDS, MOST_MB, RUNS = 15, 5, 10
KERNELS, SIZES = [f"kernel_{number}" for number in range(10)], (100, 1_000, 10_000, 100_000)
PROCESSES, SAMPLES = 3, 30  # the most that `pybench run` takes


def made_up_measurement(case: Case, size: int, day: int) -> Measurement:
    """Some cases fail, and some become twice as slow on the fifth day."""
    own, noise = random.Random(f"{case.kernel} {case.framework}"), random.Random(f"{case} {day}")
    if own.random() < 0.06:
        return Measurement(case, Status.UNSUPPORTED, f"{case.kernel}.py:12: a list that grows in a loop")
    seconds = 10 ** own.uniform(-6.5, -5) + size * 10 ** own.uniform(-8.5, -7.5)
    seconds *= 2 if own.random() < 0.1 and day >= 5 else 1
    processes = [
        Process([seconds * (1 + noise.lognormvariate(-3, 0.6)) for _ in range(SAMPLES)])
        for _ in range(PROCESSES)
    ]
    compile_s = None if case.framework == "numpy" else own.uniform(0.1, 9)
    measurement = Measurement(case, Status.OK, compile_s=compile_s, first_call_s=2 * seconds)
    return measurement.with_processes(processes).with_notes("one of 2 cores was used")


def save_made_up_run(results: Path, day: int) -> None:
    measurements = [
        made_up_measurement(
            Case(kernel, framework, f"N={n}", f"N={n}", "float64", 2, "cpu", "made-up"), n, day
        )
        for kernel, n, framework in itertools.product(KERNELS, SIZES, STANDARD)
    ]
    info = RunInfo(
        started=f"{2000 + day}-01-01T12:00:00+00:00",
        machines={"made-up": {"cpu": "none", "cores": 2}},
        versions=dict.fromkeys(STANDARD, f"1.{day // 5}"),
        commit=random.Random(day).randbytes(20).hex(),
        kernels={name: {"source": inspect.getsource(made_up_measurement)} for name in KERNELS},
    )
    save_run(results / f"run-{day}", info, measurements)


def measure(label: str, path: Path) -> None:
    seconds, size = timed(path, "report", "."), (path / "report.html").stat().st_size
    report(f"{label}: building the page", f"{seconds:.1f} s", f"< {MOST_SECONDS} s", seconds < MOST_SECONDS)
    report(f"{label}: its size", f"{size / 1e6:.2f} MB", f"< {MOST_MB} MB", size < MOST_MB * 1e6)


def main() -> None:
    with empty_folder() as results:
        for day in range(RUNS):
            save_made_up_run(results, day)
        cases = len(KERNELS) * len(SIZES) * len(STANDARD)
        measure(f"{cases} cases, one run", results / "run-0")
        measure(f"{cases} cases, {RUNS} runs", results)


if __name__ == "__main__":
    main()
