"""What compiled code cannot do as Python does is refused in the call that meets it, and in no other."""

import numpy as np
import pytest

from pybench.runners.failures import Unsupported
from support import agrees


def series(counts):
    factorial, previous, current, digest = 1, 0, 1, 7
    for k in range(1, counts[0]):
        factorial *= k
    for k in range(counts[1]):
        previous, current = current, previous + current
        digest = (digest * 1099511628211 + k) & 0xFFFFFFFFFF
    best = None
    for k in range(len(counts)):
        if counts[k] > 0 and (best is None or counts[k] > counts[best]):
            best = k
    if counts[3]:
        print("count {}".format(counts[3]))  # noqa: UP032 - no compiler has this form
    return factorial, previous, digest, 3 ** int(counts[2]), best


@pytest.mark.parametrize("framework", ["jax", "numba", "pythran", "dace"])
def test_a_call_that_python_would_answer_otherwise_is_unsupported_with_its_line(framework):
    built = agrees(framework, series, np.array([5, 10, 2, 0]))
    built.check(np.array([21, 90, 39, 0]))
    first = series.__code__.co_firstlineno
    for counts, line, reason in [
        ([22, 1, 1, 0], 3, "outgrows 64 bits"),
        ([1, 95, 1, 0], 5, "outgrows 64 bits"),
        ([1, 1, 40, 0], 13, "outgrows 64 bits"),
        ([1, 1, 1, 1], 12, "this print is reached"),
        ([0, 0, 0, 0], 13, "None"),
    ]:
        with pytest.raises(Unsupported, match=rf"test_later_calls\.py:{first + line}: .*{reason}"):
            built.check(np.array(counts))
