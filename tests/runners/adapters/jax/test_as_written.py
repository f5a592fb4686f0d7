import runpy
from pathlib import Path

import jax
import jax.numpy as jnp
import numpy as np
import pytest

from jax_support import floats
from pybench.kernels.definition import kernel_of
from pybench.kernels.stencils.heat3d import heat3d
from pybench.runners.failures import Failure, Unsupported, Wrong
from support import Built, build

ARGS = floats(5), 3, 0.5


def shift(x, count, by):
    x += by
    return x[:count].sum()


def check(port, kernel=shift, args=ARGS):
    built = build("jax", port, *args, hand_port=True, kernel=kernel)
    Built(kernel, built.build, built.compiled).check(*args)
    return built


def test_a_port_returns_the_results_and_then_the_changed_arguments():
    built = check(jax.jit(lambda x, count, by: ((x + by)[:count].sum(), x + by)))
    assert built.build.specialised
    Built(shift, built.build, built.compiled).check(floats(5, seed=1), 3, 2.0)


def test_a_port_that_leaves_its_argument_alone_is_wrong():
    with pytest.raises(Wrong):
        check(lambda x, count, by: ((x + by)[:count].sum(), x))


def test_a_port_that_forgets_a_changed_argument_is_told_what_to_return():
    with pytest.raises(Failure, match="followed by the 1 arguments that it changes"):
        check(lambda x, count, by: jnp.sum(x))


def test_a_port_that_is_not_jax_code_is_unsupported():
    with pytest.raises(Unsupported, match="Write it as functional JAX code"):
        check(lambda x, count, by: (np.sin(x), x))


def test_the_benchmarks_port_of_heat3d_is_right():
    ports = runpy.run_path(str(Path(__file__).parents[4] / "benchmarks/ports/jax_ports.py"))
    check(ports["heat3d"], kernel_of(heat3d).function, (4, floats(5, 5, 5), floats(5, 5, 5, seed=1)))
