import numpy as np
import pytest

from pybench.runners.failures import Wrong
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.evidence import require_evidence, weaknesses
from pybench.runners.measure.validation import run_reference


def reference(function, seed=0):
    with np.errstate(all="ignore"):
        return run_reference(function, Snapshot((np.random.default_rng(seed).random(100),)))


def spoil_inside(x):
    x[1:-1] = np.nan


@pytest.mark.parametrize("function", [lambda x: np.log(-x), lambda x: x / 0, spoil_inside])
def test_an_answer_without_a_finite_value_has_nothing_to_check(function):
    with pytest.raises(Wrong, match="nothing to check: NumPy's answer is NaN or infinite"):
        require_evidence(reference(function))


@pytest.mark.parametrize(
    ("function", "fact"),
    [
        (lambda x: np.where(x > 2, x, 0.0), "zero everywhere"),
        (lambda x: np.minimum(x + 1, 1), "the same for inputs from another seed"),
        (lambda x: (x * 2, np.log(-x)), "NaN or infinite nearly everywhere"),
        (lambda x: x + 0, "equals an input"),
    ],
)
def test_an_answer_that_proves_little_earns_a_warning(function, fact):
    (warning,) = weaknesses(reference(function), reference(function, seed=1))
    assert warning.startswith("warning: ") and fact in warning


def test_an_ordinary_answer_earns_none():
    assert weaknesses(reference(np.sqrt), reference(np.sqrt, seed=1)) == []
