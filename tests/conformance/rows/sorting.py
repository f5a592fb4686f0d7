"""Sorting and searching"""

np.sort(w), np.sort(W, 0), np.sort(i8), np.sort(empty), np.argsort(gaps), np.argsort(A, 0)
np.argsort(w, kind="stable"), k.argsort(kind="stable"), np.lexsort((x, k))
np.partition(w, 2)[2], np.argpartition(x, 2)[2]
np.searchsorted(np.sort(w), v), np.searchsorted(np.sort(k), 3, side="right"), np.digitize(w, [0.2, 0.5])
np.isin(n, k), np.isin(k, [1, 2])
np.argsort(w)[:1] < 6, np.sort(f32), np.sort(A, None), np.take(x, index), np.take(A, index, 1, mode="wrap")
np.choose(k % 4, A), np.unravel_index(k, (2, 3)), np.ravel_multi_index((k % 2, k), (2, 6))


def writes_by_place(A, x, mask, index):
    """np.place, np.putmask, np.put and np.fill_diagonal"""
    np.place(x, mask, [7.0, 8.0])
    np.putmask(A, A > 0.5, x[:4])
    np.put(A, index, [-1.0, -2.0])
    np.fill_diagonal(A, A[0] * 2)
    return A, x


np.searchsorted(np.sort(n), k, side="right"), np.argsort(x), np.sort(n), np.outer(w, v), np.delete(x, -2)
np.isin(n, k[:0])
