import pytest

from pybench.runners.adapters.dace.overflow import refuse_wide_integers
from pybench.runners.failures import Unsupported
from pybench.runners.frontend.closure import collect
from support import build


def series(n):
    factorial, total, state = 1, 0.0, 2**62
    for k in range(1, n):
        state = state * state % 1000003
        factorial *= k
        total += 20.0**k / factorial
    return total, state


def test_an_integer_that_outgrows_64_bits_explains_a_wrong_answer():
    with pytest.raises(Unsupported, match=r"test_overflow.py:13: `factorial \*= k`: .* outgrows 64 bits"):
        build("dace", series, 30).compiled.diagnose()


def test_integers_that_fit_or_are_taken_modulo_explain_nothing():
    assert refuse_wide_integers(collect(series), (20,)) is None
