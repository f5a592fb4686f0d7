import numpy as np
import pytest

from jax_support import floats, integers, refuses, translates


@translates(floats(5))
def test_augmented_assignment_to_an_argument_reaches_the_caller(x):
    x += 1
    x *= x


@translates(floats(4, 5))
def test_a_write_through_a_view_in_a_helper_reaches_the_array(a):
    def scale(v):
        v[1:] *= 2

    scale(a[1])
    scale(a.T[2])
    scale(a[::-1, ::2])
    row = a[3]
    a[3, 0] = 7
    return row.sum()


@translates(floats(30))
def test_overlapping_and_strided_writes_read_everything_first(x):
    x[1:] += x[:-1]
    x[::-1] = x
    x[1::3] = x[2::3]
    x[27:2:-7] = 5


@translates(floats(4, 6), np.asfortranarray(floats(4, 6)))
def test_reshape_is_a_view_exactly_where_it_is_in_numpy(a, fortran):
    a.reshape(3, 8)[1] = 0
    a.ravel()[::5] += 1
    a.T.reshape(-1)[:] = 9
    a[:, :3].ravel()[:] = 8
    a.flatten()[:] = 7
    a.T.flat[3] = 6
    fortran.reshape(-1)[:] = 5
    fortran.T.reshape(-1)[2] = 4


@pytest.mark.filterwarnings("ignore:Setting the shape")
@translates(floats(12))
def test_assigning_to_shape_changes_one_name(x):
    y = x[:]
    y.shape = (3, 4)
    y[1, 1] = 0
    return y, x.shape


@translates(floats(5) + 1j * floats(5, seed=1))
def test_real_and_imaginary_parts_are_views(z):
    z.real[1:] = 0
    z.imag *= 2
    return z.view(np.float64).sum(), z[0].imag


@translates(floats(6), floats(6, seed=1))
def test_out_and_where_write_in_place(x, y):
    np.multiply(x, y, out=y)
    np.add(x[1:], 1, x[:-1])
    np.negative(x, out=y, where=x > 0.5)
    np.cumsum(y, out=x)
    np.clip(x, -1, 1, out=x)


@translates(floats(5, 6), integers(5, 7), integers(6, 7) - 3)
def test_index_arrays_follow_numpys_placement(a, rows, columns):
    cube = a[:, :, None] * a[0]
    a[[0, 1]] = a[[1, 0]]
    a[rows, columns] += 1
    a[:, [2, 4]] = 3
    return cube[rows, :, columns], cube[:, rows, columns], cube[1, :, columns], a[np.ix_(rows, columns)]


@translates(floats(4), integers(4, 20), floats(20))
def test_ufunc_at_counts_repeated_indices(x, where, values):
    np.add.at(x, where, values)
    np.maximum.at(x, where[:3], 0.5)
    np.subtract.at(x, 1, 2.0)


@translates(floats(4, 4), floats(4))
def test_functions_that_write_to_an_argument(a, x):
    np.fill_diagonal(a, x)
    np.putmask(a, a < -0.5, 0)
    np.put(a, [1, 14], [3, 4])
    np.copyto(x, a[0], where=x > 0)
    a[1].sort()
    left, _ = np.split(a, 2, axis=1)
    left[-1].fill(2)


@translates(floats(6, 7), floats(6, 7, seed=1))
def test_boolean_masks_read_and_write(a, b):
    a[a < -0.5] = 0
    a[b > 0] = b[b > 0] * a[b > 0]
    chosen = b[a > 0]
    chosen -= chosen.mean()
    b[a > 0] = chosen
    rows = a[a[:, 0] > 0]
    b[b[:, 1] > 0, 2] = 5
    return chosen, rows.mean(axis=0), rows[:, 1].max(), rows[-1], a[:, a[0] > 0], len(rows)


@translates(floats(20))
def test_masked_values_are_moved_where_two_masks_differ(x):
    y = np.zeros(20)
    y[: np.sum(x > 0)] = x[x > 0]
    x[x[::-1] > 0] = y[y != 0]
    return y, np.flatnonzero(x > 0.3), np.argwhere(x.reshape(4, 5) < 0), x[np.where(x < 0)]


@translates(floats(20), floats(20, seed=1), 5)
def test_buffers_swapped_in_a_loop_reach_the_caller(old, new, steps):
    for _ in range(steps):
        new[1:-1] = (old[2:] + old[:-2]) / 2
        old, new = new, old
    old[0] = 3
    return old


@translates(floats(20), floats(20, seed=1), 3)
def test_buffers_swapped_in_a_nest_with_a_break_reach_the_caller(old, new, steps):
    for _ in range(steps):
        for _ in range(50):
            new[1:-1] = (old[2:] + old[:-2]) / 2
            if np.abs(new - old)[1:-1].max() < 0.1:
                break
            old, new = new, old
    return old.sum()


@translates(floats(9), 4)
def test_only_the_first_iteration_writes_an_argument_that_is_then_rebound(u, steps):
    for step in range(steps):
        u[0] = step + 5
        u = u * 0.5
    return u


@translates(floats(4), floats(4, seed=1))
def test_a_write_reaches_the_array_that_a_branch_chose(x, y):
    target = x if x.sum() > y.sum() else y
    target[0] = 9
    x[1] = 8
    return target * 2


@translates(floats(8), 3)
def test_a_helper_may_return_the_array_that_it_updates(x, steps):
    def update(v):
        v += 1
        return v

    for _ in range(steps):
        x = update(x)
    for i in range(1, 8):
        x[i] += x[i - 1]


@refuses(floats(4, 4), saying="share an array")
def test_a_write_to_a_view_that_a_branch_chose_is_refused(a):
    part = a[0] if a[0, 0] > 0 else a[:, 1]
    part[2] = 5


@translates(*[floats(5)] * 2)
def test_one_array_may_be_passed_twice(x, y):
    x[0] = 4
    return y * 2


@refuses(*(lambda x: (x[1:], x[:-1]))(floats(9)), saying="overlaps another")
def test_writing_to_overlapping_arguments_is_refused(x, y):
    x += y


@translates(floats(3, 4))
def test_a_new_array_has_numpys_order_so_reshape_is_a_view_only_where_numpys_is(a):
    kept = a.T * 2, a.T.astype(np.float32), np.zeros_like(a.T), np.ones((3, 4), order="F"), a[:, [2, 0]]
    in_c_order = a.T.copy(), np.ascontiguousarray(a.T), a.T + np.ones((4, 3)), a[:, :1] * a[0], (a.T * 2).T
    for new in kept + in_c_order:
        new.reshape(-1)[1] = 7
    return kept, in_c_order


@translates(floats(3, 3))
def test_an_einsum_that_sums_nothing_is_a_view(a):
    np.einsum("ii->i", a)[:] *= 2
    np.einsum("ij->ji", a)[0] += 1
    np.einsum("ij->i", a)[0] = 9


@translates(floats(20, 2))
def test_lists_may_hold_rows_of_an_array_and_be_joined(points):
    return np.array([p for p in points if p[0] > 0] + [p for p in points if p[0] < 0])


@refuses(floats(20, 2), saying="holds views")
def test_a_write_to_an_array_whose_rows_are_listed_is_refused(points):
    chosen = [p for p in points if p[0] > 0]
    points[:] = 0
    return np.array(chosen)


@refuses(floats(2), saying="holds views")
def test_listing_an_array_that_the_loop_writes_is_refused(state):
    history = []
    for _ in range(20):
        state += 1
        history.append(state)
    return np.array(history)


@translates(integers(99, 12), floats(6, 8), floats(3, 4, seed=1))
def test_strided_writes_that_span_the_whole_array(n, a, b):
    n[1::2], n[::3], n[5::4] = n[:6], n[-4:], 7
    a[::2, 1::2], a[1::2, ::-2] = b, -b
