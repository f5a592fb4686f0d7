"""Sorting and searching"""

np.sort(w), np.sort(W, 0), np.sort(i8), np.sort(empty), np.argsort(gaps), np.argsort(A, 0)
np.argsort(w, kind="stable"), k.argsort(kind="stable"), np.lexsort((x, k))
np.partition(w, 2)[2], np.argpartition(x, 2)[2]
np.searchsorted(np.sort(w), v), np.searchsorted(np.sort(k), 3, side="right"), np.digitize(w, [0.2, 0.5])
np.isin(n, k), np.isin(k, [1, 2])
