"""Reductions and statistics"""

np.sum(w), T.sum(axis=(0, 2)), T.sum(-1, keepdims=True), i8.sum(), mask.sum(), f32.sum(), strided.sum(0)
empty.sum(), no_rows.sum(0), no_rows.max(1), np.prod(W, 0), u8.prod(), empty.prod()
np.max(w), np.min(w), W.max(axis=1), np.amin(W, 0), np.amax(i8), np.ptp(W, 0), x.min(initial=9, where=mask)
np.argmax(w), np.argmin(w), W.argmax(1), W.argmin(0), fortran.argmax(), mask.argmax()
np.all(w), np.any(mask), (W > 0.5).any(0), empty.all(), np.count_nonzero(w), np.count_nonzero(A > 0.5, axis=1)
np.cumsum(w), np.cumsum(A, 0), i8.cumsum(), np.cumprod(w), np.trace(T, 0, 1, 2)
np.add.reduce(A), np.logical_or.reduce(mask), np.maximum.accumulate(w), np.subtract.outer(x, y)
np.add.reduceat(x, [0, 2]), np.maximum.reduceat(x, k)
np.mean(w), np.mean(A * x, axis=0), i8.mean(), F32.mean(1), A.mean(1, where=A > 0.1), np.average(A, 1, x)
np.var(w), A.var(1, ddof=1), np.std(z), A.std(0, keepdims=True), np.cov(A), np.corrcoef(x, y)
np.median(w), np.median(W, 0), np.median(k), np.percentile(gaps, 30), np.percentile(x, [25, 75])
np.quantile(A, 0.3, axis=1), np.quantile(W, 1.0, axis=-1), np.percentile(T // 1, 0, axis=1)
np.median(np.tile(k % 3, (2, 50)), 1)
np.nansum(gaps), np.nanprod(gaps), np.nanmean(gaps), np.nanstd(gaps), np.nanvar(gaps), np.nancumsum(gaps)
np.nanmax(w), np.nanmin(W, 0), np.nanargmax(gaps), np.nanargmin(W, 1)
np.nanmedian(gaps), np.nanpercentile(gaps, [10, 60]), np.nanquantile(gaps, 0.4)
(
    np.histogram(x, 3, weights=y),
    np.histogram(w, 4, (-1, 1)),
    np.histogram(x, [0, 0.3, 1]),
    np.histogram2d(x, y, 2),
)


def mixed_widths(F32, T):
    """float32 and float64 in one broadcast"""
    total = F32[None, None, :, :, None] + T[:, None, :, :, None] + F32[0, :2]
    return (total - total.mean(axis=(1, 2), keepdims=True)) / total.std(axis=(1, 2), keepdims=True)


np.sum(W, 1, where=W > 0.5), np.prod(x, initial=2), np.max(empty, initial=1), np.any(W > 1, 0, where=mask)
np.argmax(x[:5]), np.argmin(np.where(mask, np.inf, v)), np.argmax(f32), np.argmax(A, keepdims=True)
np.median(gaps[:5]), np.median(f32), np.median(T, (0, 2), keepdims=True), np.quantile(T, [0.2, 0.7], 1)
np.nanmedian(W, 1), np.nanvar(W, 0, ddof=1), np.nanmean(k), np.histogram_bin_edges(x, 4), np.cov(x)
np.histogram(f32, 3, density=True), np.var(k), np.std(x), np.count_nonzero(mask), np.nansum(W, 0)
np.average(w), np.ptp(n), np.ptp(w), np.nansum(W), np.nanargmax(x), np.nanmin(w), np.var(A)
(
    np.nan_to_num(w),
    np.round(w),
    np.fix(w),
    np.isposinf(w),
    np.isneginf(w),
    np.angle(z),
    np.isreal(z),
    np.sinc(x),
)
np.iscomplex(z), np.isclose(w, v), np.allclose(w, w), np.array_equal(w, w), np.array_equal(x, x[:3].copy())
