"""The definitions are plain Python, so whole ranges and every keyword are compared without a build."""

import itertools

import numpy as np
import pytest
from scipy import fft, integrate, linalg, ndimage, signal, special
from scipy.spatial import distance

from pybench.runners.compiler.library import lookup

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")

RNG = np.random.default_rng(0)
POSITIVE = np.concatenate([np.geomspace(1e-300, 1e-3, 40), np.geomspace(1e-3, 700, 400), [1e4, 1e9, np.inf]])
REAL = np.concatenate([POSITIVE, -POSITIVE, [0.0, 1.0, -1.0, -2.0, np.nan]])
SHARES = np.concatenate([REAL, 1 - POSITIVE, np.linspace(0, 1, 201), 0.5 + POSITIVE])
SHAPES = np.geomspace(0.01, 300, 23)
WITHOUT_CANCELLING = """erf erfc erfcx ndtr log_ndtr gamma gammaln rgamma exp1 expit log_expit softplus exprel
entr i0e i1e k0 k1 k0e k1e"""
MODES = ("reflect", "constant", "nearest", "mirror", "wrap", "grid-wrap", "grid-mirror", "grid-constant")


def assert_same(function, *args, rtol=1e-12, atol=1e-13, **keywords):
    expected, found = function(*args, **keywords), lookup.definition_for(function)(*args, **keywords)
    pairs = zip(expected, found, strict=True) if isinstance(expected, tuple) else [(expected, found)]
    for wanted, got in pairs:
        np.testing.assert_allclose(got, wanted, rtol, atol, err_msg=f"{keywords}", strict=True)


@pytest.mark.parametrize("name", WITHOUT_CANCELLING.split())
def test_a_function_of_one_number_keeps_its_relative_accuracy_over_the_whole_line(name):
    assert_same(getattr(special, name), REAL, rtol=5e-13, atol=1e-305)


@pytest.mark.parametrize("name", ["erfinv", "erfcinv", "ndtri", "logit"])
def test_an_inverse_keeps_its_relative_accuracy_in_the_middle_and_the_tails(name):
    assert_same(getattr(special, name), SHARES, rtol=2e-14, atol=0)


@pytest.mark.parametrize("name", ["j0", "j1", "y0", "y1", "i0", "i1", "digamma"])
def test_a_function_with_zeros_is_exact_to_rounding(name):
    assert_same(getattr(special, name), REAL[~(abs(REAL) > 700)], rtol=1e-13, atol=1e-14)


def test_functions_of_several_numbers_agree_over_a_grid():
    for function in (special.beta, special.betaln, special.gammainc, special.gammaincc, special.rel_entr):
        assert_same(function, SHAPES[:, None], SHAPES * 1.1, rtol=2e-12, atol=1e-305)
    assert_same(
        special.betainc, SHAPES[:, None, None], SHAPES[:, None], np.linspace(0, 1, 8), rtol=2e-12, atol=1e-305
    )
    assert_same(special.beta, np.array([-2.5, -0.3, 4.1])[:, None], np.array([-1.2, 0.7, 40.0]))
    assert_same(special.comb, np.arange(-2, 40)[:, None], np.arange(-2, 40), rtol=1e-15, atol=0)
    assert_same(special.logsumexp, np.array([0.0, -40.0]), atol=0)


@pytest.mark.parametrize("mode", MODES)
def test_filters_treat_the_edges_as_scipy_does(mode):
    image = RNG.random((5, 7))
    for shape, origin in itertools.product([(3, 3), (4, 6), (5, 9)], [0, 1, (-1, 0)]):
        for function in (ndimage.convolve, ndimage.correlate):
            assert_same(function, image, RNG.random(shape), mode=mode, cval=2.0, origin=origin)
        assert_same(ndimage.uniform_filter, image, shape, mode=mode, cval=2.0, origin=origin)
    for order in range(4):
        assert_same(ndimage.gaussian_filter, image, (0.7, 3), order, mode=mode, cval=2.0)
    assert_same(ndimage.laplace, RNG.integers(0, 255, (5, 7), np.uint8), mode=mode)


@pytest.mark.parametrize("mode", ["full", "same", "valid"])
def test_convolutions_keep_the_part_that_scipy_does(mode):
    for first, second in itertools.permutations([(6, 7), (3, 4), (2, 3)], 2):
        a, b = RNG.random(first), RNG.random(second) + 1j
        for function in (signal.convolve, signal.correlate, signal.fftconvolve):
            assert_same(function, a, b, mode=mode)
        for function, boundary in itertools.product(
            (signal.convolve2d, signal.correlate2d), ("fill", "wrap", "symm")
        ):
            assert_same(function, a, b.real, mode=mode, boundary=boundary)
    assert_same(signal.convolve, RNG.random(900), RNG.random(301), mode=mode)
    assert_same(signal.fftconvolve, RNG.random((3, 9)), RNG.random((1, 4)), mode=mode, axes=1)


@pytest.mark.parametrize("function", [fft.dct, fft.idct, fft.dst, fft.idst])
def test_every_cosine_and_sine_transform_has_scipys_scale(function):
    for kind, norm, n in itertools.product([1, 2, 3, 4], [None, "ortho", "forward"], [None, 4]):
        assert_same(function, RNG.random((5, 3)), type=kind, norm=norm, n=n, axis=0)


def test_solvers_read_the_triangle_and_the_band_that_scipy_does():
    a, b = RNG.random((7, 7)) + 1j * RNG.random((7, 7)), RNG.random((7, 2))
    dominant = a + np.diag(9 - np.diag(a))
    for lower in (False, True):
        for kind in ("pos", "sym", "her", "lower triangular"):
            assert_same(linalg.solve, dominant, b, lower=lower, assume_a=kind)
        for trans in (0, 1, 2):
            assert_same(linalg.solve_triangular, a, b, trans=trans, lower=lower)
            assert_same(linalg.lu_solve, linalg.lu_factor(a), b, trans=trans)
        assert_same(linalg.cho_factor, dominant, lower=lower)
        assert_same(linalg.cho_solve, linalg.cho_factor(dominant, lower), b)
    assert_same(linalg.lu_factor, a[:, :4])
    for below, above in itertools.product(range(3), repeat=2):
        assert_same(linalg.solve_banded, (below, above), a[: below + above + 1], b)


def test_the_remaining_forms_agree():
    a, grid = RNG.random((4, 7)), np.cumsum(RNG.random(7))
    assert_same(signal.lfilter, [1, 2, 3], [2, 0.5, 0.1, 0.2], a, zi=a[:, :3])
    assert_same(signal.lfilter, [3.0], [2], np.arange(5))
    assert_same(signal.sosfilt, signal.butter(5, 0.2, output="sos"), a, axis=0)
    for count in (3, 4, 7):
        assert_same(integrate.simpson, a[:, :count], grid[:count])
    for target, real in itertools.product(range(70), (False, True)):
        assert_same(fft.next_fast_len, target, real=real)
    assert_same(distance.pdist, a, "minkowski", p=1.5)
