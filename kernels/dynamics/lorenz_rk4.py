"""An ensemble of Lorenz systems, stepped by the classical Runge-Kutta method."""

from collections.abc import Callable

import numpy as np

from pybench.kernels.definition import Array, kernel

SIGMA, RHO, BETA = 10.0, 28.0, 8 / 3


def lorenz(state: Array) -> Array:
    x, y, z = state
    return np.stack([SIGMA * (y - x), x * (RHO - z) - y, x * y - BETA * z])


def rk4_step(slope: Callable[[Array], Array], state: Array, dt: float) -> Array:
    k1 = slope(state)
    k2 = slope(state + dt / 2 * k1)
    k3 = slope(state + dt / 2 * k2)
    k4 = slope(state + dt * k3)
    return state + dt / 6 * (k1 + 2 * k2 + 2 * k3 + k4)


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, float, float]:
    # Over a longer time, chaos would blow rounding errors up until no two compilers agreed.
    return rng.normal(0, 5, (3, N)), 1.0, 1 / 128


@kernel(inputs=inputs, sizes={"S": {"N": 200}, "M": {"N": 5_000}, "L": {"N": 50_000}})
def lorenz_rk4(state: Array, duration: float, dt: float) -> Array:
    time = 0.0
    while time < duration:
        state = rk4_step(lorenz, state, dt)
        time += dt
    return state
