"""Indexing"""

x[-1], x[index[0]], A[index[0]], A[:, index[1]], A[index[0], index[1]], T[-1, ..., None, 2], T[1][index[0]]
x[::-1], x[-2:0:-2], x[4:100], x[-100:2], x[4:2], A[1:, ::-2], strided[::-1, 1::2], fortran[1], no_rows[:, 1]
x[index[0] :].sum(), x[: index[1]].sum(), x[count:], x[:-count], x[::count]
x[index], A[index], A[:, index], A[index, index], A[index[:, None], index], T[:, index, 1], T[1, :, index]
x[[0, -1]], x[index.astype(np.int8)], x[u8 % 6], (x * 2)[index], strided[index], A[np.ix_(index, k)], x[k[:0]]
np.flip(T, 1)[:, index, ..., index]  # refused: numba pythran
x[1:][-1], x[::-1][2], x[-3:][1]
x[mask].sum(), A[:, mask].sum(), W[W > 0].size
np.take(x, index), np.take(A, index, 1), A.take(index), np.take_along_axis(A, np.argsort(A), 1)
np.choose(k % 2, (x, y)), np.select([w > 0.7, w > 0.3], [x, y]), A.item(1, 2)
np.unravel_index(k, (2, 3)), np.ravel_multi_index((k % 2, k), (2, 6))


def scatter(x, A, index):
    """Writes at arrays of indices, negative ones too"""
    x[index] = A[0, :3]
    x[index] += 1.0
    A[index] = x
    A[:, index] *= 2.0
    A[index, index] = -1.0
    return x, A


def repeated_indices(x, y, k):
    """Writes at repeated indices"""
    x[k] += 1.0
    y[k] = x
    return x, y


def ufunc_at(x, A, k, index):
    """`np.add.at` and the like"""
    np.add.at(x, k - 3, 1.0)
    np.maximum.at(A, (index, index), 0.5)
    return x, A


def computed_indices(x, A, index):
    """Writes at computed indices and slices"""
    x[index[0]] = 3.0
    A[index[1], index[0] :] += 1.0
    A[index[0]] = x
    return x, A


def overlapping_writes(x, A):
    """Writes to slices: augmented, overlapping, strided"""
    x[1:] += x[:-1]
    x[::2] = 0.5
    A[:] = A[::-1]
    A[:4, :4] += A[:4, :4].T
    return x, A


def _clear(row):
    row[0] = 0.0


def views(A):
    """Writes through views and helpers"""
    _clear(A[1])
    column = A[:, 2]
    column *= 2.0
    A.reshape(-1)[::5] = 7.0
    A.reshape(-1)[1] = 8.0
    A.reshape(-1)[2] += 1.0
    A[len(A) % -2][3] = 9.0
    return A


def masked_writes(w, A, mask):
    """Writes through Boolean masks"""
    w[w > 0.6] = 0.0
    w[mask] *= 2.0
    A[:, mask] = 1.0
    return w, A


def sliding_update(A):
    """An update by a sum over a moving window"""
    taps = np.full((4, 2), 0.2)
    for start in range(4):
        seen = A[:, start : start + 2]
        taps += 0.01 * np.sum(taps * seen) * seen
    return taps


def narrowing_writes(i8, f32, k, n, x):
    """Writes that convert to the array's dtype"""
    i8[:] = n
    i8 += 100
    f32 += x
    k[:3] = x[:3] * -9
    return i8, f32, k


def in_place_integers(n, k, divisor, shift):
    """`%=`, `//=`, `<<=` and `>>=`"""
    k <<= shift
    k[0] >>= shift[1]
    n[:3] %= divisor[:3]
    n[3:] //= divisor[3:]
    n[1] %= divisor[0]
    return n, k


def in_place_by_constants(n, w, i32):
    """`%=`, `//=` and `**=` by a constant"""
    n[0] %= 3
    n[2] //= 2
    n[3:] %= 5
    i32 //= 4
    w[2] %= 0.75
    w[4:] //= 0.5
    n **= 3
    return n, w, i32


def out_argument(x, y, mask):
    """`out=` and `where=`"""
    np.multiply(x, 2.0, out=x)
    np.divide(1.0, x, out=y, where=mask)
    return x, y


def writing_functions(x, y, A, B, mask, index):
    """Functions that write to an argument"""
    np.put(x, index, 2.0)
    np.putmask(y, mask, x)
    np.copyto(A[0], x, where=mask)
    np.fill_diagonal(B, 0.0)
    A[1].fill(3.0)
    A[2].sort()
    return x, y, A, B


def placing(x, A, mask, index):
    """`np.place` and `np.put_along_axis`"""
    np.place(x, mask, [1.0, 2.0])
    np.put_along_axis(A, index[None, :1] + np.zeros((4, 1), np.int64), 9.0, 1)
    return x, A
