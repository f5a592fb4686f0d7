"""One example for each row of docs/supported-numpy.md, whose first cell is the docstring.

Each takes a vector `x` and a square matrix `A` of the same length, and a vector of indices `index`.
"""

import collections
import functools
import itertools
import math
import operator

import numpy as np
from scipy import special


def writes(x, A, index):
    """Writes: slices, augmented, overlapping, strided"""
    x[1:] += x[:-1]
    x[::2] = 0.5
    return x


def _clear(row):
    row[0] = 0.0


def views(x, A, index):
    """Writes through views and helpers"""
    _clear(A[1])
    column = A[:, 2]
    column *= 2.0
    return A


def computed_indices(x, A, index):
    """Reads and writes at computed indices"""
    x[index[0]] = 3.0
    return x[index]


def out_argument(x, A, index):
    """`out=`"""
    np.multiply(x, 2.0, out=x)
    return x


def range_loops(x, A, index):
    """`range` loops: nested, triangular, backwards, bounds from data"""
    for i in range(len(x) - 1, 0, -2):
        for j in range(index[i], i):
            x[i] += A[i, j]
    return x


def row_loops(x, A, index):
    """`enumerate`, `zip`, loops over rows"""
    for i, (row, k) in enumerate(zip(A, index)):  # noqa: B905
        x[i] = row[k]
    return x


def iteration_tools(x, A, index):
    """`for` over `itertools.product`, `combinations` or `count`"""
    for i, j in itertools.combinations(range(len(x)), 2):
        x[i] += A[i, j]
    return x


def varying_slices(x, A, index):
    """Slices whose length varies"""
    for i in range(1, len(x)):
        x[i] -= np.sum(A[i, :i] * x[:i])
    return x


def control_flow(x, A, index):
    """`if`, `while`, `break`, `continue`, early `return`"""
    i = 0
    while i < len(x) - 1:
        i += 1
        if x[i] < 0.3 or x[i] > 2.0:
            continue
        if x[i] > 0.95:
            break
        if A[i, 0] > 0.9:
            return x[i]
    return x[0]


def scalar_functions(x, A, index):
    """Conditional expressions, `min`, `max`, `abs`, `math.*`"""
    return math.sqrt(max(x[0], abs(x[1]))) if x[2] > 0.5 else min(math.exp(x[3]), 2.0)


def widening(x, A, index):
    """An accumulator that starts as integer 0"""
    total = 0
    for value in x:
        total += value
    return total


def integers(x, A, index):
    """Flooring `//` and `%`, bit operations"""
    return (index - 5) // 3 + (index - 5) % 4 + ((index << 2) ^ 5)


def complex_numbers(x, A, index):
    """Complex numbers"""
    return (x + 1j) * (x - 2j)


def masks(x, A, index):
    """Boolean masks: writes and reductions"""
    x[x > 0.7] = 0.0
    return x[x > 0.2].sum()


def reductions(x, A, index):
    """Reductions with `axis=` and `keepdims=`"""
    return A.max(axis=1, keepdims=True) - np.mean(A * x, axis=0)


def products(x, A, index):
    """`@`, `dot`, `outer`, `einsum`"""
    return np.einsum("ij,j->i", np.outer(x, x), A @ x)


def sorting(x, A, index):
    """`sort`, `argsort`, `searchsorted`"""
    return np.searchsorted(np.sort(x), 0.5) + np.argsort(x)


def counting(x, A, index):
    """`histogram`, `cumsum`"""
    return np.cumsum(np.histogram(x, 4)[0])


def solving(x, A, index):
    """`linalg.solve`, `inv`, `cholesky`"""
    return np.linalg.solve(A + 4.0 * np.eye(len(x)), x)


def fourier(x, A, index):
    """`fft`"""
    return np.fft.fft(x)


def masked_result(x, A, index):
    """Returning an array whose length depends on data"""
    return x[x > 0.5]


def growing_list(x, A, index):
    """A list that grows with the data"""
    found = []
    for value in x:
        if value > 0.5:
            found.append(value)
    return np.array(found).sum()


def assigning_tests(x, A, index):
    """`:=` in the test of a `while` or an `if`"""
    at = index[0] % 2
    while at < 7 and (child := 2 * at + 1) < len(x):
        if x[child] > 0.1 and (gap := x[child] - x[at]) < 0.9:
            x[at] += gap
        at = child
    return x


def _shifted(x, by, gain=1.0):
    return gain * x + by


_doubled = functools.partial(_shifted, gain=2.0)


def reducing(x, A, index):
    """`functools.reduce`, `operator.add` and the like; a global `partial`"""
    horner = functools.reduce(lambda total, c: total * x + c, A[0], x)
    return _doubled(horner, 1.0), functools.reduce(operator.xor, index)


def _factorial(n):
    return 1 if n < 2 else n * _factorial(n - 1)


def recursion(x, A, index):
    """Recursion whose depth depends on data"""
    return _factorial(index[0] + 2)


_State = collections.namedtuple("_State", "place speed")


def own_class(x, A, index):
    """Classes of your own, `lru_cache`"""
    return _State(x, A[0]).speed


def other_library(x, A, index):
    """SciPy and other libraries"""
    return special.erf(x)
