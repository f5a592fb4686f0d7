"""Radial velocities, period searches, photometry and distances."""

import logging
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy.integrate import cumulative_trapezoid

from pybench import arguments, kernel

log = logging.getLogger(__name__)
C_KM_S = 299_792.458


@dataclass(frozen=True)
class Planet:
    period: float
    semi_amplitude: float
    ecc: float = 0.0
    omega: float = 0.0
    t_peri: float = 0.0

    @property
    def mean_motion(self):
        return 2 * np.pi / self.period

    def true_anomaly(self, t):
        mean_anomaly = np.mod(self.mean_motion * (t - self.t_peri), 2 * np.pi)
        half = solve_kepler(mean_anomaly, self.ecc) / 2
        return 2 * np.arctan2(np.sqrt(1 + self.ecc) * np.sin(half), np.sqrt(1 - self.ecc) * np.cos(half))


def solve_kepler(M, e, tol=1e-12, max_iter=50):
    """Solve E - e sin E = M by Newton's method."""
    if not 0 <= e < 1:
        raise ValueError(f"eccentricity must be in [0, 1), got {e}")
    E = M + 0.85 * e * np.sign(np.sin(M))
    for _ in range(max_iter):
        step = (E - e * np.sin(E) - M) / (1 - e * np.cos(E))
        E -= step
        if np.all(np.abs(step) < tol):
            break
    else:
        log.warning("Kepler's equation did not converge in %d iterations", max_iter)
    return E


def observed_system(rng):
    planets = [Planet(4.23, 56.0, 0.05, 1.0), Planet(111.4, 470.0, 0.6, 5.2, t_peri=30.0)]
    return arguments(np.sort(rng.uniform(0, 900, 400)), planets, gamma=-3.2)


@kernel(inputs=observed_system)
def radial_velocity(t, planets, gamma=0.0, trend=None):
    """The star's velocity along the line of sight, in m/s."""
    t = np.atleast_1d(np.asarray(t, dtype=float))
    rv = np.full_like(t, gamma)
    for planet in planets:
        nu = planet.true_anomaly(t)
        rv += planet.semi_amplitude * (np.cos(nu + planet.omega) + planet.ecc * np.cos(planet.omega))
    if trend is not None:
        rv += np.polyval(trend, t - t.mean())
    return rv


class Periodogram(NamedTuple):
    frequency: np.ndarray
    power: np.ndarray
    best_period: float


def light_curve(rng):
    t = np.sort(rng.uniform(0, 60, 200))
    y = np.sin(2 * np.pi * t / 3.7) + 0.3 * rng.standard_normal(t.size)
    return arguments(t, y, dy=rng.uniform(0.2, 0.4, t.size), n_freq=300)


@kernel(inputs=light_curve)
def lomb_scargle(t, y, dy=None, *, f_max=2.0, n_freq=1000, normalization="standard"):
    if t.shape != y.shape:
        raise ValueError(f"t and y differ in shape: {t.shape} and {y.shape}")
    w = np.ones_like(y) if dy is None else dy**-2.0
    w /= w.sum()
    y = y - np.average(y, weights=w)
    frequency = np.linspace(1 / np.ptp(t), f_max, n_freq)
    phase = 2 * np.pi * np.outer(frequency, t)
    tau = 0.5 * np.arctan2(np.sin(2 * phase) @ w, np.cos(2 * phase) @ w)
    c, s = np.cos(phase - tau[:, np.newaxis]), np.sin(phase - tau[:, np.newaxis])
    power = (c @ (w * y)) ** 2 / (c**2 @ w) + (s @ (w * y)) ** 2 / (s**2 @ w)
    if normalization == "standard":
        power /= np.dot(w, y**2)
    elif normalization == "psd":
        power *= 0.5 * t.size
    else:
        raise ValueError(f"unknown normalization {normalization!r}")
    return Periodogram(frequency, power, 1 / frequency[np.argmax(power)])


def sigma_clipped_stats(data, sigma=3.0, maxiters=5):
    data = data[np.isfinite(data)]
    for _ in range(maxiters):
        keep = np.abs(data - np.median(data)) < sigma * data.std()
        if keep.all():
            break
        data = data[keep]
    return np.median(data), data.std()


def star_field(rng):
    positions = rng.uniform(12, 52, (6, 2))
    yy, xx = np.mgrid[:64, :64]
    image = rng.normal(100, 3, (64, 64))
    for x, y in positions:
        image += 900 * np.exp(-((xx - x) ** 2 + (yy - y) ** 2) / 4)
    return image, positions


@kernel(inputs=star_field)
def aperture_photometry(image, positions, radius=4.0, annulus=(7.0, 11.0), gain=1.5):
    """Sky-subtracted flux in a circle around each position."""
    r_in, r_out = annulus
    yy, xx = np.indices(image.shape)
    flux, error = [], []
    for x0, y0 in positions:
        r = np.hypot(xx - x0, yy - y0)
        sky, sky_std = sigma_clipped_stats(image[(r >= r_in) & (r < r_out)])
        inside = r <= radius
        area = np.count_nonzero(inside)
        net = image[inside].sum() - sky * area
        flux.append(net)
        error.append(np.sqrt(max(net, 0.0) / gain + area * sky_std**2))
    return {"flux": np.array(flux), "error": np.array(error)}


class FlatCosmology:
    def __init__(self, H0=70.0, Om0=0.3, w0=-1.0):
        self.H0, self.Om0, self.w0 = H0, Om0, w0
        self.Ode0 = 1.0 - Om0

    def efunc(self, z):
        zp1 = 1.0 + z
        return np.sqrt(self.Om0 * zp1**3 + self.Ode0 * zp1 ** (3 * (1 + self.w0)))

    def distance_modulus(self, z, n_grid=512):
        grid = np.linspace(0.0, z.max(), n_grid)
        comoving = C_KM_S / self.H0 * cumulative_trapezoid(1 / self.efunc(grid), grid, initial=0)
        return 5 * np.log10((1 + z) * np.interp(z, grid, comoving)) + 25


def supernovae(rng):
    z = rng.uniform(0.02, 1.2, 40)
    cov = np.diag(rng.uniform(0.01, 0.04, 40)) + 0.002
    return np.array([68.0, 0.31, -0.95]), z, FlatCosmology().distance_modulus(z) + rng.normal(0, 0.1, 40), cov


@kernel(inputs=supernovae)
def supernova_log_likelihood(theta, z, mu, cov):
    H0, Om0, w0 = theta
    if not (0 < Om0 < 1 and 40 < H0 < 100):
        return -np.inf
    residual = mu - FlatCosmology(H0=H0, Om0=Om0, w0=w0).distance_modulus(z)
    _, logdet = np.linalg.slogdet(cov)
    return -0.5 * (residual @ np.linalg.solve(cov, residual) + logdet + len(z) * np.log(2 * np.pi))
