"""SciPy's transforms and filters"""

from scipy import fft, ndimage, signal

(
    fft.fft(x, 7, workers=1),
    fft.ifft(z),
    fft.rfft(A, axis=0),
    fft.irfft(z),
    fft.fftfreq(6),
    fft.rfftfreq(6, rate),
)
fft.fft2(A), fft.ifft2(A), fft.rfft2(A), fft.irfft2(A + 0j), fft.fftshift(x), fft.ifftshift(x[:5])
fft.fftn(A), fft.ifftn(A), fft.rfftn(A), fft.irfftn(A + 0j), fft.next_fast_len(len(x) + 7)
fft.dct(x), fft.idct(x, 1), fft.dst(x, 4), fft.idst(x, norm="ortho")
fft.dctn(A, norm="ortho"), fft.idctn(A), fft.dstn(A, 1), fft.idstn(A, axes=0)
(
    signal.lfilter(y[:3], [2.0, 0.5], w),
    signal.lfilter([rate], [1, -0.5], A, 0, B[:1]),
    signal.sosfilt(np.array([[1, 2, 1, 1, 0.5, 0.25]]), x),
)
signal.convolve(x, y[:4], "same"), signal.convolve(k, n), signal.correlate(B, A, "valid", "direct")
signal.fftconvolve(A, B, "same"), signal.oaconvolve(z, x[:3], mode="valid")
signal.convolve2d(W, A[:2, :3], "same", "symm"), signal.correlate2d(A, B[:2, :2], "same", fillvalue=1)
ndimage.convolve(W, np.eye(2)), ndimage.correlate(grid, np.ones((3, 2)), mode="wrap", origin=(1, 0))
ndimage.convolve1d(F32, y[:4], 0, mode="mirror"), ndimage.correlate1d(w, [1, 2, 1], mode="constant", cval=2)
ndimage.gaussian_filter(A, rate), ndimage.gaussian_filter(T, (0, 1, 2), (0, 1, 0), mode="nearest")
ndimage.gaussian_filter1d(k, 1.5, output=float), ndimage.gaussian_laplace(A, 1.0)
ndimage.uniform_filter(A, count), ndimage.uniform_filter1d(x, 4), ndimage.laplace(W), ndimage.sobel(grid, 0)
ndimage.uniform_filter(grid)  # refused: jax numba pythran dace
