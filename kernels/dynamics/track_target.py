"""An extended Kalman filter, written with classes: constant velocity, seen by range and bearing."""

from dataclasses import dataclass, replace

import numpy as np
from scipy import linalg

from pybench.kernels.definition import Array, kernel


@dataclass(frozen=True)
class Gaussian:
    mean: Array
    cov: Array


class RadarTracker:
    def __init__(self, dt: float, q: float, r: list[float]) -> None:
        self.F = np.kron(np.array([[1.0, dt], [0.0, 1.0]]), np.eye(2))
        self.Q, self.R = q * np.eye(4), np.diag(r)

    def predict(self, belief: Gaussian) -> Gaussian:
        return Gaussian(self.F @ belief.mean, self.F @ belief.cov @ self.F.T + self.Q)

    @staticmethod
    def observe(state: Array) -> tuple[Array, Array]:
        x, y = state[:2]
        r = np.hypot(x, y)
        return np.array([r, np.arctan2(y, x)]), np.array([[x / r, y / r, 0, 0], [-y / r**2, x / r**2, 0, 0]])

    def update(self, belief: Gaussian, z: Array) -> Gaussian:
        expected, H = self.observe(belief.mean)
        innovation = z - expected
        innovation[1] = (innovation[1] + np.pi) % (2 * np.pi) - np.pi
        gain = linalg.solve(H @ belief.cov @ H.T + self.R, H @ belief.cov, assume_a="pos").T
        return replace(belief, mean=belief.mean + gain @ innovation, cov=(np.eye(4) - gain @ H) @ belief.cov)


def inputs(rng: np.random.Generator, N: int) -> tuple[RadarTracker, Gaussian, Array]:
    x, y = 100 + 2.0 * np.arange(N), 50 - 0.5 * np.arange(N)
    seen = np.c_[np.hypot(x, y), np.arctan2(y, x)] + rng.normal(0, [1.0, 0.01], (N, 2))
    seen[::11] = np.nan
    return RadarTracker(1.0, 0.01, [1.0, 1e-4]), Gaussian(np.array([95.0, 55, 0, 0]), 25 * np.eye(4)), seen


@kernel(inputs=inputs, sizes={"S": {"N": 60}, "M": {"N": 600}, "L": {"N": 4_000}})
def track_target(tracker: RadarTracker, belief: Gaussian, measurements: Array) -> tuple[Array, Gaussian]:
    track = np.empty((len(measurements), belief.mean.size))
    for k, z in enumerate(measurements):
        belief = tracker.predict(belief)
        if not np.isnan(z).any():
            belief = tracker.update(belief, z)
        track[k] = belief.mean
    return track, belief
