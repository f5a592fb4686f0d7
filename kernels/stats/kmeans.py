"""Lloyd's algorithm: give each point to its nearest centre, and move each centre to its points' mean."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, K: int) -> tuple[Array, Array, int]:
    points = rng.normal(size=(N, 3)) + 4 * rng.normal(size=(K, 3))[rng.integers(K, size=N)]
    return points, points[:K].copy(), 10


@kernel(
    inputs=inputs,
    sizes={"S": {"N": 2_000, "K": 4}, "M": {"N": 20_000, "K": 8}, "L": {"N": 100_000, "K": 12}},
)
def kmeans(points: Array, centres: Array, rounds: int) -> Array:
    labels = np.zeros(len(points), dtype=np.int64)
    for _ in range(rounds):
        distances = np.linalg.norm(points[:, np.newaxis] - centres, axis=-1)
        labels = distances.argmin(axis=1)
        for k in range(len(centres)):
            members = points[labels == k]
            if len(members) > 0:
                centres[k] = members.mean(axis=0)
    return labels
