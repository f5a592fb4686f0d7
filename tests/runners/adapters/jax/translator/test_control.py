import math

import numpy as np
import pytest

from jax_support import floats, integers, refuses, translates
from pybench.runners.failures import Unsupported
from support import agrees


@translates(floats(7, 7), without_note="unrolled")
def test_triangular_backward_and_strided_loops(a):
    for i in range(6, -1, -1):
        for j in range(i, 7, 2):
            for k in reversed(range(j)):
                a[i, j] += 0.1 * a[k, i - 1]
    return i, j


@translates(floats(5, 3), floats(5))
def test_loops_over_rows_with_enumerate_and_zip(a, x):
    total = 0
    for i, (row, weight) in enumerate(zip(a, x, strict=True), 1):
        row *= weight
        total = total + i * row
    for (i, j), value in np.ndenumerate(a):
        x[i] += j * value
    return total


@translates(floats(9, dtype=np.float32), integers(200, 9, dtype=np.uint8))
def test_an_accumulator_takes_the_dtype_that_numpy_gives_it(x, data):
    total, count, wrapped, least = 0, 0, 0, 1000
    for i in range(9):
        total += x[i] * 0.5 + i
        count += 1
        wrapped ^= data[i]
        if data[i] < least:
            least = data[i]
    return total, count, wrapped, int(least)


@translates(floats(30), 0.8)
def test_break_continue_and_else(x, limit):
    for i in range(30):
        if x[i] < 0:
            continue
        for j in range(i):
            if x[j] > limit:
                break
            x[j] += 0.05
        else:
            x[i] = -x[i]
        if i > 25:
            break
    return i


@translates(floats(6, 6))
def test_return_leaves_a_nest_of_loops(a):
    def find(limit):
        for i in range(6):
            j = 0
            while True:
                if a[i, j] > limit:
                    return i, j
                a[i, j] = 0
                j += 1
                if j == 6:
                    break
        return -1, -1

    return find(0.7), find(5.0)


@translates(floats(12), 3)
def test_conditions_on_traced_values(x, k):
    for i in range(12):
        if 0 < x[i] < 0.5 or (i > k and not x[i - 1] > 0):
            x[i] = max(x[i], 0.2, x[0]) if i % 2 else abs(min(x[i], 0))
        elif i in (1, 5):
            x[i] = math.exp(x[i]) + math.floor(10 * x[i]) + round(x[i] * 7) + (-1) ** i + 2**-i


@translates(floats(6))
def test_a_variable_may_start_as_none_or_unbound(x):
    best = None
    for i in range(6):
        if best is None or x[i] > best:
            best = x[i]
        if i > 0:
            x[i] += previous  # noqa: F821
        previous = x[i] / 2  # noqa: F841
    return best


@translates(27)
def test_a_while_loop_on_integers(n):
    steps = 0
    while n != 1:
        n = n // 2 if n % 2 == 0 else 3 * n + 1
        steps += 1
    return steps


@translates(floats(200))
def test_a_sort_that_swaps_elements(x):
    for i in range(1, len(x)):
        j = i
        while j > 0 and x[j - 1] > x[j]:
            x[j - 1], x[j] = x[j], x[j - 1]
            j -= 1


@translates(floats(16), note="a short loop is unrolled")
def test_a_loop_whose_shapes_change_is_unrolled(x):
    while len(x) > 1:
        x = x[::2] + x[1::2]
    return x


@translates(floats(3), floats(100), without_note="unrolled")
def test_a_long_loop_may_grow_or_shrink_an_array(x, points):
    for i in range(100):
        x = np.append(x, x[i] - x[-1] / 2)
    while len(points) > 1:
        points = 0.3 * points[:-1] + 0.7 * points[1:]
    return x, points


@refuses(floats(3), saying="x changes its shape")
def test_a_long_loop_that_adds_axes_is_refused(x):
    while x.sum() < 50:
        x = np.stack([x, x + 1])
    return x


@translates(floats(9, dtype=np.float32), 5)
def test_an_array_may_change_its_dtype_in_the_first_iteration(x, steps):
    narrowed, widened = np.zeros(9), x
    for _ in range(steps):
        narrowed = x * 2
        widened = widened / 4 + np.ones(9)
    return narrowed, widened


@translates(floats(30), floats(4))
def test_none_may_hold_the_place_of_an_array(steps, y):
    least, best = np.inf, None
    for step in steps:
        y += step
        if abs(y).sum() < least:
            least, best = abs(y).sum(), y.copy()
    return best


@translates(floats(12, 12) > 0.6)
def test_lists_that_grow_while_the_data_says_so(linked):
    depth, queue, path = np.full(12, -1), [0], []
    depth[0] = 0
    while queue:
        node = queue.pop(0)
        for other in np.flatnonzero(linked[node] & (depth < 0)):
            depth[other] = depth[node] + 1
            queue.append(other)
            path.append((node, other))
    return depth, np.array(path[::-1]), path[-1]


@translates(floats(8))
def test_recursion_on_shapes(x):
    def total(v):
        return v[0] if len(v) == 1 else total(v[: len(v) // 2]) + total(v[len(v) // 2 :])

    return total(x)


@refuses(9, saying="as a loop")
def test_recursion_on_data_is_refused(n):
    def factorial(k):
        return 1 if k < 2 else k * factorial(k - 1)

    return factorial(n)


@translates(floats(4), note="checks that raise are left out")
def test_a_check_that_raises_is_left_out(x):
    if x[0] > 5:
        raise ValueError("too large")
    with np.errstate(all="ignore"):
        return 1 / x


@translates(floats(20, 30), floats(30, 20), note="independent iterations")
def test_independent_iterations_become_array_operations(a, b):
    total = 0.0
    for i in range(1, 19):
        for j in range(29, 0, -1):
            if b[j, i] > 0:
                a[i, j] = b[j - 1, i + 1] * i + a[i, j]
            total -= a[i, j]
    return total


@translates(floats(20, 20), note="independent iterations")
def test_independent_rows_may_hold_a_recurrence(a):
    for i in range(20):
        for j in range(1, 20):
            a[i, j] += a[i, j - 1]
    for i in range(1, 20):
        for j in range(20):
            a[i, j] = a[i - 1, j - 3] - a[i, j]


@translates(floats(40), integers(40, 40), without_note="independent iterations")
def test_dependent_iterations_stay_in_order(x, where):
    for i in range(39):
        x[i + 1] += x[i]
    for i in range(40):
        x[where[i]] += x[i]
    for i in range(40):
        x[i] -= x[20]
    for i in range(40):
        x[i] = x[39 - i]


@translates(floats(40), 30, note="a list is kept as an array", without_note="unrolled")
def test_a_list_that_a_long_loop_fills(x, steps):
    history, large = [x.sum()], []
    for _ in range(steps):
        x = np.roll(x, 1) * 0.9
        history.append(x[0])
        if x[0] > 0.1:
            large.append(x[:2] * 2)
    return np.array(history), np.array(large), sum(v * v for v in x), history[-2], len(large)


@translates(integers(5, 30))
def test_lists_as_a_table_and_a_stack(steps):
    ways, stack = [1] + [0] * 30, []
    for i in range(30):
        ways[i + 1] = ways[i] + ways[max(i - steps[i], 0)]
        if stack and stack[-1] < steps[i]:
            stack.pop()
        stack.append(steps[i])
    return ways, stack


@translates([floats(3, 4), floats(4, 2)], {"rate": 0.1, "bias": floats(2)}, floats(3))
def test_lists_and_dicts_of_arrays_are_updated_in_a_loop(weights, settings, x):
    for _ in range(100):
        y = x
        for layer in range(len(weights)):
            y = np.tanh(y @ weights[layer])
            weights[layer] -= settings["rate"] * y
        settings["bias"] = settings["bias"] + y
    return y


@translates(floats(90))
def test_a_variable_may_be_none_until_the_data_give_it_a_value(x):
    best, never, opened, total = None, None, None, 0.0
    for i in range(90):
        if x[i] > 0.5 and (best is None or x[i] < x[best]):
            best = i
        if x[i] > 5:
            never = i
        if opened is None:
            opened = x[i]
        elif x[i] < 0:
            total += opened
            opened = None
    return best, -1 if never is None else never, total


def first_above(x, least):
    found = None
    for i in range(90):
        if found is None and x[i] > least:
            found = i
    return found


def test_a_none_that_the_data_let_out_is_unsupported():
    with pytest.raises(Unsupported, match="found is used while it is None"):
        agrees("jax", first_above, floats(90), 5.0)


@translates(floats(3, 4, 5), note="unrolled")
def test_an_axis_that_a_loop_counts_is_made_constant(a):
    for axis in range(a.ndim):
        np.swapaxes(a, 0, axis)[1:] += 1


@translates(floats(4))
def test_an_assignment_may_stand_behind_a_test_on_data(x):
    y = 0.0
    if x[0] > 0 or (y := x[1]) > 0:
        x[2] = y
