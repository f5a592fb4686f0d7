import numpy as np
import pytest

MARKS = {"numba": "prange(", "pythran": "omp parallel for"}


def arguments():
    rng = np.random.default_rng(0)
    return rng.random((9, 9)), rng.random(9), rng.integers(0, 9, 9)


@pytest.mark.parametrize("compiler", MARKS)
@pytest.mark.parametrize(
    "body",
    [
        "for i in range(len(x)):\n    x[i] = A[i, k[i]] * 2",
        "for i in range(1, len(x)):\n    t = x[i - 1]\n    A[i, :] += t",
        "total = 0.0\nfor i in range(len(x)):\n    total += x[i]\nreturn total",
    ],
)
def test_an_independent_loop_gets_threads_and_is_named(translated, written, compiler, body):
    result = translated(written("A, x, k", body), *arguments(), compiler=compiler, parallel=True)
    assert MARKS[compiler] in result.source
    assert " at kernel0.py:" in result.notes


@pytest.mark.parametrize("compiler", MARKS)
@pytest.mark.parametrize(
    "body",
    [
        "for i in range(1, len(x)):\n    x[i] += x[i - 1]",
        "for i in range(len(x)):\n    x[k[i]] += 1",
        "for i in range(len(x)):\n    A[i, 0] = A[0, i]",
        "for i in range(-3, len(x)):\n    x[i] += 1",
        "y = x[::-1]\nfor i in range(len(x)):\n    x[i] = y[i]",
        "t = 0.0\nfor i in range(len(x)):\n    t += x[i]\n    x[i] = t",
        "for i in range(len(x)):\n    t = x[i]\nreturn t",
        "for i in range(len(x)):\n    if x[i] > 0.9:\n        break\n    x[i] = 0",
        "def bump(v):\n    v[0] += 1\nfor i in range(len(x)):\n    bump(x)",
        "found = [0.0]\nfor i in range(len(x)):\n    found.append(x[i])\nreturn np.array(found)",
    ],
)
def test_a_loop_whose_order_may_matter_stays_serial(translated, written, compiler, body):
    result = translated(written("A, x, k", body), *arguments(), compiler=compiler, parallel=True)
    assert MARKS[compiler] not in result.source


def test_arguments_that_overlap_keep_a_loop_serial(translated, written):
    kernel, x = written("a, b", "for i in range(len(a)):\n    a[i] = b[i] + 1"), np.arange(20.0)
    assert "prange(" in translated(kernel, x[:10], x[10:], parallel=True).source
    assert "prange(" not in translated(kernel, x[1:], x[:-1], parallel=True).source


def test_a_function_whose_loop_regrows_an_array_is_kept_from_numbas_parallel_pass(translated, written):
    body = "for i in range(len(x)):\n    x[i] += 1\nwhile len(x) < 99:\n    x = np.hstack((x, x))\nreturn x"
    assert "prange" not in translated(written("x", body), np.ones(20), parallel=True).source
