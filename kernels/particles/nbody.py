"""Softened gravity between all pairs of bodies, stepped by leapfrog (kick, drift, kick)."""

import numpy as np

from pybench.kernels.definition import Array, kernel

SOFTENING = 0.1  # bounds the force in a close pass, which would otherwise magnify rounding


def inputs(rng: np.random.Generator, TSTEPS: int, N: int) -> tuple[int, Array, Array, Array, float]:
    mass = rng.uniform(0.5, 1.5, N) / N
    return TSTEPS, rng.normal(size=(N, 3)), rng.normal(scale=0.3, size=(N, 3)), mass, 0.01


def acceleration(position: Array, mass: Array) -> Array:
    offset = position[np.newaxis, :, :] - position[:, np.newaxis, :]
    pull = mass * (np.sum(offset**2, axis=2) + SOFTENING**2) ** -1.5
    return np.sum(pull[:, :, np.newaxis] * offset, axis=1)


@kernel(
    inputs=inputs,
    sizes={"S": {"TSTEPS": 10, "N": 64}, "M": {"TSTEPS": 15, "N": 240}, "L": {"TSTEPS": 20, "N": 600}},
)
def nbody(TSTEPS: int, position: Array, velocity: Array, mass: Array, dt: float) -> None:
    a = acceleration(position, mass)
    for _ in range(TSTEPS):
        velocity += 0.5 * dt * a
        position += dt * velocity
        a = acceleration(position, mass)
        velocity += 0.5 * dt * a
