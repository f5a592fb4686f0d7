"""Results whose length depends on the data"""

x[mask], A[A[:, 0] > 0.3], np.nonzero(W > 0.5), np.where(mask), np.argwhere(A > 0.5), np.flatnonzero(w)
np.extract(mask, y), np.compress(mask, A, 1), np.trim_zeros(n), np.repeat(x, k), np.bincount(k, x, 9)
np.unique(w), np.unique(k, return_index=True, return_inverse=True, return_counts=True)
np.union1d(k, n), np.intersect1d(k, n), np.setdiff1d(k, k[:2])
