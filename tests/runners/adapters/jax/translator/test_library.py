import cmath
import math

import numpy as np

from jax_support import floats, integers, refuses, translates


@translates(floats(4, dtype=np.float32), integers(99, 4, dtype=np.int32), 0.5, np.float64(2), 3)
def test_dtypes_are_numpys(single, whole, python_float, numpy_float, python_int):
    scaled = single * python_float, single * numpy_float, whole * python_int, whole * python_float
    mixed = single + whole, whole / 2, np.sqrt(whole), whole.sum(), whole.mean(), single * 1j
    return scaled, mixed, np.where(whole > 3, single, 0), single @ whole, np.concatenate([single, whole])


@translates(integers(256, 9, dtype=np.uint8), integers(19, 9) - 9)
def test_integer_arithmetic_wraps_and_floors(data, n):
    hashed = n.astype(np.uint64) * np.uint64(0x9E3779B97F4A7C15) >> np.uint64(7)
    return data + 200, data * data, data > 300, ~data << 1, n // 4, n % -4, n**3, divmod(n, 2.5), hashed


@translates(np.ones(3), np.array([2**40]), np.array(2.0))
def test_no_precision_is_lost(x, large, zero_dimensional):
    zero_dimensional += 1
    return (x + 1e-10) - 1.0, large + 1


@translates(0.3, 7)
def test_math_on_traced_scalars(x, n):
    z = cmath.exp(complex(x, n))
    reals = math.atan2(x, n), math.log(n, 2), math.erf(x), math.hypot(x, n), math.ceil(x), n / 2, abs(z)
    return reals, math.isqrt(n), math.gcd(n, 21), math.factorial(n), n.bit_length(), z.conjugate()


@translates(3, 4, 2.0)
def test_an_argument_that_decides_a_shape(rows, columns, top):
    i, j = np.mgrid[0:rows, 0:columns]
    padded = 2 ** int(np.ceil(np.log2(rows)))
    table = np.fromfunction(lambda r, c: r * c, (rows, columns))
    return i * np.linspace(0, top, columns) + j + table, np.eye(padded), np.r_[top, 0:rows]


@translates(floats(4, 4) + 4 * np.eye(4), floats(4))
def test_linear_algebra_and_fourier_transforms(a, b):
    solved = np.linalg.solve(a, b), np.linalg.cholesky(a @ a.T), np.linalg.eigvalsh(a + a.T)
    return solved, np.fft.irfft(np.fft.rfft(b)), np.einsum("ij,j", a, b), np.linalg.norm([b[0], b[1]])


@translates(floats(12), np.array([0, 3, 3, 8]))
def test_ufunc_methods(x, starts):
    segments = np.add.reduceat(x, starts), np.maximum.reduceat(x, starts[::-1])
    return np.subtract.outer(x, x[:3]), np.maximum.accumulate(x), np.logical_or.reduce(x > 0), segments


@translates(floats(50), floats(50, seed=1))
def test_histograms(x, weights):
    return np.histogram(x, 7), np.histogram(x, 4, (0, 1), weights=weights), np.histogram(x, [-1, 0, 0.5])


@translates(floats(5, 6))
def test_read_only_views_see_later_writes(a):
    windows = np.lib.stride_tricks.sliding_window_view(a, (2, 3))
    diagonal = a.diagonal()
    a *= 2
    return windows.sum(axis=(2, 3)), diagonal + 1, np.moveaxis(windows, 0, -1)[0]


@translates(floats(6, 5))
def test_functions_without_a_rule_use_their_twin(a):
    shaped = np.pad(a, 1, mode="edge"), np.tile(a[0], 2), np.gradient(a), np.sum([a, a], axis=0)
    return shaped, np.percentile(a, [10, 50]), a.argsort(kind="stable"), np.polyval([1, 2], a), np.cov(a)


@translates(floats(3, 4))
def test_functions_are_values(a):
    def apply(function, *rest, scale=2):
        first, *others = rest
        return function(first) * scale + len(others)

    rows = np.apply_along_axis(lambda row: row - row.max(), 1, a)
    return apply(np.tanh, a, 1, scale=3), rows, {name: f(a) for name, f in [("low", np.min)]}


@refuses(floats(3), saying="Give default_rng a seed")
def test_random_numbers_without_a_seed_are_refused(x):
    return x + np.random.default_rng().random(3)


@refuses(floats(3), saying="JAX has no busday_count")
def test_a_function_that_jax_lacks_is_named(x):
    return np.busday_count(x, x)


@translates(integers(256, 40, dtype=np.uint8), 12345)
def test_python_integers_may_use_all_64_bits(data, state):
    digest, draws = 0xCBF29CE484222325, np.zeros(40)
    for i, byte in enumerate(data):
        digest = ((digest ^ int(byte)) * 0x100000001B3) & 0xFFFFFFFFFFFFFFFF
        state = (6364136223846793005 * state + 1442695040888963407) % 2**64
        draws[i] = (state >> 11) / 2**53
    return digest % 1000003, draws


@translates(np.arange(200), integers(2**14, 9, dtype=np.int32), floats(9))
def test_integer_results_are_exact(n, large, x):
    pieces = np.piecewise(x, [x < 0, x > 0.5], [lambda t: t * t, 3, np.cos])
    exact = (n * 49 / 49).astype(int), np.convolve(large, large[:3]), np.clip(n.astype(np.int8), 0, 200)
    return exact, pieces, np.concatenate([x, [0]])


@translates(floats(5), floats(4))
def test_polynomial_series(x, c):
    return (
        np.polynomial.polynomial.polyval(x, c),
        np.polynomial.chebyshev.chebval(x, c),
        np.polynomial.legendre.legval(x, c),
        np.polynomial.laguerre.lagval(x, c),
        np.polynomial.hermite.hermval(x, [1, 2, 3]),
        np.polynomial.hermite_e.hermeval(x[0], c),
    )


@translates(integers(4, 9))
def test_built_ins_with_keys_searches_and_a_modulus(n):
    items = list(n)
    order = sorted(range(9), key=lambda i: n[i], reverse=True)
    extremes = max(range(9), key=lambda i: n[i]), min(n - 2, key=abs)
    extremes += max(n[n > 5], default=-1), min([t for t in n if t > 1], default=0), math.hypot(-n[0])
    return order, extremes, items.index(n[5]), items.count(n[5]), pow(int(n[0]) + 2, 12345, 1009)


@translates(floats(70, 70), floats(70), 0.3, note="a factor is moved out")
def test_products_of_scaled_and_transposed_matrices(a, x, share):
    scaled = share * a
    a[0] = 1
    products = scaled @ x, scaled.T @ x, x @ scaled[::-1].T, np.dot(2 * a, scaled), scaled.T @ scaled
    scaled[1] = 2
    return products, scaled @ x, x[:, None] @ x[None], a[None] @ a.T, a.T @ a[None]


@translates(np.array([[np.nan, -0.0, 3, -np.inf, -np.nan], [1e-300, -2, np.inf, -1e300, 0]]), note="bits")
def test_floats_sort_by_their_bits_with_nan_last(a):
    return np.sort(a), np.sort(a, 0), np.sort(a.astype(np.float32), None), np.sort(a[0][a[1] < 1])


@translates(floats(300, 300), note="both halves")
def test_a_symmetric_product_says_why_it_is_slow(a):
    return a.T @ a


@translates(floats(300, 300), floats(300, 300, seed=1), without_note="XLA")
def test_other_products_and_small_sorts_get_no_warning(a, b):
    return a.T @ b, a.ravel() @ a.ravel(), np.median(a[0]), a[a.argmax(0)].sum(0)


@translates(floats(2**16), note="sorts several times slower")
def test_a_long_sort_says_why_it_is_slow(x):
    return np.percentile(x, 5)


@translates(floats(4, 40, 40), integers(4, 50), note="all the gathered slices")
def test_a_sum_of_many_gathered_slices_says_why_it_is_slow(table, index):
    return table[index].sum(0)
