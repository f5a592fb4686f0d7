"""Each kernel packs several constructs, since a build takes seconds."""

import math

import numpy as np
import pytest

from pybench.runners.adapters.dace.lowering.kernel import lower
from pybench.runners.compiler.pipeline import program_of
from pybench.runners.failures import Unsupported
from support import agrees

RNG = np.random.default_rng(0)
PLAIN = {"auto_optimize": False}


def test_loops_that_depend_on_earlier_iterations_keep_their_order():
    def kernel(x, taps, table):
        out = np.zeros(len(x) + len(taps))
        for i in range(len(x)):
            for j in range(len(taps)):
                out[i + j] += x[i] * taps[j]
        for t in range(1, len(table)):
            table[t, 1:] = table[t - 1, :-1] * 2
        for i in range(len(table)):
            table[i, :i] -= table[i, i]
        x[1:] += x[:-1]
        return out

    built = agrees("dace", kernel, RNG.random(400), RNG.random(90), RNG.random((9, 12)))
    assert "overlapping update buffered" in built.build.notes


def test_control_flow_on_data_around_whole_arrays():
    def relax(old, new):
        for step in range(100):
            new[1:-1] = (old[:-2] + old[2:]) / 2
            old, new = new, old
            if np.abs(new - old).max() < 0.05:
                return old, step
        return old, -1

    def kernel(x):
        x, steps = relax(x, x.copy())
        history = []
        while x.sum() > 1:
            x = x * 0.5 if x[0] > 0.1 else x * 0.9
            history.append(x[1])
        return steps, np.array(history)

    agrees("dace", kernel, RNG.random(12))


def test_numbers_keep_numpys_and_pythons_meaning():
    def kernel(n, small, single, z, scale):
        state, checksum = 1, 0xFFFF
        for byte in small:
            state = (state * 6364136223846793005 + 1) % 1000000007
            checksum = (checksum >> 1) ^ 0x8408 if (checksum ^ int(byte)) & 1 else checksum >> 1
        arrays = n // -3, n % -3, small * 3 + 200, single * scale, z**2 / (z + 1j), np.maximum(single, np.nan)
        return state, checksum, math.isqrt(state), arrays

    small, single = RNG.integers(0, 256, 20, np.uint8), RNG.random(4, np.float32)
    agrees("dace", kernel, np.arange(-4, 5) + 2**40, small, single, RNG.random(3) * 1j + 1, 0.1)


def test_masks_and_index_arrays():
    def kernel(a, index):
        a[a < 0.2] = 0
        a[[0, 2]] = a[[2, 0]]
        np.add.at(a[1], index, 1)
        kept = a[a[:, 0] > 0.3]
        kept.shape = -1
        return kept, a[index, index[::-1]], np.argmax(a, axis=0), np.histogram(a, 4)

    agrees("dace", kernel, RNG.random((6, 6)), RNG.integers(0, 6, 9))


def test_products_of_every_layout_dtype_and_size():
    def kernel(a, z, n):
        x, single = a[0], a.astype(np.float32)
        vectors = a @ x, x @ a.T, a[:, 0] @ a, x @ x
        return vectors, a @ a.T, a[:20, ::2] @ a[::2, ::2], z @ z[0], n @ n, single.T @ single

    z = RNG.random((2, 9, 9)) + 1j * RNG.random((2, 9, 9))
    agrees("dace", kernel, RNG.random((200, 200)), z, RNG.integers(0, 9, (5, 5)), options=PLAIN)


def test_sorting_transforms_and_factorisations():
    def kernel(a, x):
        definite, (q, r) = a @ a.T, np.linalg.qr(a)
        ordering = np.sort(a, 0), np.argsort(x), np.searchsorted(np.sort(x), a), np.median(x)
        solving = np.linalg.solve(definite * 1j, x[:4]), np.linalg.cholesky(definite), np.linalg.det(definite)
        spectra = np.linalg.eigvalsh(definite), np.linalg.svd(a, compute_uv=False)
        return ordering, solving, spectra, q @ r, np.fft.fft(x), np.fft.ifft(a, axis=0)

    notes = agrees("dace", kernel, RNG.random((4, 6)), RNG.random(15), options=PLAIN).build.notes
    assert {"sorting by the C++ library", "np.linalg by LAPACK", "np.median written out"} <= set(notes)


def test_functions_that_are_written_out():
    def kernel(a, k):
        x, bits = a[0], np.packbits(a > 0.5, axis=1)
        joined = (
            np.block([[a, a], [a, a]]),
            np.array_split(x, 4)[1],
            np.resize(x, (2, 4)),
            np.pad(x, 2, "wrap"),
        )
        along = np.apply_along_axis(np.cumsum, 0, a), np.unwrap(x * 20), np.unique(k, return_counts=True)
        return joined, along, bits, np.unpackbits(bits), np.divide(1, x, out=np.zeros_like(x), where=x > 0.5)

    agrees("dace", kernel, RNG.random((3, 6)), RNG.integers(0, 4, 9), options=PLAIN)


def eigenvalues(a):
    return np.linalg.eig(a)[0]


def changes_rank(a):
    if a[0, 0] > 0:
        a = a[0]
    return a


@pytest.mark.parametrize(
    ("kernel", "message"),
    [(eigenvalues, "`np.linalg.eig(a)`: eig is not lowered. Write"), (changes_rank, "Give it one type")],
)
def test_what_cannot_be_lowered_is_unsupported_with_its_line_and_a_way_out(kernel, message):
    with pytest.raises(Unsupported) as caught:
        lower(program_of(kernel), (np.eye(3),))
    assert str(caught.value).startswith(f"test_kernel.py:{kernel.__code__.co_firstlineno + 1}: ")
    assert message in str(caught.value)


def test_lists_as_queues_stacks_and_records():
    def kernel(links, x):
        order, seen = [0], np.arange(len(links)) == 0
        for node in order:
            for other in np.flatnonzero(links[node] & ~seen):
                seen[other] = True
                order.append(other)
        queue, records = list(range(len(x))), []
        while queue and queue[0] < 8:
            k = queue.pop(0)
            records += [(k + 2**60, x[k])]
        label, value = records.pop()
        joined = order[:0:-2] + x.argsort().tolist()
        return order, records, label - 2**60, value, joined, 3 in queue, np.array(records[1:])

    links = np.roll(np.eye(9, dtype=bool), 2, axis=1)
    agrees("dace", kernel, links, RNG.random(70), options=PLAIN)


def test_variables_that_start_as_none_and_containers_whose_items_are_replaced():
    def kernel(x, a):
        lowest, row, never = None, None, None
        moments, totals = [np.zeros_like(x), np.zeros_like(a)], {name: 2 * k for k, name in enumerate("ab")}
        for k in range(len(x)):
            if x[k] > 0.5 and (lowest is None or x[k] < lowest):
                lowest, row = x[k], a[k % 3] * k
            if x[k] > 2:
                never = (k, k)
            for position, gradient in enumerate((x, a)):
                moments[position] = 0.9 * moments[position] + gradient * k
            totals["b"] += x[k]
        return lowest, row, never is None, moments, totals["a"], totals["b"]

    agrees("dace", kernel, np.linspace(0, 1, 70), RNG.random((3, 4)))


def test_a_container_with_two_names_is_not_copied():
    def kernel(x):
        totals = {"sum": 0.0}
        alias = totals
        for value in x:
            totals["sum"] += value
        return alias["sum"]

    with pytest.raises(Unsupported, match="cannot be changed here"):
        lower(program_of(kernel), (np.ones(70),))


def test_pythons_own_idioms():
    def kernel(a, x):
        n, z = len(x), np.zeros(a.shape, np.complex64)
        z.real, z.imag = a, 2
        table = np.array([[x[i] * j for j in range(n - 1)] for i in range(n)])
        series = sum(9.0**k / math.factorial(k) for k in range(n))
        ranks = sorted(range(n), key=lambda i: x[i] // 0.5, reverse=True)
        pivot = max(range(n), key=lambda i: abs(x[i] - 0.5))
        mapped = (
            sum(map(abs, a.flat)),
            np.vectorize(math.erf)(a),
            dict(zip("ab", (a.item(1, 2), n), strict=True)),
        )
        return z, table, series, np.array(ranks), pivot, mapped, np.zeros(np.array(a.shape) + 1)

    agrees("dace", kernel, RNG.random((3, 4)), RNG.random(70), options=PLAIN)


def test_less_common_forms_that_are_written_out():
    def kernel(a, gaps):
        x, polyval = a[0], np.polynomial.polynomial.polyval
        missing = np.nanpercentile(gaps, [20, 70], axis=1), np.nanmedian(gaps), np.nanprod(gaps)
        curves = np.gradient(x, 0.5, edge_order=2), np.linspace(x, 2, 3), polyval(x, [1, 2]), np.polyder(x)
        tests = np.isposinf(1 + x), np.isneginf(x), np.isreal(x * 1j), np.nan_to_num(gaps * 1j)
        clipped = np.clip((x * 100).astype(np.int8), -200, len(x) * 40), np.clip(np.uint8(len(x)), -1, 3)
        return missing, curves, tests, clipped, np.piecewise(x, [x < 0.5], [np.sin, 2]), np.linalg.cond(a)

    gaps = np.where(np.eye(3, 5), np.nan, RNG.random((3, 5)))
    agrees("dace", kernel, RNG.random((5, 5)), gaps, options=PLAIN)
