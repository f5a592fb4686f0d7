"""Hydrology, terrain, climate and seismology."""

import math
import warnings
from dataclasses import dataclass, field

import numpy as np
import scipy.linalg
from scipy import signal

from pybench import arguments, kernel


@dataclass
class Storage:
    snow: float = 0.0
    soil: float = 80.0
    upper: float = 5.0
    lower: float = 20.0


def triangular_weights(base):
    n = math.ceil(base)
    weights = np.array([min(i + 0.5, n - i - 0.5) for i in range(n)])
    return weights / weights.sum()


def catchment(rng):
    days = np.arange(365)
    temp = 6 - 12 * np.cos(2 * np.pi * days / 365) + rng.normal(0, 2, 365)
    forcing = {"precip": rng.gamma(0.5, 6, 365), "temp": temp, "pet": np.maximum(0.2 * temp, 0)}
    params = {"TT": 0.0, "CFMAX": 3.5, "FC": 200.0, "BETA": 2.0, "LP": 0.7, "PERC": 1.5, "K1": 0.2}
    return forcing, params | {"K2": 0.03, "MAXBAS": 4}, Storage()


@kernel(inputs=catchment)
def rainfall_runoff(forcing, params, state):
    """A daily bucket model with snow. `state` is left at the last day, for a warm restart."""
    runoff = np.zeros(len(forcing["precip"]))
    days = zip(forcing["precip"], forcing["temp"], forcing["pet"], strict=True)
    for day, (p, temp, pet) in enumerate(days):
        if temp < params["TT"]:
            state.snow += p
            water = 0.0
        else:
            melt = min(state.snow, params["CFMAX"] * (temp - params["TT"]))
            state.snow -= melt
            water = p + melt
        wetness = state.soil / params["FC"]
        recharge = water * wetness ** params["BETA"]
        state.soil += water - recharge - pet * min(wetness / params["LP"], 1.0)
        percolation = min(params["PERC"], state.upper + recharge)
        state.upper += recharge - percolation
        state.lower += percolation
        quick, slow = params["K1"] * state.upper, params.get("K2", 0.01) * state.lower
        state.upper -= quick
        state.lower -= slow
        runoff[day] = quick + slow
    return np.convolve(runoff, triangular_weights(params["MAXBAS"]))[: len(runoff)]


NEIGHBOURS = [(-1, -1), (-1, 0), (-1, 1), (0, -1), (0, 1), (1, -1), (1, 0), (1, 1)]


def hillside(rng):
    return arguments(np.add.outer(np.arange(30.0), np.arange(40.0)) + 3 * rng.random((30, 40)), cellsize=25.0)


@kernel(inputs=hillside)
def wetness_index(dem, cellsize=1.0):
    """ln(a / tan b), with each cell draining to its steepest neighbour."""
    nrows, ncols = dem.shape
    padded = np.pad(dem, 1, mode="constant", constant_values=np.inf)
    drops = np.stack(
        [
            (dem - padded[1 + di : 1 + di + nrows, 1 + dj : 1 + dj + ncols]) / math.hypot(di, dj)
            for di, dj in NEIGHBOURS
        ]
    )
    direction = np.where(drops.max(axis=0) > 0, drops.argmax(axis=0), -1)
    area = np.ones(dem.shape)
    for index in np.argsort(dem, axis=None)[::-1]:
        i, j = divmod(index, ncols)
        if direction[i, j] < 0:
            continue
        di, dj = NEIGHBOURS[direction[i, j]]
        area[i + di, j + dj] += area[i, j]
    dzdy, dzdx = np.gradient(dem, cellsize)
    return np.log(area * cellsize / np.clip(np.hypot(dzdx, dzdy), 1e-3, None))


@dataclass
class SoilColumn:
    depth: float
    diffusivity: np.ndarray
    temperature: np.ndarray
    dz: float = field(init=False)

    def __post_init__(self):
        self.dz = self.depth / (self.temperature.size - 1)

    def banded_matrix(self, dt):
        r = self.diffusivity * dt / self.dz**2
        ab = np.zeros((3, r.size))
        ab[0, 2:] = -r[1:-1]
        ab[1] = 1 + 2 * r
        ab[2, :-2] = -r[1:-1]
        ab[1, [0, -1]] = 1.0
        return ab


def permafrost(rng):
    column = SoilColumn(10.0, rng.uniform(4e-7, 9e-7, 60), np.linspace(-2.0, 1.0, 60))
    return column, -4 + 15 * np.sin(np.linspace(0, 2 * np.pi, 120))


@kernel(inputs=permafrost)
def thaw_depth(column, surface_temperature, dt=3 * 86_400.0):
    """Step the ground's temperature implicitly, and return the depth of the first frozen node."""
    if dt <= 0:
        raise ValueError("dt must be positive")
    ab = column.banded_matrix(dt)
    depths = np.empty_like(surface_temperature)
    for step, top in enumerate(surface_temperature):
        rhs = column.temperature.copy()
        rhs[0] = top
        column.temperature = scipy.linalg.solve_banded((1, 1), ab, rhs, check_finite=False)
        depths[step] = np.argmax(column.temperature < 0) * column.dz
    return depths


def monthly_grid(rng):
    data = rng.normal(288, 1, (48, 12, 16)) + np.linspace(0, 1, 48)[:, None, None]
    data[rng.random(data.shape) < 0.02] = np.nan
    return data, np.linspace(-82.5, 82.5, 12)


@kernel(inputs=monthly_grid)
def warming_trend(data, lat, months_per_year=12):
    """The area-weighted anomaly of each month, and its trend in K a decade. Gaps are NaN."""
    ntime, *grid = data.shape
    if ntime % months_per_year:
        warnings.warn("the last year is incomplete and is dropped", stacklevel=2)
    nyears = ntime // months_per_year
    by_year = data[: nyears * months_per_year].reshape(nyears, months_per_year, *grid)
    anomaly = (by_year - np.nanmean(by_year, axis=0)).reshape(-1, *grid)
    weights = np.broadcast_to(np.cos(np.deg2rad(lat))[:, None], anomaly.shape) * ~np.isnan(anomaly)
    series = np.nansum(anomaly * weights, axis=(1, 2)) / weights.sum(axis=(1, 2))
    slope, _ = np.polyfit(np.arange(series.size) / months_per_year, series, deg=1)
    return series, 10 * slope


def seismogram(rng):
    trace = rng.standard_normal(3000)
    trace[1500:1900] *= 1 + 9 * np.exp(-np.arange(400) / 120)
    b, a = signal.butter(2, [1.0, 15.0], btype="bandpass", fs=100.0)
    return arguments(trace, b, a, nsta=50, nlta=500)


@kernel(inputs=seismogram)
def pick_arrivals(trace, b, a, nsta, nlta, threshold=3.0):
    """The ratio of short-term to long-term energy, and the samples where it rises past `threshold`."""
    assert nsta < nlta, "the short window must be the shorter"
    filtered = signal.lfilter(b, a, trace - trace.mean())
    energy = np.cumsum(filtered**2, dtype=np.float64)
    sta, lta = energy.copy(), energy.copy()
    sta[nsta:] -= energy[:-nsta]
    lta[nlta:] -= energy[:-nlta]
    sta[: nlta - 1] = 0
    ratio = (sta / nsta) / np.maximum(lta / nlta, np.finfo(float).tiny)
    onsets = np.flatnonzero(np.diff((ratio > threshold).astype(int)) == 1) + 1
    return ratio, onsets
