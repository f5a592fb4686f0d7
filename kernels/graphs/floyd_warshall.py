"""Shortest paths between all pairs, in place: dᵢⱼ ← min(dᵢⱼ, dᵢₖ + dₖⱼ) for each k."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    distance = rng.uniform(1.0, 100.0, (N, N))
    np.fill_diagonal(distance, 0.0)
    return (distance,)


@kernel(inputs=inputs, sizes={"S": {"N": 110}, "M": {"N": 370}, "L": {"N": 800}})
def floyd_warshall(distance: Array) -> None:
    for k in range(distance.shape[0]):
        np.minimum(distance, distance[:, k, None] + distance[None, k, :], out=distance)
