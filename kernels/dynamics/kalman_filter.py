"""Tracks a point at constant velocity from noisy positions: many products of tiny matrices."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, float, float]:
    velocity = np.cumsum(rng.normal(0, 0.1, (N, 2)), axis=0)
    return np.cumsum(0.1 * velocity, axis=0) + rng.normal(0, 0.5, (N, 2)), 0.1, 0.5


@kernel(inputs=inputs, sizes={"S": {"N": 200}, "M": {"N": 2_000}, "L": {"N": 20_000}})
def kalman_filter(positions: Array, dt: float, noise: float) -> tuple[Array, Array]:
    F = np.array([[1, 0, dt, 0], [0, 1, 0, dt], [0, 0, 1, 0], [0, 0, 0, 1]])
    H = np.eye(2, 4)
    Q, R = np.diag([0.0, 0.0, 0.01, 0.01]), noise**2 * np.identity(2)
    state, P = np.zeros(4), np.eye(4)
    track = np.empty((positions.shape[0], 4))
    for step, seen in enumerate(positions):
        state = F @ state
        P = F @ P @ F.T + Q
        gain = P @ H.T @ np.linalg.inv(H @ P @ H.T + R)
        state = state + gain @ (seen - H @ state)
        P = (np.eye(4) - gain @ H) @ P
        track[step] = state
    return track, P
