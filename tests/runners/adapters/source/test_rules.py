import numpy as np
import pytest

from pybench.runners.failures import Unsupported

BOTH = pytest.mark.parametrize("compiler", ["numba", "pythran"])


def arguments():
    rng = np.random.default_rng(0)
    return rng.random((6, 6)), rng.random(6), np.array([4, 0, 0, 2])


@BOTH
@pytest.mark.filterwarnings("ignore:overflow", "ignore:Setting the shape")
@pytest.mark.parametrize(
    ("body", "note"),
    [
        ("return A.mean(axis=0, keepdims=True)", "np.mean(axis=, keepdims=) by a helper"),
        ("total = 0\nfor v in x:\n    total += v\nreturn total", "changes type is split"),
        ("x[1:] = x[:-1]", "may overlap"),
        ("np.multiply(x, 2, out=x)", "out= as an assignment"),
        ("A[k, k] += 1\nreturn A[A > 0.5], A[k[:, None], k]", "indexing as loops"),
        ("np.add.at(x, k, 1.0)", "np.add.at as a loop"),
        ("B = A + 1\nB.shape = 36\nreturn B[::5]", "assignment to .shape"),
        ("return np.float32(x[0]) * 0.1", "float32"),
        ("return k.astype(np.uint8) * 200 // 3", "array expressions as loops"),
        ("for axis in (0, 1):\n    A += np.roll(A, 1, axis)", "unrolled"),
        ("t = [[0] * len(x) for _ in x]\nt[1][2] = x[0]\nreturn t[0][0] + x[0]", "list starts with"),
        ("return max(range(6), key=lambda i: A[i, 0])", "max(key=) by a helper"),
        ("y = np.divide(1, x, out=np.zeros(6), where=x > 0.5)\nreturn y", "out= as an assignment"),
        ("return np.divide(1, x, out=np.zeros(6), where=x > 0.5)", "out=(where=) by a helper"),
        ("for _ in x:\n    k = (k > 0).astype(np.int8)\nreturn k", "changes type is split"),
        ("d = {'n': 0, 'x': x}\nfor v in x:\n    d['n'] += v\nreturn d['n']", "changes type is split"),
        ("at = None\nfor i in k:\n    at = (i, 1)\nreturn A[at]", "changes type is split"),
        ("return np.einsum('ij,j', A, x)", "np.einsum as loops"),
    ],
)
def test_a_rewrite_keeps_the_answer_and_is_named(translated, written, compiler, body, note):
    assert note in translated(written("A, x, k", body), *arguments(), compiler=compiler).notes


@BOTH
def test_a_recursive_call_is_typed_by_a_base_case_that_follows_it(translated, compiler):
    def coarsened(u):
        if len(u) > 2:
            u = u + np.pad(coarsened(u[::2]), (0, len(u) // 2))
        return u

    assert "np.pad(" not in translated(coarsened, np.arange(8.0), compiler=compiler).source


@BOTH
def test_what_a_compiler_takes_is_left_as_it_was_written(translated, written, compiler):
    line = "x * x + x * A[0, 1]"
    result = translated(written("A, x, k", f"return {line}"), *arguments(), compiler=compiler)
    assert line in result.source
    assert not result.notes


@BOTH
def test_closures_containers_and_optional_values_become_plain_arguments(translated, compiler):
    def kernel(fields, settings, mode="twice", limit=None):
        first, second = fields

        def scaled(values):
            return values * settings["gain"]

        best = None
        for value in first:
            if best is None or value > best:
                best = value
        return {"sum": scaled(first + second) if mode == "twice" and limit is None else first, "best": best}

    _, x, _ = arguments()
    assert (
        "def kernel(fields_part0" in translated(kernel, (x, x + 1), {"gain": 2.0}, compiler=compiler).source
    )


def test_a_deep_nest_is_split_for_pythran_with_its_totals_handed_back(translated):
    def kernel(A):
        total = 0.0
        for a in range(len(A)):
            for b in range(a):
                for c in range(b):
                    for d in range(c):
                        for e in range(d + 1):
                            total += A[a, b] * A[c, d] + e
                            A[d, e] += 1
        return total

    result = translated(kernel, arguments()[0], compiler="pythran")
    assert "split into functions" in result.notes
    assert "total = kernel_loops0(" in result.source


@pytest.mark.parametrize(
    ("compiler", "body", "line", "advice"),
    [
        ("numba", "try:\n    x += 1\nexcept ValueError:\n    pass", 3, "no `try`"),
        ("numba", "y = A if x[0] > 0 else x\nreturn y", 3, "Use a variable for each"),
        ("numba", "np.einsum('ii->i', A)[:] *= 2", 3, "Index the array itself"),
        ("numba", "d = {'n': 0.0}\ne = d\nd['n'] += x[0]\nreturn e['n']", 5, "Use variables"),
        ("numba", "A[1:, 1:].flat[::6] = 0", 3, "Index the array itself"),
        ("pythran", "pairs = x[2:].reshape(2, 2)\npairs[0] = 0", 4, "Reshape the whole array"),
        ("pythran", "row = A[0]\nfor i in k:\n    row[0] = 1\n    row = A[i]", 3, "Index the array itself"),
    ],
)
def test_a_refusal_gives_the_users_line_and_another_way(translated, written, compiler, body, line, advice):
    with pytest.raises(Unsupported, match=rf"^kernel0\.py:{line}: `.*`: .*{advice}"):
        translated(written("A, x, k", body), *arguments(), compiler=compiler)
