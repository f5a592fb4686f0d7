import inspect
import re

import numpy as np
import pytest

from cli_support import pybench, rows, runs, write_kernels
from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.known_limits import refuse_known_limits
from pybench.runners.failures import Unsupported


def series(n):
    factorial, total, state = 1, 0.0, 2**62
    for k in range(1, n):
        state = state * state % 2**32
        factorial *= k
        total += 20.0**k / factorial
    return total, state


def test_an_integer_that_outgrows_64_bits_makes_a_wrong_answer_unsupported(tmp_path):
    body = f"@kernel(inputs=lambda rng: (30,))\n{inspect.getsource(series)}"
    write_kernels(tmp_path / "k.py", body)
    pybench(tmp_path, "run", "-k", "k.py", "-f", "numba,dace", "--quick", "--no-plots", expect=3)
    for row in rows(runs(tmp_path)[0]):
        assert row["status"] == "unsupported"
        assert re.match(r"k.py:13: .*this Python integer outgrows 64 bits", row["message"])


def test_a_product_that_wraps_before_its_remainder_is_taken_explains_a_wrong_answer():
    def kernel(n):
        return n * n % 1000003

    with pytest.raises(Unsupported, match=r"`n \* n`: this Python integer outgrows"):
        refuse_known_limits(collect(kernel), (2**40,))


def test_integers_that_fit_or_are_masked_explain_nothing():
    assert refuse_known_limits(collect(series), (20,)) is None


def test_a_write_that_numpy_loses_in_a_copy_explains_a_wrong_answer():
    def kernel(a):
        doubled = a.T * 2
        doubled.reshape(-1)[::2] = 0
        return doubled

    refuse_known_limits(collect(kernel), (np.ones((2, 3), order="F"),))
    with pytest.raises(Unsupported, match="Fortran order"):
        refuse_known_limits(collect(kernel), (np.ones((2, 3)),))
