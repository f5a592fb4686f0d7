"""Each framework alone, on the source as written."""

import os
import subprocess
import sys

import numpy as np
import pytest
from numpy import sqrt

from pybench.runners.adapters.dace.flags import compiler_for as dace_compiler
from pybench.runners.adapters.pythran.flags import compiler_for as pythran_compiler
from pybench.runners.failures import Unsupported
from pybench.runners.registry import load_adapter
from support import agrees, build, request_for

FRAMEWORKS = ["jax", "numba", "pythran", "dace"]
UNAIDED = {"unaided": True}
WEIGHT = 3.0
X = np.linspace(1, 2, 6)


def weighted(x: np.ndarray):
    return WEIGHT * sqrt(x)


def waves(x: np.ndarray, shift=0.5):
    return np.sin(weighted(x)) + shift


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_a_kernel_with_a_helper_is_compiled_and_is_not_called_rewritten(framework):
    built = agrees(framework, waves, X, options=UNAIDED).build
    assert (built.rewritten, built.notes, built.warnings) == (False, (), ())
    assert type(waves(X)) is np.ndarray


@pytest.mark.parametrize("framework", FRAMEWORKS)
def test_what_only_the_rewrites_can_do_is_unsupported_in_one_line(framework):
    def scattered(x, places):
        total = np.zeros(3)
        np.add.at(total, places, x)
        return total

    with pytest.raises(Unsupported, match=r"^test_unaided\.py:\d+: .*Leave out :unaided.*\Z"):
        build(framework, scattered, X, np.arange(6) % 3, options=UNAIDED)


@pytest.mark.parametrize("framework", ["jax", "numba", "dace"])
def test_inspect_shows_the_users_own_source(framework, tmp_path):
    adapter, request = load_adapter(framework), request_for(waves, X, options=UNAIDED)
    adapter.set_up(request)
    stages = adapter.inspect(request, tmp_path).stages
    assert tuple(stages) == adapter.stages
    assert "def waves(x: np.ndarray, shift=0.5):" in stages["source"]


def test_the_cpp_gets_the_frameworks_flags_and_none_of_ours():
    request = request_for(waves, X, options=UNAIDED)
    pythran, dace = pythran_compiler(request), dace_compiler(request)
    assert [flag for flag in pythran.flags if flag.startswith("-O")][-1] == "-O2"
    assert not {"-march=native", "-DUSE_XSIMD", "-ffp-contract=off"} & set(pythran.flags)
    assert "-freciprocal-math" in dace.flags
    assert "numpy" not in dace.header


def test_xla_gets_no_flag_of_ours():
    script = (
        "import os, pybench.runners.adapters.jax.devices as d; d.start(True); print(os.getenv('XLA_FLAGS'))"
    )
    environment = {name: value for name, value in os.environ.items() if name != "XLA_FLAGS"}
    assert subprocess.check_output([sys.executable, "-c", script], env=environment, text=True) == "None\n"


def test_an_update_that_jax_would_silently_drop_is_unsupported():
    def double(x):
        x *= 2

    with pytest.raises(Unsupported, match="it writes to an argument, which JAX cannot"):
        build("jax", double, X, options=UNAIDED)


def test_work_that_jax_may_do_while_tracing_earns_a_warning():
    def total(n):
        return sum(range(n))

    assert "done while compiling" in agrees("jax", total, 5, options=UNAIDED).build.warnings[0]


def test_an_exception_that_numpy_would_not_raise_is_unsupported():
    def inverse(x):
        return 1 / (x[0] - 1)

    built = build("numba", inverse, X, options=UNAIDED)
    with np.errstate(divide="ignore"), pytest.raises(Unsupported, match="raises ZeroDivisionError"):
        built.check(X)
