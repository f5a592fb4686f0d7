"""Conway's Game of Life on a torus."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int, STEPS: int) -> tuple[Array, int]:
    return (rng.random((N, N)) < 0.35).astype(np.uint8), STEPS


@kernel(
    inputs=inputs,
    sizes={"S": {"N": 100, "STEPS": 10}, "M": {"N": 500, "STEPS": 30}, "L": {"N": 1_200, "STEPS": 60}},
)
def game_of_life(board: Array, steps: int) -> Array:
    for _ in range(steps):
        neighbours = sum(
            np.roll(board, (down, right), axis=(0, 1))
            for down in (-1, 0, 1)
            for right in (-1, 0, 1)
            if down or right
        )
        board = ((neighbours == 3) | ((board == 1) & (neighbours == 2))).astype(np.uint8)
    return board
