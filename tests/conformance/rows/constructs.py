"""Python's constructs"""

import collections
import functools
import itertools
import operator

from scipy import special


def range_loops(x, B, k):
    """`range` loops: nested, triangular, backwards, bounds from data"""
    for i in range(len(x) - 1, 0, -2):
        for j in range(k[i], i):
            x[i] += B[i, j]
    return x


def row_loops(x, B, k):
    """`enumerate`, `zip`, loops over rows"""
    for i, (row, column) in enumerate(zip(B, k)):
        x[i] = row[column]
    return x


def iteration_tools(x, B):
    """`for` over `itertools.product`, `combinations` or `count`"""
    for i, j in itertools.combinations(range(len(x)), 2):
        x[i] += B[i, j]
    return x


def varying_slices(x, B):
    """Slices whose length varies"""
    for i in range(1, len(x)):
        x[i] -= np.sum(B[i, :i] * x[:i])
    return x


def control_flow(x, B):
    """`if`, `while`, `break`, `continue`, early `return`"""
    i = 0
    while i < len(x) - 1:
        i += 1
        if x[i] < 0.3 or x[i] > 2.0:
            continue
        if x[i] > 0.95:
            break
        if B[i, 0] > 0.9:
            return x[i]
    return x[0]


def scalar_functions(x):
    """Conditional expressions, `min`, `max`, `abs`, `math.*`"""
    return math.sqrt(max(x[0], abs(x[1]))) if x[2] > 0.5 else min(math.exp(x[3]), 2.0)


def widening(x):
    """An accumulator that starts as integer 0"""
    total = 0
    for value in x:
        total += value
    return total


def growing_list(x):  # refused: jax
    """B list that grows with the data"""
    found = []
    for value in x:
        if value > 0.5:
            found.append(value)
    return np.array(found).sum()


def assigning_tests(x, k):
    """`:=` in the test of a `while` or an `if`"""
    at = k[0] % 2
    while at < 5 and (child := 2 * at + 1) < len(x):
        if x[child] > 0.1 and (gap := x[child] - x[at]) < 0.9:
            x[at] += gap
        at = child
    return x


def _shifted(x, by, gain=1.0):
    return gain * x + by


_doubled = functools.partial(_shifted, gain=2.0)


def reducing(x, B, k):
    """`functools.reduce`, `operator.add` and the like; a global `partial`"""
    horner = functools.reduce(lambda total, c: total * x + c, B[0], x)
    return _doubled(horner, 1.0), functools.reduce(operator.xor, k)


def _factorial(n):
    return 1 if n < 2 else n * _factorial(n - 1)


def recursion(k):  # refused: jax dace
    """Recursion whose depth depends on data"""
    return _factorial(k[0] + 2)


_State = collections.namedtuple("_State", "place speed")


def own_class(x, B):  # refused: jax numba pythran dace
    """Classes of your own, `lru_cache`"""
    return _State(x, B[0]).speed


def other_library(x):  # refused: jax numba pythran dace
    """SciPy and other libraries"""
    return special.erf(x)
