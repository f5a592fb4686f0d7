"""PageRank by power iteration: a sparse product over a list of links, as a gather and a scatter."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, LINKS: int, TSTEPS: int) -> tuple[Array, Array, int, float, int]:
    return rng.integers(0, N, LINKS), rng.integers(0, N, LINKS), N, 0.85, TSTEPS


@kernel(
    inputs=inputs,
    sizes={
        "S": {"N": 5000, "LINKS": 25_000, "TSTEPS": 20},
        "M": {"N": 60_000, "LINKS": 300_000, "TSTEPS": 30},
        "L": {"N": 300_000, "LINKS": 1_500_000, "TSTEPS": 40},
    },
)
def pagerank(source: Array, target: Array, pages: int, damping: float, TSTEPS: int) -> Array:
    links_out = np.bincount(source, minlength=pages)
    rank = np.full(pages, 1.0 / pages)
    for _ in range(TSTEPS):
        share = rank / np.maximum(links_out, 1)
        received = np.bincount(target, weights=share[source], minlength=pages)
        stranded = rank[links_out == 0].sum()  # a page with no links shares with every page
        rank = damping * (received + stranded / pages) + (1 - damping) / pages
    return rank
