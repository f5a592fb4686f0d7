"""An exported package, used as a program that has no pybench would use it."""

import shutil
import subprocess
import sys
import textwrap

import pytest

from cli_support import pybench, write_kernels

KERNEL = '''
    import helpers
    from helpers import TABLE as WEIGHTS

    def made(rng, N):
        return rng.random(N), np.zeros(N), rng.integers(0, N, 4)

    @kernel(inputs=made, sizes={"S": {"N": 9}, "L": {"N": 90_000}})
    def spread(x: np.ndarray, out, where, *, rate: float = 0.5, type="up"):
        """Adds x to out.

        At "where".
        """
        for k in range(len(where)):
            out[where[k]] += helpers.scaled(x[k], rate) * WEIGHTS[k]
        if out.max() > 100:
            raise OverflowError(f"the top is {out.max():.0f}")
        return out, {"total": x.sum() if type == "up" else -x.sum()}
'''
HELPERS = """
import numpy as np

TABLE = np.linspace(1, 2, 100)

def scaled(value, rate):
    return value * rate
"""
USE = """
    import inspect, sys, warnings
    sys.modules["pybench"] = None
    import numpy as np
    from spread_fast import _original, spread

    def outcome(function, *args, **kwargs):
        args = [arg.copy() for arg in args]
        try:
            result = function(*args, **kwargs)
            assert result[0] is args[1]
            return args[1].round(9).tolist(), repr(result[1]["total"].round(5))
        except (IndexError, OverflowError) as error:
            return args[1].round(9).tolist(), repr(error)

    def warnings_of(*args, **kwargs):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert outcome(spread, *args, **kwargs) == outcome(_original.spread, *args, **kwargs)
        return [str(each.message) for each in caught]

    x, out, where = np.arange(9.0), np.ones(9), np.array([1, -1, 1, 4])
"""


def use(folder, script, before=""):
    text = before + textwrap.dedent(USE) + textwrap.dedent(script)
    done = subprocess.run([sys.executable, "-B", "-c", text], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout


def export(folder, framework, *more, **options):
    write_kernels(folder / "k.py", KERNEL)
    (folder / "helpers.py").write_text(HELPERS)
    return pybench(folder, "export", "-k", "k.py", "-f", framework, "--output", "out", *more, **options)


@pytest.fixture(scope="module")
def on_numba(tmp_path_factory):
    """From the best of a run."""
    folder = tmp_path_factory.mktemp("numba")
    assert "best is taken from the runs under results/" in export(folder, "best", expect=2)
    pybench(folder, "run", "-k", "k.py", "-f", "numpy,numba", "--size", "L", "--quick", "--no-plots")
    return folder, export(folder, "best")


@pytest.mark.parametrize("framework", ["numba", "pythran", "jax", "dace"])
def test_it_stands_in_for_the_original_in_another_folder(framework, tmp_path, request):
    if framework == "numba":
        folder, printed = request.getfixturevalue("on_numba")
    else:
        folder, printed = tmp_path, export(tmp_path, framework, "--size", "S")
    assert "Speed-up" in printed and ("build.py" in printed) == (framework in ("pythran", "dace"))
    moved = shutil.copytree(folder / "out", tmp_path / "else where")
    for file in moved.rglob("*.*"):
        assert file.suffix == ".so" or not any(
            str(x).encode() in file.read_bytes() for x in (folder, sys.prefix)
        )
    script = """
        print(inspect.signature(spread), repr(spread.__doc__))
        assert warnings_of(x, out, where) == warnings_of(x, out, where, rate=2.0) == []
        assert warnings_of(x, out, np.array([1, 2, 9, 3])) == warnings_of(x * 99, out, where) == []
        (warning,) = warnings_of(x.astype("f4"), out, where)
        assert "falls back to NumPy" in warning and "x: float64[" in warning
        assert warnings_of(x, out, where, type="down") == warnings_of(x[:7], out, where) == []
    """
    signature = "(x: numpy.ndarray, out, where, *, rate: float = 0.5, type='up')"
    assert use(moved, script) == f"""{signature} 'Adds x to out.\\n\\n    At "where".\\n    '\n"""


def test_a_kernel_with_objects_scipy_and_a_transposed_product_is_exported(tmp_path):
    source = """
        from types import SimpleNamespace
        from scipy.special import gammaln

        @kernel(inputs=lambda rng: (SimpleNamespace(x=rng.random((5, 3)), calls=0),))
        def gram(table):
            table.calls += 1
            return gammaln(table.x.T @ table.x)
    """
    write_kernels(tmp_path / "k.py", source)
    assert "which passes" in pybench(tmp_path, "export", "-k", "k.py", "-f", "numba", "--output", "out")


def test_best_is_compared_with_its_run_and_its_source_keeps_the_users_names(on_numba):
    folder, printed = on_numba
    assert "spread numba L" in printed and "that `run` reported" in printed
    assert "def scaled(value, rate):" in (folder / "out/spread_fast/_kernel.py").read_text()
    assert not (folder / "out/test_spread_fast_data").exists()  # large inputs are made, and not stored


def test_without_its_framework_it_warns_once_and_runs_the_original(on_numba):
    script = "print(warnings_of(x, out, where), warnings_of(x, out, where))"
    printed = use(on_numba[0] / "out", script, before="import sys; sys.modules['numba'] = None")
    assert "does not load" in printed and printed.endswith("] []\n")


def test_its_test_fails_once_the_two_differ(on_numba, tmp_path):
    moved = shutil.copytree(on_numba[0] / "out", tmp_path / "out")
    original = moved / "spread_fast/_original.py"
    original.write_text(original.read_text().replace("value * rate", "value * rate * 1.000001"))
    command = [sys.executable, "-m", "pytest", "-q", "-p", "no:cacheprovider", moved]
    done = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True)
    assert "1 failed" in done.stdout and "Not equal to tolerance" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["-f", "numba,jax"], "takes one framework"),
        ([], "takes one framework"),
        (["-f", "numpy"], "the code that you have"),
        (["-f", "numba:partial"], "leaves a part to Python"),
        (["-f", "numba", "--size", "S,M"], "takes one size"),
    ],
)
def test_what_cannot_be_exported_is_refused_and_nothing_is_written(arguments, message, tmp_path):
    assert message in pybench(tmp_path, "export", "-k", "slow_f", "--output", "out", *arguments, expect=2)
    assert not (tmp_path / "out").exists()
