"""The sample covariance of the columns of a table, and their correlation."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, M: int) -> tuple[Array]:
    shared = rng.normal(size=(N, 1))
    return (rng.normal(3.0, 1.0, (N, M)) + shared * rng.uniform(0.5, 2.0, M),)


@kernel(
    inputs=inputs,
    sizes={"S": {"N": 2000, "M": 150}, "M": {"N": 8000, "M": 500}, "L": {"N": 14_000, "M": 1300}},
)
def covariance(samples: Array) -> tuple[Array, Array]:
    centred = samples - samples.mean(axis=0)
    cov = centred.T @ centred / (samples.shape[0] - 1)
    deviation = np.sqrt(np.diag(cov))
    return cov, cov / np.outer(deviation, deviation)
