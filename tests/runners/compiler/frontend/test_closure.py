import ast
import cmath
import itertools
import math
from math import sqrt as root
from types import SimpleNamespace

import numpy
import pytest
from numpy.linalg import norm
from scipy.special import dawsn

from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.failures import Unsupported

WEIGHTS = numpy.array([1.0, 2.0, 3.0])
SETTINGS = SimpleNamespace(gain=4)
calls = 0


def flattened(function):
    """The function, rebuilt from its program alone."""
    program = collect(function)
    names = {"np": numpy, "math": math, "cmath": cmath, **program.constants}
    exec(ast.unparse(program.module()), names)
    return names[program.entry]


def weigh(x, offset=SETTINGS.gain):
    return x * WEIGHTS + offset


def test_a_program_holds_its_helpers_and_constants_however_they_are_spelt():
    shift = 0.5

    def function(x: numpy.ndarray) -> float:
        """A docstring."""
        from math import pi

        np = 2  # hides the name under which the program knows NumPy
        return norm(weigh(x)) * root(SETTINGS.gain) + numpy.sum([np * v for v in x]) + shift + pi

    assert flattened(function)(WEIGHTS) == function(WEIGHTS)


def test_two_helpers_of_one_name_stay_apart():
    def make(factor):
        def helper(x):
            return x * factor

        return helper

    double, triple = make(2), make(3)

    def function(x):
        return double(x), triple(x)

    assert flattened(function)(1) == (2, 3)


def test_text_in_a_constant_stays_text():
    label = "'\"\n); raise SystemExit #"

    def function():
        return label

    assert flattened(function)() == label


def test_a_function_that_is_written_out_is_named_and_cites_the_users_line():
    def polar(r):
        return cmath.rect(r, 0.5)

    program = collect(polar)
    assert flattened(polar)(2.0) == pytest.approx(polar(2.0))
    assert program.notes == ("rect written as a plain function",) and program.files == (__file__,)


def permutes(x):
    return itertools.permutations(x)


def from_scipy(x):
    return dawsn(x)


def counts(x):
    global calls
    calls += 1


@pytest.mark.parametrize(
    ("function", "construct"),
    [(from_scipy, "dawsn"), (counts, "global calls"), (permutes, "itertools.permutations")],
)
def test_what_no_compiler_can_read_is_unsupported_with_its_place(function, construct):
    line = function.__code__.co_firstlineno + 1
    with pytest.raises(Unsupported, match=f"test_closure.py:{line}: `{construct}`"):
        collect(function)


def test_a_function_without_source_is_unsupported():
    with pytest.raises(Unsupported, match="cannot be read"):
        collect(eval("lambda x: x"))
