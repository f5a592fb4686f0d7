"""One build, called with many later inputs, does all that NumPy does: it answers, writes and raises alike."""

import warnings

import numpy as np
import pytest
from hypothesis import HealthCheck, example, given, settings
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

import pybench
from pybench.suite.api import builds


class Diverged(ArithmeticError):
    pass


def survey(x, out, where, a, shift):
    assert shift != 3, f"{shift} is reserved"
    if np.any(x < -8):
        raise ValueError(f"the lowest level is {x.min():.1f}")
    picked = x[where] + np.take(x, where[0])
    for i in range(len(x) - 2):
        out[i] += x[i + shift]
    for k in range(len(where)):
        out[where[k] + 1] += 1
    level, steps = x[0], 0
    while abs(level) > 1:
        level, steps = level * (0.5 if level < 7 else 1.0), steps + 1
        if steps > 9:
            raise Diverged(steps)
    out[:] = out * x + x[x > -4].max()
    return picked, level, np.linalg.cholesky(a), np.linalg.solve(a - 1, x[:2])


def usual():
    return np.arange(5.0), np.ones(5), np.array([0, 2, -1]), np.array([[3.0, 1], [1, 3]]), 1


def but(**changes):
    names = ("x", "out", "where", "a", "shift")
    return tuple((dict(zip(names, usual(), strict=True)) | changes).values())


@st.composite
def inputs(draw, lengths):
    def mostly(ordinary, awkward):
        return st.integers(0, 11).flatmap(lambda pick: ordinary if pick else awkward)

    length = draw(lengths)
    numbers = mostly(st.integers(-6, 6).map(float), st.sampled_from([np.nan, -9.0, 8.0, -0.0, 0.25]))
    indices = mostly(st.integers(-3, 2), st.sampled_from([length - 1, length, -length - 1, 2**40, -(2**62)]))
    low, high = draw(st.integers(-2, 2)), draw(mostly(st.integers(3, 5), st.sampled_from([2, 1, 0, np.nan])))
    return (
        draw(arrays(float, length, elements=numbers, fill=st.nothing())),
        np.ones(draw(mostly(st.just(length), lengths))),
        draw(arrays(np.int64, 3, elements=indices, fill=st.nothing())),
        np.array([[high, low], [low, high]], float),
        draw(mostly(st.integers(1, 2), st.sampled_from([3, 4, -99, 2**61, 2**70]))),
    )


def outcome(function, args):
    args = [arg.copy() if isinstance(arg, np.ndarray) else arg for arg in args]
    try:
        return function(*args), args
    except Exception as error:
        return (type(error).__name__, str(error)), args


@pytest.mark.parametrize("framework", ["jax", "numba", "pythran", "dace"])
def test_later_inputs_give_numpys_answer_or_its_exception(framework, monkeypatch):
    compiled = pybench.compile(survey, usual(), framework)
    # JAX compiles for each shape, and DaCe for each way in which the lengths compare.
    lengths = st.integers(0, 9) if framework in ("numba", "pythran") else st.just(5)
    monkeypatch.setattr(builds, "run_reference", lambda *_: pytest.fail("it was validated again"))
    if framework == "dace":
        monkeypatch.undo()

    @settings(max_examples=150, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
    @given(inputs(lengths))
    @example(but(shift=3))
    @example(but(shift=4))
    @example(but(x=-np.arange(7.0, 12)))
    @example(but(x=np.full(5, 8.0)))
    @example(but(x=np.full(5, -5.0)))
    @example(but(where=np.array([0, 4, 1])))
    @example(but(where=np.array([0, 2**40, 1])))
    @example(but(a=-np.eye(2)))
    @example(but(a=np.array([[2.0, 0], [0, 2]])))
    def check(args):
        expected = outcome(survey, args)
        with warnings.catch_warnings():
            is_ordinary = np.isfinite(args[0]).all() and np.isfinite(args[3]).all()
            warnings.filterwarnings("error" if is_ordinary else "ignore", ".* falls back")
            found = outcome(compiled, args)
        for ours, numpys in zip((*found[0], *found[1]), (*expected[0], *expected[1]), strict=True):
            assert type(ours) is type(numpys)
            if isinstance(numpys, str | int):
                assert ours == numpys
            else:
                np.testing.assert_allclose(ours, numpys, 1e-12, 1e-14, strict=True)

    check()
