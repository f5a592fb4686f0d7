import numpy as np
import pytest

from pybench.runners.adapters.source import parallel_loops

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


@pytest.mark.parametrize("compiler", MARKS)
@pytest.mark.parametrize(
    "body",
    [
        "return A[1:] * x + A[:-1], A.sum(axis=1), (A * A).sum(), x[x > 0.5].mean()",
        "a, b = 0, 1.0\nfor i in range(2, len(x)):\n    a += k[i]\n    b *= x[i]\nreturn a, b",
    ],
)
def test_the_pieces_that_threads_take_make_up_the_whole(translated, written, compiler, body, monkeypatch):
    monkeypatch.setattr(parallel_loops, "_LEAST_WORK", 0)
    monkeypatch.setattr(parallel_loops, "_MOST_PIECES", 4)
    result = translated(written("A, x, k", body), *arguments(), compiler=compiler, parallel=True)
    assert MARKS[compiler] in result.source


def test_threads_start_only_where_there_is_work_enough(translated, written):
    namespace, kernel = {}, written("A", "A[:] = A * A + 1")
    exec(translated(kernel, np.ones((2, 2)), parallel=True).source, namespace)
    started = []
    namespace["prange"] = lambda count: started.append(count) or ()
    for side in (100, 1000):
        namespace["kernel"](np.ones((side, side)))
    assert started == [256]


def test_a_loop_that_calls_blas_leaves_the_threads_to_it(translated, written):
    kernel = written("A, B", "for i in range(len(B)):\n    B[i, 0] = (A @ A)[0, 0]")
    assert "prange" not in translated(kernel, np.ones((9, 9)), np.ones((9, 9)), parallel=True).source
