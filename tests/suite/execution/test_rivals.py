import pytest

import pybench as api
from cli_support import pybench, rows, runs, write_kernels
from pybench.kernels.definition import arguments, kernel

KERNELS = """
    from pybench import arguments

    @kernel(inputs=lambda rng, N: arguments(rng.random(N), shift=1.0, scale=2.0), sizes=SIZES)
    def total(x, *, scale, shift):
        return np.array([x[: i + 1].sum() for i in range(len(x))]) * scale + shift

    @kernel(same_as=total)
    def by_cumsum(x, *, shift, scale):
        return np.cumsum(x) * scale + shift

    @kernel(same_as=by_cumsum)
    def off_by_one(x, *, scale, shift):
        return (np.cumsum(x) - x) * scale + shift

    @kernel(inputs=inputs)
    def other(x):
        return x + 1
    """
QUICK = ("--quick", "--frameworks", "numpy")


def test_rivals_are_held_to_the_original_and_shown_with_it(tmp_path):
    write_kernels(tmp_path / "k.py", KERNELS)
    printed = pybench(tmp_path, "run", "--kernel", "k.py:total", *QUICK, expect=3)
    (run,) = runs(tmp_path)
    assert {row["kernel"]: (row["status"], row["same_as"]) for row in rows(run)} == {
        "total": ("ok", ""),
        "by_cumsum": ("ok", "total"),
        "off_by_one": ("wrong", "total"),
    }
    assert "differs from call to call" not in printed
    assert any(line.startswith("total S: ") and "numpy (by_cumsum)" in line for line in printed.splitlines())
    assert [file.name for file in (run / "plots").glob("[!o]*")] == ["total-S.png"]
    loaded = {row["kernel"]: row for row in api.load(run).to_dicts()}
    assert loaded["by_cumsum"]["speedup"] == loaded["total"]["median_s"] / loaded["by_cumsum"]["median_s"]
    pybench(tmp_path, "report", run, "--output", "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count('<article class="card" id="kernel-') == 1
    assert "rival of total" in page


def test_a_rival_brings_its_original_from_another_file(tmp_path):
    body = """
        from pybench.kernels.basics.slow_f import slow_f

        @kernel(same_as=slow_f)
        def factored(x):
            return x * (x + 2.0)
        """
    write_kernels(tmp_path / "k.py", body)
    pybench(tmp_path, "run", "--kernel", "k.py", "--size", "S", "--no-plots", *QUICK)
    assert [(row["kernel"], row["same_as"]) for row in rows(runs(tmp_path)[0])] == [
        ("slow_f", ""),
        ("factored", "slow_f"),
    ]


def test_a_rival_that_is_given_as_a_function_is_compiled_and_compared():
    @kernel(inputs=lambda rng: arguments(rng.random(50), power=2))
    def original(x, *, power):
        return x**power

    @kernel(same_as=original)
    def cubed(x, *, power):
        return x**power * x

    results = api.run(cubed, frameworks="jax", quick=True, quiet=True).to_dicts()
    assert [(row["kernel"], row["status"]) for row in results] == [("original", "ok"), ("cubed", "wrong")]


def test_a_rival_needs_a_kernel_and_no_inputs_of_its_own():
    with pytest.raises(TypeError, match="Mark the original"):
        kernel(same_as=lambda x: x)
    with pytest.raises(TypeError, match="Leave them out"):
        kernel(same_as=kernel(inputs=tuple)(lambda: 1), inputs=tuple)
