"""Results whose length depends on the data"""

x[mask], A[A[:, 0] > 0.3], np.nonzero(W > 0.5), np.where(mask), np.argwhere(A > 0.5), np.flatnonzero(w)
np.extract(mask, y), np.compress(mask, A, 1), np.trim_zeros(n), np.repeat(x, k), np.bincount(k, x, 9)
np.trim_zeros(k * 0), np.trim_zeros(gaps)
np.unique(w), np.unique(k, return_index=True, return_inverse=True, return_counts=True)
np.union1d(k, n), np.intersect1d(k, n), np.setdiff1d(k, k[:2])
np.mean(w[k > 2]), np.var(x[k > 2]), np.ptp(n[k > 2]), np.median(w[k > 2]), np.percentile(x[k > 2], [10, 80])
np.nanmax(gaps[k > 2]), np.nanmin(W[:, k > 2], 1), np.nanmedian(gaps[k > 0]), np.nanstd(gaps[k > 0])
np.median(A[:, k > 2], 1), np.count_nonzero(n[mask]), np.isin(k, n[mask]), np.isin(n[mask], k)
np.interp(x, np.cumsum(y[k > 2]), x[k > 2]), np.diff(x[mask]), np.append(x[mask], 1), np.round(x[mask], 1)
np.cov(x[k > 0], y[k > 0]), np.linalg.norm(w[mask]), np.tril(B[: k[0]]), np.polyval(y, x[mask])
np.stack((x[mask], y[mask]), 1), np.trapezoid(x[k > 0]), np.allclose(x[mask], y[mask]), np.nanargmax(x[k > 2])
