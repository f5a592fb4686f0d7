"""A kernel that misbehaves costs one row, with its reason. Real processes throughout."""

import psutil
import pytest

from cli_support import header, pybench, rows, runs, write_kernels

FAULTS = """
import ctypes, os, sys, time

def raises():
    raise ValueError('a, "quoted"\\n[bold]second[/bold] line')

def segfaults():
    ctypes.string_at(0)

def aborts():
    os.abort()

def exits():
    sys.exit(0)

def vanishes():
    os._exit(0)

def hangs():
    time.sleep(600)

def exhausts_memory():
    hoard = []
    while True:
        hoard.append(np.ones(1_000_000))
        time.sleep(0.002)
"""
REASONS = {
    "raises": ("error", 'a, "quoted" [bold]second[/bold] line'),
    "segfaults": ("error", "SIGSEGV"),
    "aborts": ("error", "SIGABRT"),
    "exits": ("error", "sys.exit(0)"),
    "vanishes": ("error", "exited with code 0"),
    "hangs": ("timeout", "timed out after 4 s"),
    "exhausts_memory": ("error", "out of memory"),
}
PLACES = {
    "call": ("@kernel(inputs=inputs)\ndef {name}(x):\n    {fault}()\n", "call"),
    "inputs": ("@kernel(inputs=lambda rng: {fault}())\ndef {name}(x):\n    return x + 1\n", "inputs"),
    "import": ("{fault}()\n", "import"),
}
CASES = [("call", fault) for fault in REASONS] + [
    (place, fault) for place in ("inputs", "import") for fault in ("raises", "segfaults", "exits", "hangs")
]
GOOD = "@kernel(inputs=inputs)\ndef {name}(x):\n    return x + 1\n"
ON_NUMPY = ("--frameworks", "numpy", "--quick", "--no-plots")
LIMITS = ("--timeout", "4", "--memory-limit", "500M")


def test_each_fault_costs_one_row_with_its_reason_and_the_others_are_measured(tmp_path):
    write_kernels(tmp_path / "k" / "a.py", GOOD.format(name="first"))
    write_kernels(tmp_path / "k" / "z.py", GOOD.format(name="last"))
    for place, fault in CASES:
        name = f"{place}_{fault}"
        write_kernels(tmp_path / "k" / f"{name}.py", FAULTS + PLACES[place][0].format(name=name, fault=fault))
    printed = pybench(tmp_path, "run", "--kernel", "k", *ON_NUMPY, *LIMITS, expect=3)
    (run,) = runs(tmp_path)
    found = {row["kernel"]: row for row in rows(run)}
    assert len(found) == len(rows(run)) == len(CASES) + 2 and header(run)["finished"]
    assert found["first"]["status"] == found["last"]["status"] == "ok"
    for place, fault in CASES:
        row, (status, reason) = found[f"{place}_{fault}"], REASONS[fault]
        assert (row["status"], row["median_s"]) == (status, ""), row
        assert reason in row["message"] and PLACES[place][1] in row["message"], row
        assert reason in printed


def test_a_fault_in_a_build_costs_only_that_variants_row(tmp_path):
    write_kernels(tmp_path / "k.py", GOOD.format(name="plus"))
    write_kernels(tmp_path / "faults.py", FAULTS + "def crash(module):\n    segfaults()\n")
    (tmp_path / "pybench.toml").write_text('[variants."jax:crash"]\npasses = ["faults.py:crash"]\n')
    pybench(tmp_path, "run", "-k", "k.py", "-f", "jax:crash", *ON_NUMPY, expect=3)
    found = {row["framework"]: row for row in rows(runs(tmp_path)[0])}
    assert found["numpy"]["status"] == "ok"
    assert "crashed during the build" in found["jax:crash"]["message"]


def test_a_kernel_that_forks_or_floods_is_measured_and_leaves_nothing_behind(tmp_path):
    write_kernels(
        tmp_path / "k.py",
        """
        import os, sys, time

        @kernel(inputs=inputs)
        def forks(x):
            if child := os.fork():
                with open("children", "a") as file:
                    print(child, file=file)
                time.sleep(0.02)
                return x + 1
            os.setsid()
            time.sleep(600)

        @kernel(inputs=inputs)
        def floods(x):
            print("flood" * 1_000_000)
            print("flood" * 1_000_000, file=sys.stderr)
            return x + 1

        @kernel(inputs=inputs)
        def reads(x):
            return x + 1 + len(sys.stdin.read())
        """,
    )
    printed = pybench(tmp_path, "run", "--kernel", "k.py", *ON_NUMPY)
    assert [row["status"] for row in rows(runs(tmp_path)[0])] == ["ok"] * 3
    assert "floodflood" not in printed
    children = list(map(int, (tmp_path / "children").read_text().split()))
    assert children and not any(map(psutil.pid_exists, children))


@pytest.mark.parametrize("answer", ["x + np.random.random()", "x + next(CALLS) // 3"])
def test_a_kernel_whose_answer_varies_is_told_so(tmp_path, answer):
    body = f"CALLS = iter(range(10**9))\n@kernel(inputs=inputs)\ndef varies(x):\n    return {answer}\n"
    write_kernels(tmp_path / "k.py", body)
    assert "differs from call to call" in pybench(tmp_path, "run", "--kernel", "k.py", *ON_NUMPY, expect=3)
    assert rows(runs(tmp_path)[0])[0]["status"] == "wrong"


def test_inputs_larger_than_the_memory_are_refused(tmp_path):
    printed = pybench(tmp_path, "run", "-k", "slow_f", "--size", "N=3e6", *ON_NUMPY, expect=3)
    assert "out of memory during inputs" in printed


def test_a_wrong_variant_gets_no_time_no_samples_and_no_baseline(tmp_path):
    body = (
        "@kernel(inputs=inputs)\ndef double(x):\n    x *= 2\n@kernel(inputs=inputs)\ndef idle(x):\n    pass\n"
    )
    write_kernels(tmp_path / "k.py", body)
    (tmp_path / "port.py").write_text("def double(x):\n    pass\n")
    (tmp_path / "pybench.toml").write_text('[variants."numpy:lazy"]\nsource = "port.py"\n')
    printed = pybench(tmp_path, "run", "-k", "k.py", "-f", "numpy:lazy", *ON_NUMPY, expect=3)
    (run,) = runs(tmp_path)
    wrong = {(row["kernel"], row["framework"]): row for row in rows(run) if row["status"] == "wrong"}
    assert "argument x differs from NumPy in 100 of 100 values; worst at [" in printed
    assert "nothing to check" in wrong["idle", "numpy"]["message"]
    assert wrong["double", "numpy:lazy"]["median_s"] == ""
    assert {(row["kernel"], row["framework"]) for row in rows(run, "samples.csv")} == {("double", "numpy")}
    pybench(tmp_path, "baseline", "save", "main", "-k", "k.py:double", "-f", "numpy:lazy", expect=3)
    assert not (tmp_path / "results" / "baselines" / "main").exists()
