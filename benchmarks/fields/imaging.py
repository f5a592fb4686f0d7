"""Microscopy, tomography and sound."""

from functools import lru_cache

import numpy as np
import scipy.fft
import scipy.ndimage as ndi
from numpy.lib.stride_tricks import sliding_window_view
from scipy.signal import fftconvolve

from pybench import arguments, kernel


def as_float(image):
    if image.dtype.kind == "f":
        return image
    return image.astype(np.float64) / np.iinfo(image.dtype).max


def check_shapes(*images):
    if not all(image.shape == images[0].shape for image in images[1:]):
        raise ValueError("Input images must have the same dimensions.")


def noisy_pair(rng):
    clean = ndi.gaussian_filter(rng.random((48, 56)), 1.5) * 255
    return clean.astype(np.uint8), np.clip(clean + rng.normal(0, 6, clean.shape), 0, 255).astype(np.uint8)


@kernel(inputs=noisy_pair)
def structural_similarity(first, second, *, win_size=7, gaussian_weights=False, **constants):
    check_shapes(first, second)
    c1, c2 = constants.pop("K1", 0.01) ** 2, constants.pop("K2", 0.03) ** 2
    if gaussian_weights:
        smooth, options = ndi.gaussian_filter, {"sigma": 1.5, "truncate": 3.5}
    else:
        smooth, options = ndi.uniform_filter, {"size": win_size}
    x, y = map(as_float, (first, second))
    ux, uy = smooth(x, **options), smooth(y, **options)
    vx, vy = smooth(x * x, **options) - ux**2, smooth(y * y, **options) - uy**2
    vxy = smooth(x * y, **options) - ux * uy
    similarity = (2 * ux * uy + c1) * (2 * vxy + c2) / ((ux**2 + uy**2 + c1) * (vx + vy + c2))
    pad = (win_size - 1) // 2
    return similarity[tuple(slice(pad, -pad) for _ in range(x.ndim))].mean()


def gaussian_psf(size, sigma):
    y, x = np.ogrid[-(size // 2) : size // 2 + 1, -(size // 2) : size // 2 + 1]
    psf = np.exp(-(x * x + y * y) / (2.0 * sigma**2))
    return psf / psf.sum()


@kernel(inputs=lambda rng: arguments(0.1 + rng.random((40, 40)) ** 8, sigma=1.2, num_iter=8))
def deconvolve(image, sigma, num_iter=30, clip=True, eps=1e-12):
    """Richardson and Lucy's iteration."""
    psf = gaussian_psf(7, sigma)
    estimate = np.full(image.shape, 0.5, dtype=image.dtype)
    for _ in range(num_iter):
        blurred = fftconvolve(estimate, psf, mode="same") + eps
        estimate *= fftconvolve(image / blurred, np.flip(psf), mode="same")
    if clip:
        np.clip(estimate, 0, 1, out=estimate)
    return estimate


def otsu_threshold(image, nbins=64):
    counts, edges = np.histogram(image.ravel(), bins=nbins)
    centers = (edges[:-1] + edges[1:]) / 2
    below, above = np.cumsum(counts), np.cumsum(counts[::-1])[::-1]
    mean_below = np.cumsum(counts * centers) / below
    mean_above = (np.cumsum((counts * centers)[::-1]) / above[::-1])[::-1]
    return centers[np.argmax(below[:-1] * above[1:] * (mean_below[:-1] - mean_above[1:]) ** 2)]


@kernel(inputs=lambda rng: (rng.normal(0, 0.01, (64, 64)) + (rng.random((64, 64)) < 0.005),))
def find_spots(image, sigma=1.5, min_distance=2):
    """The coordinates of bright spots, the brightest first."""
    response = -ndi.laplace(ndi.gaussian_filter(image, sigma, mode="nearest"))
    width = 2 * min_distance + 1
    windows = sliding_window_view(np.pad(response, min_distance, mode="edge"), (width, width))
    peaks = (response == windows.max(axis=(-2, -1))) & (response > otsu_threshold(response))
    coordinates = np.argwhere(peaks)
    return coordinates[np.argsort(-response[peaks])]


@kernel(inputs=lambda rng: (rng.random((48, 30)), np.linspace(0.0, 180.0, 30, endpoint=False)))
def filtered_back_projection(sinogram, theta, filter_name="hann"):
    n_detectors, n_angles = sinogram.shape
    if len(theta) != n_angles:
        raise ValueError("theta does not match the number of projections")
    size = max(64, int(2 ** np.ceil(np.log2(2 * n_detectors))))
    ramp = 2 * np.abs(scipy.fft.fftfreq(size))
    if filter_name in ("hann", "hamming"):
        window = {"hann": np.hanning, "hamming": np.hamming}[filter_name]
        ramp *= scipy.fft.fftshift(window(size))
    spectrum = scipy.fft.fft(sinogram, n=size, axis=0) * ramp[:, None]
    filtered = np.real(scipy.fft.ifft(spectrum, axis=0))[:n_detectors]
    axis = np.arange(n_detectors) - (n_detectors - 1) / 2
    x, y = np.meshgrid(0.7 * axis, 0.7 * axis, indexing="ij")
    image = np.zeros_like(x)
    for projection, angle in zip(filtered.T, np.radians(theta), strict=True):
        image += np.interp(y * np.cos(angle) - x * np.sin(angle), axis, projection, left=0, right=0)
    return image * np.pi / (2 * n_angles)


@lru_cache(maxsize=8)
def mel_filters(sample_rate, n_fft, n_mels):
    mels = np.linspace(0, 2595 * np.log10(1 + sample_rate / 2 / 700), n_mels + 2)
    edges = 700 * (10 ** (mels / 2595) - 1)
    ramps = np.subtract.outer(edges, np.fft.rfftfreq(n_fft, d=1 / sample_rate))
    widths = np.diff(edges)[:, None]
    return np.maximum(0, np.minimum(-ramps[:-2] / widths[:-1], ramps[2:] / widths[1:]))


@kernel(inputs=lambda rng: arguments(rng.standard_normal(4000), sample_rate=16_000))
def cepstral_coefficients(audio, sample_rate=22_050, n_fft=256, hop=128, n_mels=24, n_coefficients=13):
    emphasised = np.append(audio[0], audio[1:] - 0.97 * audio[:-1])
    frames = sliding_window_view(emphasised, n_fft)[::hop] * np.hamming(n_fft)
    power = np.abs(np.fft.rfft(frames, axis=-1)) ** 2 / n_fft
    decibels = 10 * np.log10(np.maximum(power @ mel_filters(sample_rate, n_fft, n_mels).T, 1e-10))
    return scipy.fft.dct(decibels, type=2, axis=-1, norm="ortho")[:, :n_coefficients]
