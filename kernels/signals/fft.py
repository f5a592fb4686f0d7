"""The radix-2 fast Fourier transform: each pass merges pairs of spectra into ones twice as long."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, LOG2_N: int) -> tuple[Array]:
    return (rng.normal(size=2**LOG2_N) + 1j * rng.normal(size=2**LOG2_N),)


@kernel(inputs=inputs, sizes={"S": {"LOG2_N": 14}, "M": {"LOG2_N": 18}, "L": {"LOG2_N": 21}})
def fft(x: Array) -> Array:
    n = x.shape[0]
    spectra = x.reshape(1, n)  # column c is the transform of x[c::columns]
    while spectra.shape[0] < n:
        length, half = spectra.shape[0], spectra.shape[1] // 2
        twiddle = np.exp(-1j * np.pi * np.arange(length) / length)
        even = spectra[:, :half]
        odd = twiddle[:, None] * spectra[:, half:]
        spectra = np.concatenate((even + odd, even - odd), axis=0)
    return spectra.ravel()
