"""A loop that touches a few elements must not copy its whole array in each iteration."""

import numpy as np
import pytest

from jax_support import floats, integers
from pybench.runners.adapters.jax import hlo
from pybench.runners.adapters.jax.compilation import Compilation, trace
from support import agrees, request_for

N = 300


def swap(x, where):
    for i in range(N):
        x[i], x[where[i]] = x[where[i]], x[i]


def read_after_write(x, where):
    for i in range(1, N):
        x[i] += x[i - 1]
        x[i] /= 3
        x[i] -= x[where[i]] / 2


def write_on_both_arms(x, where):
    for i in range(1, N):
        if x[where[i]] > 0:
            x[i] -= x[i - 1] / 2
            x[where[i]] += 0.1
        else:
            x[i - 1] = x[i] + 0.2


def write_a_short_slice(x, where):
    for i in range(N):
        x[where[i] : where[i] + where[i] % 5] = i


@pytest.mark.parametrize("kernel", [swap, read_after_write, write_on_both_arms, write_a_short_slice])
def test_the_array_is_not_copied(kernel):
    args = floats(N), integers(N, N)
    agrees("jax", kernel, *args)
    module = hlo.Module(Compilation(request_for(kernel, *args)).executable.as_text())
    copies = [step.array for step in module.executed() if step.operation == "copy"]
    assert (np.dtype(float), [N]) not in copies


def smooth_twice(a, b):
    b[1:-1, 2:] = a[1:-1, 2:] + a[:-2, :-2]
    a[1:-1, 2:] = b[1:-1, 2:] + b[2:, 1:-1]


@pytest.mark.parametrize(("threads", "side", "is_in_place"), [(2, 200, False), (1, 200, True), (2, 50, True)])
def test_most_of_a_large_array_is_written_in_a_pass_that_threads_can_share(threads, side, is_in_place):
    args = floats(side, side), floats(side, side, seed=1)
    agrees("jax", smooth_twice, *args, threads=threads)
    code = str(trace(request_for(smooth_twice, *args, threads=threads)).jaxpr)
    assert ("dynamic_update_slice" in code) == is_in_place


def add_to_interior(a):
    a[1:-1, 1:-1] += 1


def test_an_augmented_assignment_to_most_of_an_array_stays_in_place():
    request = request_for(add_to_interior, floats(200, 200), threads=2)
    assert "dynamic_update_slice" in str(trace(request).jaxpr)


def fill_multiples(x):
    for k in range(1, 200):
        x[k * k :: k] = k


def update_multiples(x):
    for k in range(1, 200):
        x[k::k] += x[::k].max() / 1000


@pytest.mark.parametrize(("kernel", "narrowest"), [(fill_multiples, 0), (update_multiples, 16)])
def test_a_slice_with_a_traced_step_is_not_always_written_at_full_width(kernel, narrowest):
    x = floats(1000)
    agrees("jax", kernel, x)
    code = str(trace(request_for(kernel, x)).jaxpr)
    assert ("scatter" in code) == bool(narrowest)
    assert not narrowest or f"f64[{narrowest}]" in code
