"""Transforms, differences and polynomials"""

np.fft.fft(x), np.fft.fft(x, 7), np.fft.ifft(z), np.fft.rfft(A, axis=0), np.fft.irfft(z)
np.fft.fft2(A), np.fft.ifft2(A), np.fft.rfft2(A), np.fft.irfft2(A + 0j)
np.fft.fftn(A), np.fft.ifftn(T), np.fft.rfftn(A), np.fft.irfftn(A + 0j)
np.fft.fftfreq(len(x)), np.fft.rfftfreq(len(x), rate), np.fft.fftshift(A), np.fft.ifftshift(x[:5])
np.diff(W, axis=0), np.diff(u8), np.diff(x, 2, prepend=0), np.ediff1d(A), np.gradient(A, 0.5)
np.gradient(x, 0.5, edge_order=2), np.trapezoid(y, x), np.unwrap(x * 20)
np.convolve(x, y[:3], "same"), np.convolve(k, n), np.correlate(x, y, "full"), np.interp(w, np.sort(x), y)
np.polyval(y, x), np.polyfit(x, y, 2), np.polyder(x), np.polynomial.polynomial.polyval(x, y)
(
    np.polynomial.chebyshev.chebval(x, y),
    np.polynomial.legendre.legval(x, y),
    np.polynomial.laguerre.lagval(x, y),
)
np.polynomial.hermite.hermval(x, y), np.polynomial.hermite_e.hermeval(x, y)
