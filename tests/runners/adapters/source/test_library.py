import numpy as np
import pytest

CALLS = """
np.clip(A, 0.2, 0.8), np.clip(k, None, 2), np.round(A, 2), round(x[0] * 10), np.fix(x * 3), np.modf(x * 3)
np.angle(z), np.sinc(x), np.nan_to_num(gaps), np.isclose(x, y), np.allclose(x, x), np.array_equal(k, k)
k**3, np.gcd(k, 6), np.lcm(k, 4), np.bitwise_count(k), np.fmax(gaps, 0.5), np.minimum(gaps, 0.5), np.exp2(x)
np.concatenate((A, A), 1), np.stack([x, k], 1), np.vstack((A, x)), np.hstack([x, 1.0]), np.dstack((A, A))
np.column_stack((x, y)), np.block([[A, A], [A, A]]), np.r_[x, 0:3], np.c_[x, y], np.append(x, 2)
np.insert(x, 1, 7), np.delete(A, 1, 0), np.full((2, 6), x), np.tile(x, (2, 2)), np.repeat(A, 2, 1)
np.arange(0.5, x[0] + 3, 0.25), np.linspace(0, x[0], 7), np.logspace(0, x[0], 4), np.geomspace(1, 2 + x[0], 4)
np.meshgrid(x, k), np.mgrid[0:3, 0 : len(x)], np.ogrid[0:2, 0:1:3j], np.indices(A.shape), A[np.ix_(k[:2], k)]
np.eye(3, len(x), 1), np.diag(x, 1), np.diag(A), np.trace(T, 0, 1, 2), np.tri(len(x)), np.tril(A)
np.triu(A, 1), np.tril_indices(len(x), -1), np.triu_indices_from(S), np.diag_indices_from(S), np.vander(x, 3)
np.fft.fft(x), np.fft.ifft(z), np.fft.fft(x, 37), np.fft.rfft(A, axis=0), np.fft.irfft(z), np.fft.fft2(A)
np.fft.irfft2(np.fft.rfft2(A)), np.fft.ifftn(T), np.fft.fftfreq(len(x)), np.fft.fftshift(A)
np.fft.ifftshift(x), np.linalg.norm(z), (A > 0.1).all(), np.ptp(A, 0), np.split(x, 3)
math.factorial(len(x)), math.comb(len(x), 2), math.isqrt(len(x)), math.log(x[0], 2), len(x).bit_length()
math.log2(x[0]), math.isfinite(x[0]), np.asfortranarray(A), np.resize(x, (2, 4)), np.ediff1d(A)
pow(len(x), 5, 7), np.percentile(x, [25, 75]), np.quantile(A, 0.3, axis=1)
np.linalg.norm(A), np.linalg.norm(A, axis=1), np.linalg.norm(x, 1), np.linalg.norm(A, np.inf)
np.linalg.solve(S, z), np.linalg.inv(S), np.linalg.det(S), np.linalg.slogdet(S), np.linalg.cholesky(S)
np.linalg.qr(A.T), np.linalg.matrix_power(S, 3), np.linalg.eigvalsh(S), np.polyfit(x, y, 2)
np.linalg.lstsq(A.T, x, rcond=None), np.linalg.lstsq(A, A[:, :2]), np.linalg.pinv(A), np.linalg.pinv(A.T)
np.linalg.svd(A, compute_uv=False), np.linalg.norm(A, 2), np.linalg.cond(S), np.linalg.matrix_rank(A.T @ A)
np.vectorize(math.hypot)(A, x), np.piecewise(x, [x < 0.3, x > 0.8], [lambda t: -t, 2.0, np.sin])
np.nanmedian(gaps), np.nanpercentile(gaps, [10, 60]), np.nanmedian(A * gaps, 1), np.nancumsum(gaps)
np.nanprod(gaps), A.mean(1, where=A > 0.1), A.max(0, initial=0.5, where=A < 0.9), np.vectorize(math.erf)(x)
np.diagflat(A, 1), np.clip(k.astype(np.int8), 1, 200)
np.broadcast_arrays(x, A, T), x.min(initial=9, where=x > 0.5)
np.nanargmax(gaps), np.nanargmin(A, 1), np.packbits(A > 0.5), np.unpackbits(np.packbits(A > 0.5, 0), 0)
np.sort(A, 0), np.argsort(A), np.argsort(k, kind="stable"), np.lexsort((x, k)), np.partition(x, 2)[2]
np.searchsorted(np.sort(x), y), np.digitize(x, [0.2, 0.5]), np.isin(k, [1, 2]), np.union1d(k, k + 1)
np.unique(k, return_index=True, return_inverse=True, return_counts=True), np.setdiff1d(k, k[:2])
A[:, 1:] @ x[1:], x[:3] @ A[1:], A[:, :0] @ A.T[:0], A[:, ::2] @ A.T[::2], k @ k
A @ x, T @ S, T @ T.transpose(0, 2, 1), np.dot(T, x), np.tensordot(T, A)
np.inner(A, A), np.vdot(z, z), np.outer(x, k), np.subtract.outer(x, y), np.kron(A, S), np.cross(x[:3], y[:3])
np.einsum("ij,kj->ik", A, A), np.einsum("ii", S), np.einsum("...j,jk,k", T, S, x, optimize=True)
T.sum(axis=(0, 2)), T.sum(-1, keepdims=True), A.prod(0), T.max(axis=1), A.min(), (A > 0.5).any(0)
T.argmax(1), A.argmin(), np.cumsum(A, 0), np.cumprod(x), np.maximum.accumulate(x), np.add.reduceat(x, [0, 2])
np.count_nonzero(A > 0.5, axis=1), sum(v * v for v in x), any(k > 2), max(x), np.add.reduce(A)
np.mean(A * x, axis=0), A.var(1, ddof=1), A.std(0, keepdims=True), np.average(A, 1, x), k.mean()
np.nansum(gaps), np.nanmean(gaps), np.nanstd(gaps), np.nanmax(gaps), np.median(A, 0)
np.cov(A), np.corrcoef(x, y), np.bincount(k, x, 9), np.histogram(x, 3, weights=y), np.histogram2d(x, y, 2)
np.nonzero(A > 0.5), np.argwhere(A > 0.5), np.flatnonzero(k), np.unravel_index(k, (2, 3)), np.take(A, k, 1)
np.take_along_axis(A, np.argsort(A), 1), np.select([x > 0.7, x > 0.3], [x, y]), np.choose(k % 2, (x, y))
np.extract(x > 0.5, y), np.compress(x > 0.5, A, 1), np.apply_along_axis(lambda row: row - row[0], 1, A)
np.swapaxes(T, 0, 1), np.moveaxis(T, 0, -1), np.expand_dims(A, 1), np.squeeze(x[None]), A.flatten("F")
np.broadcast_to(x, A.shape), np.flip(A), np.rot90(A), np.roll(A, (1, -2), (0, 1)), np.roll(x, 2)
np.pad(A, 1), np.pad(A, (1, 2), "reflect"), np.lib.stride_tricks.sliding_window_view(A, (2, 3))
np.diff(A, axis=0), np.diff(x, 2, prepend=0), np.gradient(A, 0.5), np.trapezoid(y, x), np.unwrap(x * 20)
np.convolve(x, y[:3], "same"), np.correlate(x, y, "full"), np.interp(y, np.sort(x), x), np.polyval(y, x)
np.hanning(len(x)), np.hamming(len(x)), np.blackman(len(x)), np.fromfunction(lambda i, j: i - j, A.shape)
""".strip().splitlines()


def arguments():
    rng = np.random.default_rng(0)
    x, y = rng.random((2, 6))
    A, T = rng.random((4, 6)), rng.random((3, 4, 6))
    k, gaps = np.array([3, 1, 0, 3, 2, 5]), np.where(x > 0.8, np.nan, x)
    return dict(x=x, y=y, z=x + 1j * y, k=k, gaps=gaps, A=A, S=A.T @ A + np.eye(6), T=T)  # noqa: C408


@pytest.mark.parametrize("calls", CALLS, ids=lambda calls: calls.partition("(")[0][:20])
@pytest.mark.parametrize(("compiler", "thorough"), [("numba", False), ("pythran", True)])
def test_a_replacement_gives_numpys_answer(translated, written, calls, compiler, thorough):
    given = arguments()
    result = translated(
        written(", ".join(given), f"return {calls}"), *given.values(), compiler=compiler, thorough=thorough
    )
    assert result.notes, "a rewrite went unnamed"
