"""A loop that touches a few elements must not copy its whole array in each iteration."""

import numpy as np
import pytest

from jax_support import floats, integers
from pybench.runners.adapters.jax import hlo
from pybench.runners.adapters.jax.compilation import Compilation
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
