import numpy as np
import pytest

from pybench.runners.adapters.dace.graph.accesses import may_reorder, mentions
from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.kernel import lower
from pybench.runners.compiler.pipeline import program_of


def own_row(a):
    for i in range(len(a)):
        scaled = a[i] * 2
        a[i] = scaled[::-1]


def overlapping_windows(a):
    for i in range(len(a) - 2):
        a[i : i + 2] += 1


def sum_of_counters(a):
    for i in range(3):
        for j in range(3):
            a[0, i + j] += 1


def previous_row(a):
    for i in range(1, len(a)):
        a[i, 1:] = a[i - 1, :-1]


def running_total(a):
    total = 0.0
    for i in range(len(a)):
        total += a[i, 0]
        a[i, 1] = total


def stops_early(a):
    for i in range(len(a)):
        if a[i, 0] > 1:
            break
        a[i, 0] = 0


@pytest.mark.parametrize(
    "kernel", [own_row, overlapping_windows, sum_of_counters, previous_row, running_total, stops_early]
)
def test_only_a_loop_whose_iterations_keep_apart_is_offered_to_dace(kernel):
    body = lower(program_of(kernel), (np.ones((6, 6)),)).body
    loop = next(statement for statement in body if isinstance(statement, ir.For))
    assert may_reorder(loop, mentions(body)) == (kernel is own_row)
