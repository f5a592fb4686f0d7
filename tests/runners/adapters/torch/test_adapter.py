"""`make test-torch` runs these in an environment that has PyTorch."""

import os
from importlib.util import find_spec

import pytest

from cli_support import pybench, rows, runs, write_kernels

HAS_TORCH = bool(find_spec("torch") or os.environ.get("REQUIRE_TORCH"))
needs_torch = pytest.mark.skipif(not HAS_TORCH, reason="PyTorch is not installed")

KERNELS = """
@kernel(inputs=lambda rng: (rng.random(50, dtype=np.float32), rng.integers(1, 9, 50, dtype=np.int16)))
def narrow(x, k):
    x[1:] *= 0.5
    return x * 2.0, k // 2, np.zeros(3, dtype=x.dtype) + x[:3]

def relax(u, steps):
    for i in range(steps):
        first = u[0]
        u[0] = u[i % 50]
        u[i % 50] = first * 0.5
    return u[:4].sum()

@kernel(inputs=inputs, sizes=SIZES)
def looping(x):
    total = kept = x[0]
    while total < 100:
        total += 2 * relax(x, 60) + 40
    return total, kept

@kernel(inputs=inputs, sizes=SIZES)
def branching(x):
    if x.sum() > 0:
        x = x * 2
    return x

@kernel(inputs=inputs, sizes=SIZES)
def endless(x):
    for i in range(900_000):
        x[0] = x[1]
"""


def run(folder, kernels, frameworks, *flags, expect=0):
    write_kernels(folder / "k.py", KERNELS)
    names = ",".join(f"k.py:{name}" for name in kernels.split(","))
    flags = "--kernel", names, "--frameworks", frameworks, "--quick", "--no-plots", *flags
    pybench(folder, "run", *flags, expect=expect)
    return {(row["kernel"], row["framework"]): row for row in rows(runs(folder)[-1])}


@needs_torch
def test_a_whole_graph_keeps_numpys_dtypes_and_is_cached(tmp_path):
    for _ in range(2):
        (row,) = run(tmp_path, "narrow", "torch", "--threads", "1").values()
        assert row["status"] == "ok" and "Python runs" not in row["notes"]
    assert row["cached"] == "true"


@needs_torch
def test_long_loops_stay_in_python_and_the_row_says_so(tmp_path):
    (row,) = run(tmp_path, "looping", "torch").values()
    assert row["status"] == "ok"
    assert "Python runs the loop at k.py:15, k.py:24" in row["notes"]


@needs_torch
def test_what_has_no_whole_graph_is_refused_at_its_line(tmp_path):
    found = run(tmp_path, "branching,endless", "torch:eager,torch:unaided", expect=3)
    assert {row["status"] for row in found.values()} == {"unsupported"}
    assert found["branching", "torch:eager"]["message"].startswith("k.py:30: `if x.sum() > 0:`")
    assert "too many lines" in found["endless", "torch:eager"]["message"]
    assert "would unroll" in found["endless", "torch:unaided"]["message"]


@needs_torch
def test_unaided_and_eager_give_numpys_answer(tmp_path):
    flags = "--kernel", "slow_f", "--size", "S", "--frameworks", "torch:eager,torch:unaided", "--quick"
    pybench(tmp_path, "run", *flags, "--no-plots")
    assert [row["status"] for row in rows(runs(tmp_path)[0])] == ["ok", "ok"]


@needs_torch
@pytest.mark.parametrize(("stage", "sign"), [("graph", "def forward"), ("inductor", 'extern "C"')])
def test_inspect_shows_the_graph_and_the_generated_code(stage, sign, tmp_path):
    flags = "--kernel", "slow_f", "--size", "S", "--frameworks", "torch", "--stage", stage
    assert sign in pybench(tmp_path, "inspect", *flags)


@pytest.mark.skipif(HAS_TORCH, reason="PyTorch is installed")
def test_without_pytorch_it_is_unavailable_with_the_install_line(tmp_path):
    (row,) = run(tmp_path, "narrow", "torch", expect=3).values()
    assert row["status"] == "unavailable" and "pip install torch" in row["message"]
