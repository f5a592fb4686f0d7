import numpy as np
import pytest

from pybench.runners.adapter import Outputs
from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.evidence import require_evidence
from pybench.runners.measure.validation import run_reference


def check(expected, actual, **tolerances):
    run_reference(lambda: expected, Snapshot(()), **tolerances).check(Outputs(actual, ()))


def double(a, out):
    out[:] = 2 * a


def test_doing_nothing_is_wrong_and_names_the_argument():
    reference = run_reference(double, Snapshot((np.ones(4), np.zeros(4))))
    with pytest.raises(Wrong, match="argument out differs from NumPy in 4 of 4 values"):
        reference.check(Outputs(None, reference.inputs.fresh()))


def test_changing_an_argument_that_numpy_leaves_alone_is_wrong():
    reference = run_reference(double, Snapshot((np.ones(4), np.zeros(4))))
    with pytest.raises(Wrong, match="argument a differs"):
        reference.check(Outputs(None, (np.full(4, 2.0), np.full(4, 2.0))))


def average_neighbours(a):
    a[1:-1] = (a[:-2] + a[2:]) / 2


@pytest.mark.parametrize("function", [average_neighbours, lambda a: None, lambda a: a, lambda a: ()])
def test_a_fixed_point_or_no_output_leaves_nothing_to_check(function):
    with pytest.raises(Wrong, match="nothing to check"):
        require_evidence(run_reference(function, Snapshot((np.linspace(0, 1, 50),))))


def test_an_error_is_shown_with_its_size_and_place():
    actual = np.ones((3, 4))
    actual[2, 1] = 1.5
    with pytest.raises(Wrong, match=r"1 of 12 values; worst at \[2, 1\]: 1.5 instead of 1.0 \(off by 0.5\)"):
        check(np.ones((3, 4)), actual)


@pytest.mark.parametrize(
    ("expected", "actual", "complaint"),
    [
        ((1.0, 2.0), (1.0,), "a tuple of 1"),
        (np.ones(3), None, "is nothing"),
        (np.ones((3, 1)), np.ones(3), "has shape"),
        (np.ones(3, "f4"), np.ones(3), "has dtype float64"),
        (np.float64(3), 3, "has dtype int64"),
        (np.array([1.0, 2.0]), np.array([1.0, np.nan]), "nan instead of 2.0"),
        (np.array([1.0, np.nan]), np.array([1.0, 2.0]), "2.0 instead of nan"),
        (np.array([np.inf]), np.array([-np.inf]), "-inf instead of inf"),
        (np.array([1e308]), np.array([np.inf]), "inf instead of"),
        (np.array([2**62]), np.array([2**62 + 1]), "differs"),
        (np.full(3, 1e-10), np.zeros(3), "differs"),
        (np.array([1e12, 1.0, 1.0]), np.array([1e12, 1.0, 2.0]), "differs"),
        (np.array([1 + 1j]), np.array([1 - 1j]), "differs"),
        (np.array([True]), np.array([False]), "differs"),
        (np.linspace(1, 2, 99), np.linspace(1, 2, 99).astype("f4").astype("f8"), "differs"),
    ],
)
def test_count_shape_dtype_and_values_must_agree(expected, actual, complaint):
    with pytest.raises(Wrong, match=complaint):
        check(expected, actual)


@pytest.mark.parametrize("dtype", ["f4", "f8"])
def test_a_sum_in_another_order_agrees_and_one_that_lacks_a_term_does_not(dtype):
    terms = np.random.default_rng(0).standard_normal((1000, 200)).astype(dtype)
    check(terms.sum(axis=0), terms[::-1].cumsum(axis=0)[-1])
    with pytest.raises(Wrong):
        check(terms.sum(axis=0), terms[1:].sum(axis=0))


def test_a_kernels_own_tolerances_replace_the_derived_ones():
    check(np.ones(3), np.full(3, 1.001), rtol=1e-2)
    with pytest.raises(Wrong):
        check(np.ones(3), np.full(3, 1 + 1e-12), rtol=0, atol=0)
