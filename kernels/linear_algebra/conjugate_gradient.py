"""Solves A·x = b by conjugate gradients, until the residual is small enough."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, Array, float]:
    # The eigenvalues lie between about 0.37 and 3.63, so each step roughly halves the residual.
    noise = rng.uniform(-1, 1, (N, N)) / np.sqrt(N)
    return noise + noise.T + 2 * np.eye(N), rng.random(N), 1e-12


@kernel(inputs=inputs, sizes={"S": {"N": 400}, "M": {"N": 2000}, "L": {"N": 4500}})
def conjugate_gradient(A: Array, b: Array, tolerance: float) -> Array:
    x = np.zeros_like(b)
    residual = b.copy()
    direction = b.copy()
    square = residual @ residual
    for _ in range(len(b)):
        image = A @ direction
        step = square / (direction @ image)
        x += step * direction
        residual -= step * image
        previous, square = square, residual @ residual
        if np.sqrt(square) < tolerance:
            break
        direction = residual + (square / previous) * direction
    return x
