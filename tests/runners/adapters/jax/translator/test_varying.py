import numpy as np

from jax_support import floats, integers, refuses, translates


@translates(floats(8, 8), floats(8), without_note="unrolled")
def test_triangular_slices_in_products_and_writes(a, x):
    for i in range(8):
        x[i] -= a[i, :i] @ x[:i]
        a[i + 1 :, i] -= a[i + 1 :, :i] @ a[i, :i] / 8
        a[i:, i:] -= np.outer(a[i:, 0], x[i:]) / 8
        a[:i, :i] += a[:i, i:] @ a[i:, :i] / 8
        x[:i] += x[:i][::-1] / 2


@translates(np.array([0, 3, 3, 90, 100], np.int32), integers(6, 100), floats(100), floats(6, 2))
def test_slices_with_bounds_from_data(starts, columns, values, x):
    y = np.zeros((4, 2))
    for row in range(4):
        part = slice(starts[row], starts[row + 1])
        y[row] = values[part] @ x[columns[part]]
        values[part] *= row
        np.add.at(x[:, 0], columns[part], values[part])
    return y


@translates(floats(12), without_note="unrolled")
def test_statistics_of_a_window_that_is_cut_off_at_the_ends(x):
    result = np.zeros((12, 7))
    for i in range(12):
        w = x[max(0, i - 2) : i + 3]
        result[i] = w.mean(), w.std(ddof=1), w.min(), w.argmax(), np.median(w), np.linalg.norm(w), len(w)
    return result


@translates(floats(10, 10), without_note="unrolled")
def test_blocks_with_a_short_last_one(a):
    c = np.zeros((10, 10))
    for i in range(0, 10, 4):
        for k in range(0, 10, 3):
            c[i : i + 4] += a[i : i + 4, k : k + 3] @ a[k : k + 3]
    return c


@translates(floats(9, 9), without_note="unrolled")
def test_a_temporary_of_varying_length_can_be_written(a):
    for k in range(8):
        v = a[k:, k].copy()
        v[0] += 2
        w = np.ones(k + 1)
        w[-1] = v[1]
        a[k, : k + 1] = np.cumsum(w * np.arange(k + 1))
        a[k] += np.concatenate((np.sort(v), np.diff(w)))
        a[[k, 8], k:] = a[[8, k], k:]


@translates(floats(6, 6), without_note="unrolled")
def test_padding_never_leaks_into_a_result(a):
    a[np.triu_indices(6, 1)] = np.nan
    return np.array([np.sum(np.log(np.abs(a[i % 6, : i % 6 + 1]))) for i in range(20)])


@translates(200)
def test_a_slice_with_a_traced_step(n):
    is_prime = np.ones(n, bool)
    for p in range(2, int(n**0.5) + 1):
        if is_prime[p]:
            is_prime[p * p :: p] = False
    return np.nonzero(is_prime)[0]


@translates(floats(30))
def test_a_loop_may_carry_an_array_that_shrinks(x):
    while len(x) > 5:
        x = x[x > x.min()]
    return x


@translates(integers(9, 40), floats(40))
def test_results_whose_length_depends_on_the_data(labels, x):
    values, counts = np.unique(labels, return_counts=True)
    return values, counts, np.bincount(labels, x), [x[labels == k].sum() for k in range(3)]


@refuses(floats(90), saying="needs a fixed shape")
def test_a_function_that_needs_a_fixed_shape_refuses_a_masked_array_in_a_long_loop(x):
    for i in range(90):
        x[i] = np.fft.fft(x[x > 0])[0].real


@translates(floats(9), integers(2, 9))
def test_a_mask_of_fixed_length_selects_from_an_array_of_varying_length(x, flags):
    return x[x > np.sort(x)[4]][flags[:4] >= 0]


@translates(integers(9, 12), floats(12), without_note="lengths")
def test_set_operations_and_deletion(labels, x):
    some, others = labels[x > 0], labels[x < 0]
    sets = np.setdiff1d(some, others), np.intersect1d(some, others), np.union1d(some, [20])
    rest = np.delete(x, labels[0]), np.delete(x, some), np.isin(labels, some), np.isin(labels, labels[x > 5])
    return sets, rest, np.unique(some, return_inverse=True, return_counts=True)


@translates(integers(2, 6, 2))
def test_distinct_rows_and_trimmed_zeros(a):
    return (
        np.unique(a, True, True, True, axis=0),
        np.trim_zeros(np.r_[0, a[:, 0], 0]),
        np.trim_zeros(a[0] * 0),
    )


@translates(floats(12), floats(12, seed=1), without_note="lengths")
def test_fits_to_the_rows_that_a_mask_chose(x, y):
    near = x > -0.5
    design = np.column_stack([np.ones(near.sum()), x[near]])
    return np.linalg.lstsq(design, y[near]), np.polyfit(x[near], y[near], 2), np.polyfit(np.arange(12), y, 1)


@translates(floats(300, 300), floats(300))
def test_long_triangles_are_reduced_by_tiles_that_skip_the_padding(a, x):
    a[np.triu_indices(300, 1)] = np.nan
    result = np.zeros((4, 300))
    for i in range(1, 300, 7):
        result[0, i] = a[i, :i] @ x[:i] + a[i:, i].max() + a[i:, i] @ x[: 300 - i]
        result[1, i:] += a[i:, :i] @ x[:i]
        result[2, :i] += x[i:] @ a[i:, :i]
        result[3, i:] += a[i:, :i].min(axis=1)
    return result


@translates(floats(8, 8) + 4 * np.eye(8), floats(8), without_note="unrolled")
def test_matrix_functions_of_a_corner_that_varies(a, b):
    result = np.zeros((8, 6))
    for k in range(2, 7):
        corner, rest = a[:k, :k], b[:k]
        result[:k, 0] += np.linalg.solve(corner, rest) + np.diag(corner) + np.roll(rest, 3)
        result[k:, 1] += (np.eye(8 - k) - np.triu(a[k:, k:], 1) + np.diag(b[k:])) @ b[k:]
        result[k, 2] = np.einsum("ij,j,i", a[:k, k:], b[k:], rest) + np.tensordot(corner, corner)
        result[k, 3] = np.trace(np.linalg.inv(corner)) + a[k:, :k].ravel()[k + 1] + a[:k].flatten()[9]
        result[k, 4] = np.corrcoef(rest, b[-k:])[0, 1] + np.percentile(corner, 30) + np.nanmean(rest)
        result[:k, 5] += np.convolve(rest, b[:2], "same") + (a.reshape(2, 4, 8)[:, :, :k] @ rest).sum()
    return result


@translates(integers(5, 9), floats(9))
def test_repeat_with_counts_from_the_data(counts, x):
    return np.repeat(x, counts)


@translates(floats(9), without_note="unrolled")
def test_searching_and_interpolating_in_a_prefix(x):
    result, knots = np.zeros((9, 2, 9)), np.sort(x)
    for i in range(1, 9):
        result[i] = np.searchsorted(knots[:i], x, "right"), np.interp(x + 0.01, knots[:i], x[:i])
    return result


@translates(floats(20, 30), floats(30, 30), floats(20, 20), note="one array operation")
def test_independent_products_over_a_triangle_are_one_product(table, upper, lower):
    table[:, 0] = np.inf
    for j in range(1, 30):
        upper[j, j:] = table[:, j] @ table[:, j:]
    for i in range(20):
        lower[i, : i + 1] += 0.5 * (table[: i + 1, 1:] @ table[i, 1:])
    for i in range(20):
        for j in range(1, 30):
            table[i, j] += np.dot(lower[i + 1 :, i], table[i + 1 :, j])


@translates(floats(20, 20), floats(20), without_note="one array operation")
def test_products_over_a_triangle_that_an_earlier_iteration_wrote_run_in_order(a, x):
    for i in range(20):
        x[i] -= a[i, :i] @ (x[:i] / 2)
    for i in range(20):
        a[i, i:] = a[:i, i] @ a[:i, i:]


@translates(integers(9, 70_001), 7, note="computed step")
def test_long_masks_and_strided_fills(n, last):
    for step in range(5, last + 1):
        n[step :: n[0] + step] = 1
    return n[n > 3]
