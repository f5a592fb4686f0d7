"""Shortest paths from one node over a list of edges, relaxed until nothing improves."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, EDGES: int) -> tuple[Array, Array, Array, int]:
    return rng.integers(0, N, EDGES), rng.integers(0, N, EDGES), rng.uniform(1.0, 10.0, EDGES), N


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 200, "EDGES": 1600},
        "M": {"N": 1800, "EDGES": 14_000},
        "L": {"N": 16_000, "EDGES": 130_000},
    },
)
def bellman_ford(tail: Array, head: Array, length: Array, nodes: int) -> Array:
    distance = np.full(nodes, np.inf)
    distance[0] = 0.0
    improved = True
    while improved:
        improved = False
        for edge in range(len(length)):
            through = distance[tail[edge]] + length[edge]
            if through < distance[head[edge]]:
                distance[head[edge]] = through
                improved = True
    return distance
