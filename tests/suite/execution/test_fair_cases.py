"""What makes a row trustworthy, tried through the command. A NumPy variant stands in for a compiler."""

import json
import os

import pytest

from cli_support import header, pybench, rows, runs, write_kernels
from pybench.runners import system
from pybench.runners.worker.job import Job
from pybench.suite.execution.environment import worker_environment
from pybench.suite.execution.workers import cores_for

QUICK = ("--kernel", "k.py", "--quick", "--no-plots")


def test_a_port_that_is_right_on_one_input_only_is_wrong(tmp_path):
    write_kernels(tmp_path / "k.py", "@kernel(inputs=inputs)\ndef scaled(x): return x * (x[0] > 0.6) + 1")
    (tmp_path / "port.py").write_text("def scaled(x): return x + 1")
    (tmp_path / "pybench.toml").write_text('[variants."numpy:port"]\nsource = "port.py"')
    printed = pybench(tmp_path, "run", *QUICK, "--frameworks", "numpy:port", expect=3)
    assert "right on these inputs, but not on those of --seed 1" in printed


def test_numpy_times_the_plain_functions_under_compilers_decorators(tmp_path):
    (tmp_path / "late.py").write_text("import numba\n@numba.njit\ndef third(x): return x + len(x.base or ())")
    write_kernels(
        tmp_path / "k.py",
        """
        import numba

        @numba.vectorize
        def first(value): return value + len(str.upper("Numba cannot compile any of these".__doc__))

        class Steps:
            second = staticmethod(numba.njit(lambda x: x + len(x.data)))

        @kernel(inputs=inputs)
        @numba.njit(parallel=True)
        def whole(x):
            from late import third
            return sum(third(Steps.second(first(x)).copy()) for _ in numba.prange(2))
        """,
    )
    assert "without the decorators of <lambda>, first, third, whole" in pybench(
        tmp_path, "run", *QUICK, "--frameworks", "numpy"
    )


def test_a_file_that_is_edited_in_mid_run_stays_one_program(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        import pathlib
        FACTOR = 2
        here = pathlib.Path(__file__)
        here.write_text(here.read_text().replace(f"FACTOR = {FACTOR}", f"FACTOR = {FACTOR + 1}"))

        @kernel(inputs=inputs)
        def scaled(x): return x * FACTOR
        """,
    )
    pybench(tmp_path, "run", *QUICK, "--frameworks", "numpy")
    assert "FACTOR = 3" in (tmp_path / "k.py").read_text()


def test_a_masked_argument_is_unsupported_by_name(tmp_path):
    masked = "lambda rng: (np.ma.masked_greater(rng.random(9), 0.5),)"
    write_kernels(tmp_path / "k.py", f"@kernel(inputs={masked})\ndef doubled(x): return 2 * x")
    pybench(tmp_path, "run", *QUICK)
    numpy, *compilers = rows(runs(tmp_path)[0])[::-1]
    assert numpy["status"] == "ok" and len(compilers) == 5
    assert all(row["status"] == "unsupported" and "mask" in row["message"] for row in compilers)


@pytest.mark.skipif(not system.malloc_can_use_huge_pages(), reason="needs glibc 2.35")
def test_the_allocator_is_recorded_and_an_old_baseline_is_checked_as_it_was_measured(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        import os
        @kernel(inputs=inputs)
        def doubled(x):
            with open("seen", "w") as file:
                file.write(os.environ.get("GLIBC_TUNABLES", "none"))
            return 2 * x
        """,
    )
    printed = pybench(tmp_path, "baseline", "save", "old", *QUICK[:3], "--frameworks", "numpy")
    assert not [line for line in printed.splitlines() if "timing" in line]
    baseline = tmp_path / "results/baselines/old"
    stored = header(baseline)
    assert (stored["flags"].pop("allocator"), (tmp_path / "seen").read_text()) == (
        "level",
        "glibc.malloc.hugetlb=1",
    )
    (baseline / "run.json").write_text(json.dumps(stored))
    pybench(tmp_path, "check", "--baseline", "old", "--threshold", "100000", "--no-plots")
    assert (header(runs(tmp_path)[-1])["flags"]["allocator"], (tmp_path / "seen").read_text()) == (
        "system",
        "none",
    )


def test_without_a_new_glibc_the_field_is_levelled_downwards(monkeypatch):
    monkeypatch.setattr(system, "malloc_can_use_huge_pages", lambda: False)
    assert worker_environment(Job("", allocator="level"))["NUMPY_MADVISE_HUGEPAGE"] == "0"


@pytest.mark.parametrize("name", ["OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"])
def test_openmp_cannot_bind_a_worker_to_one_core(monkeypatch, name):
    monkeypatch.setenv(name, "0")
    assert name not in worker_environment(Job(""))


def test_processes_rotate_over_one_kind_of_core(monkeypatch):
    capacities = {
        f"/sys/devices/system/cpu/cpu{n}/cpu_capacity": c for n, c in enumerate((600, 600, 1024, 1000))
    }
    monkeypatch.setattr(system, "_read", lambda path: str(capacities.get(path, "")))
    monkeypatch.setattr(os, "sched_getaffinity", lambda _: {0, 1, 2, 3})
    assert [cores_for(1, rotation) for rotation in range(3)] == [[2], [3], [2]]
    assert cores_for(3, 0) == cores_for(3, 1) == [0, 2, 3]
