"""Each case is checked against NumPy. The count is of the arrays that its translation may allocate."""

import numpy as np
import pytest

BOTH = pytest.mark.parametrize("compiler", ["numba", "pythran"])


def arguments():
    rng = np.random.default_rng(0)
    return rng.random((6, 6)), rng.random(6), np.array([4, 0, 0, 2, -1, 3])


@BOTH
@pytest.mark.parametrize(
    ("body", "arrays"),
    [
        ("A[1:, 0] = 0.5 * (x[1:] + x[:-1])", 0),
        ("A[0, 1:] += A[3, 1:] * x[k[1:]]", 0),
        ("return np.abs(A - x).max(), np.linalg.norm(A[1:] - A[:-1]), A[:, 1] @ x[k]", 0),
        ("inside = (x > 0.2) & (x < 0.9)\nreturn (x[inside] * k[inside]).mean()", 1),
        ("inside = (x > 0.2) & (x < 0.9)\nreturn x[inside].mean()", 0),
        ("x[x > 0.5] = k[x > 0.5] * 2", 0),
        ("d = A - x\ne = d * d + d\nreturn np.sum(e / 2)", 0),
        ("def mid(f):\n    return (f[1:] + f[:-1]) / 2\nA[0, 1:] = mid(x) * mid(k)", 0),
        ("x *= 2\nx += k\nx -= x * k", 0),
        ("return np.mean((A * x).astype(np.float32), axis=0)", 1),
        ("t = x * 2\nt += k\nt = t * t\nreturn t - 1", 1),
        ("A[:] = np.maximum(A, np.minimum.outer(A[:, 2], x))", 1),
        ("x[1:] = x[:-1] * k[1:]", 1),
    ],
)
def test_loops_compute_what_would_have_been_stored(translated, written, compiler, body, arrays):
    source = translated(written("A, x, k", body), *arguments(), compiler=compiler).source
    assert sum(map(source.count, ("np.empty(", "np.full(", "np.array(", ".copy("))) <= arrays
    assert "for i0" in source


@BOTH
@pytest.mark.parametrize(
    "body",
    [
        "t = x * k\nx[2] = 7\nreturn t + x",
        "t = A[0] * k\nrow = A[0]\nrow[1:] = 0\nreturn t + 1",
        "def clear(v):\n    v[:] = 0\n    return 1\nt = x * k\nreturn clear(x) + t",
        "s = x[0]\nt = k * s\ns = s + 1\nreturn t * s",
        "t = x * k\nu = t\nt += 1\nt *= 2\nreturn u + 1",
        "y = x[1:]\nx += 1\nz = y * k[1:]\nx += 1\nreturn z",
        "t = x * k\nfor i in range(3):\n    u = t + x\n    t = u * u\n    if i == 1: break\nreturn u",
        "t = x * k\nx[:] = t[::-1] + t",
        "t = x[::-1] * k\nx[:] = t * t",
        "t = x * k\nreturn np.array([t * i for i in range(k[0])]).sum(0)",
        "c = [1.0]\nt = x * c[0]\nc[0] = 2.0\nreturn t * k",
        "x[x[::-1] > 0.5] = 0",
        "m = x > 0.3\nx[m] = x[::-1][m] + 1",
        "x[:] = x[k] + 1\nk[k] = k + 1\nx[k % 3] += x",
        "A[:] = A.T + A[0] * A[:, :1]",
        "A -= A.mean(axis=0)\nA /= A[2, 2]\nreturn A.T.sum(0), (A.T * 2).reshape(-1)",
        "def twice(v):\n    return v * v\nreturn twice(twice(x + k))",
    ],
)
def test_an_expression_is_not_moved_past_what_changes_it(translated, written, compiler, body):
    translated(written("A, x, k", body), *arguments(), compiler=compiler)


@BOTH
def test_a_recurrence_of_two_arrays_settles_on_its_types(translated, written, compiler):
    body = "last = x * 0\nfor n in range(k[0]):\n    x, last = k * x - n * last, x\nreturn x"
    translated(written("A, x, k", body), *arguments(), compiler=compiler)
