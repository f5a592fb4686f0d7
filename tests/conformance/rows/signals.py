"""Transforms, differences and polynomials"""

np.fft.fft(x), np.fft.fft(x, 7), np.fft.ifft(z), np.fft.rfft(A, axis=0), np.fft.irfft(z)
np.fft.fft2(A), np.fft.ifft2(A), np.fft.rfft2(A), np.fft.irfft2(A + 0j)
np.fft.fftn(A), np.fft.ifftn(T), np.fft.rfftn(A), np.fft.irfftn(A + 0j)
np.fft.fftfreq(len(x)), np.fft.rfftfreq(len(x), rate), np.fft.fftshift(A), np.fft.ifftshift(x[:5])
np.diff(W, axis=0), np.diff(u8), np.diff(x, 2, prepend=0), np.ediff1d(A), np.gradient(A, 0.5)
np.gradient(x, 0.5, edge_order=2), np.trapezoid(y, x), np.unwrap(x * 20), np.unwrap(gaps * 9)
np.convolve(x, y[:3], "same"), np.convolve(k, n), np.correlate(x, y, "full"), np.interp(w, np.sort(x), y)
np.polyval(y, x), np.polyfit(x, y, 2), np.polyder(x), np.polynomial.polynomial.polyval(x, y)
(
    np.polynomial.chebyshev.chebval(x, y),
    np.polynomial.legendre.legval(x, y),
    np.polynomial.laguerre.lagval(x, y),
)
np.polynomial.hermite.hermval(x, y), np.polynomial.hermite_e.hermeval(x, y)
np.gradient(A, np.cumsum(x), axis=1, edge_order=2), np.fft.irfft(z, 7), np.fft.fft(A, 4, 0, "ortho")
np.fft.fft(A, 8, 0), np.polyval([1, 2], x[0]), np.correlate(x[:2], z, "same"), np.digitize(w, [0.5, 0.2])
np.convolve(x, y[:3]), np.convolve(y[:3], x, "valid"), np.diff(mask), np.interp(x[0], [0, 1], [2, 3], left=0)
