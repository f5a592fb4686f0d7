"""The table can fail, and says where."""

import numpy as np
import pytest

from conformance.checking import difference, faults_of, refusal_fault
from conformance.table import rows_in


@pytest.mark.parametrize(
    ("expected", "actual"),
    [
        (np.ones(2), np.ones(2) + 1e-8),
        (np.ones(2), np.ones(2, np.float32)),
        (np.ones(2), np.ones((2, 1))),
        (np.array([np.nan]), np.zeros(1)),
        (np.array([np.inf]), np.array([-np.inf])),
        (np.array([2**60]), np.array([2**60 + 1])),
        ((1.0, 2.0), (1.0,)),
        (np.float64(1), 1),
    ],
)
def test_a_difference_in_value_dtype_shape_or_count_is_found(expected, actual):
    assert difference(expected, actual)
    assert not difference(expected, expected)


def test_a_fault_names_its_row_and_back_end_and_spares_the_others():
    rows = list(rows_in("x + 1, np.random.default_rng().random(6) + x, y + 1", "sample"))
    (fault,) = faults_of(rows, "jax")
    assert str(fault).startswith("jax: sample: np.random.default_rng().random(6) + x: Unsupported")


def test_a_refusal_that_is_declared_and_does_not_happen_is_a_fault():
    (row,) = rows_in("x + 1  # refused: jax", "sample")
    assert "is declared as refused" in str(refusal_fault(row, "jax"))
