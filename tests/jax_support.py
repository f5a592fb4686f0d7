"""Turns a few lines of NumPy into a test of the JAX translation."""

import numpy as np
import pytest

from pybench.runners.failures import Unsupported
from support import agrees, build


def floats(*shape, dtype=np.float64, seed=0):
    return np.random.default_rng([seed, *shape]).uniform(-1, 1, shape).astype(dtype)


def integers(high, *shape, dtype=np.int64, seed=0):
    return np.random.default_rng([seed, high, *shape]).integers(0, high, shape).astype(dtype)


def translates(*args, note=None, without_note=None):
    """The decorated function is the kernel: on these arguments, JAX must give NumPy's answer."""

    def as_test(kernel):
        def test():
            built = agrees("jax", kernel, *args).build
            notes = "; ".join((*built.notes, *built.warnings))
            assert note is None or note in notes
            assert without_note is None or without_note not in notes

        return test

    return as_test


def refuses(*args, saying):
    """The decorated kernel must be unsupported, in one line that gives its file and line."""

    def as_test(kernel):
        def test():
            with pytest.raises(Unsupported, match=rf"^test_\w+\.py:\d+: `.*{saying}.*$"):
                build("jax", kernel, *args)

        return test

    return as_test
