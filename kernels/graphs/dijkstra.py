"""Shortest paths from one node of a dense graph, settling the nearest open node each time."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, int]:
    length = rng.uniform(1.0, 100.0, (N, N))
    length[rng.random((N, N)) < 0.8] = np.inf  # no edge
    return length, 0


@kernel(inputs=inputs, sizes={"S": {"N": 400}, "M": {"N": 2500}, "L": {"N": 5000}})
def dijkstra(length: Array, source: int) -> tuple[Array, Array]:
    n = length.shape[0]
    distance = np.full(n, np.inf)
    distance[source] = 0.0
    parent = np.full(n, -1)
    settled = np.zeros(n, dtype=np.bool_)
    for _ in range(n):
        nearest = np.argmin(np.where(settled, np.inf, distance))
        settled[nearest] = True
        through = distance[nearest] + length[nearest]
        shorter = through < distance
        distance[shorter] = through[shorter]
        parent[shorter] = nearest
    return distance, parent
