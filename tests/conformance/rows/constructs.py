"""Python's constructs"""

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


def growing_list(x):
    """A list that grows with the data"""
    found = []
    for value in x:
        if value > 0.5:
            found.append(value)
    return np.array(found).sum()


def assigning_tests(x, k):
    """`:=` anywhere, also behind `and` or `or`"""
    at = k[0] % 2
    while at < 5 and (child := 2 * at + 1) < len(x):
        gap = 0.0
        if x[child] < 0.3 or (gap := x[child] - x[at]) < 0.2:
            x[at] += gap
        at = child
    else:
        x[0] += 1
    return x


def _counted_up(x):
    x[0] += 0.25
    return x[0]


def chained_comparisons(x):
    """`0 < f(x) < 1`, with one call of `f`"""
    for i in range(1, 4):
        x[i] += 1 if 0.5 < _counted_up(x) < 1.2 else -1
    return x


def boolean_values(w, n):
    """`and` and `or` as values"""
    return n[4] or 17, n[0] and n[3], w[0] / (w[1] or 2.0), n[0] > 0 and w[2] > 0


def open_ends(x):
    """A slice's end that is sometimes None: `x[a : b or None]`"""
    total = np.zeros(4)
    for shift in range(3):
        total += x[shift : shift - 2 or None]
        total += x[None if shift == 0 else 5 - shift : None if shift == 2 else 1 - shift : -1]
    return total


def none_until_found(x):
    """A variable that is None until the data give it a value"""
    best, total = None, 0.0
    for value in x:
        total += best or -1.0
        if value > 0.6 and (best is None or value > best):
            best = value
    return total


def _first_above(x, least):  # noqa: RET503
    for i in range(len(x)):
        if x[i] > least:
            return i


def searching_helper(x):
    """A helper that may reach its end, and so return None"""
    found = _first_above(x, 0.2)
    return -1.0 if found is None else x[found]


def loops_with_else(x, k):
    """`else` after `for` and `while`"""
    for i in range(len(x)):
        for j in range(k[i]):
            if x[j] > 0.7:
                break
        else:
            x[i] = -x[i]
    return x


def comprehensions(x, k):
    """Comprehensions, generator expressions, `map`, `filter`"""
    squares = sum(value * value for value in map(abs, x) if 0.2 < abs(value) < 0.8)
    return squares + sum(filter(None, k)), np.array([x[i] * j for i in range(2) for j in range(3)])


def stopping_early(x):
    """`any` and `all` stop at the item that decides"""
    return any(_counted_up(x) > 1 for _ in range(9)), x


def _weighed(first, /, *others, scale=2.0, **named):
    return scale * first + sum(others) + named["offset"]


def arguments(x):
    """Defaults, keywords, `*args`, `**keywords`, starred targets"""
    first, *rest = x[0], x[1], x[2]
    return _weighed(first, *rest, offset=x[3]) + _weighed(x[4], **{"scale": 3.0, "offset": 1.0})


def unreached_print(x):
    """A `print` that is not reached; `with np.errstate`; `del`"""
    if x.min() < 0:
        print(f"lowest level {x.min():.2f}")
    with np.errstate(divide="ignore"):
        inverse = 1 / x
    del x
    return inverse


def _shifted(x, by, gain=1.0):
    return gain * x + by


_doubled = functools.partial(_shifted, gain=2.0)


def reducing(x, B, k):
    """`functools.reduce`, `operator.add` and the like; a global `partial`"""
    horner = functools.reduce(lambda total, c: total * x + c, B[0], x)
    return _doubled(horner, 1.0), functools.reduce(operator.xor, k)


def _factorial(n):
    return 1 if n < 2 else n * _factorial(n - 1)


def narrowed_float(x):
    """Tests that bound a float on both sides"""
    level = x[0]
    if not (0 < level < 2):
        return -1.0
    return level * 3


def recursion(k):  # refused: jax dace
    """Recursion whose depth depends on data"""
    return _factorial(k[0] + 2)


def other_library(x):  # refused: jax numba pythran dace
    """The rest of SciPy, and other libraries"""
    return special.struve(1, x)
