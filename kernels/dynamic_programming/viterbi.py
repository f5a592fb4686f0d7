"""The likeliest path through a hidden Markov model, and its log-probability."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, T: int, STATES: int) -> tuple[Array, Array, Array]:
    # Fresh likelihoods at each step: with repeated symbols, paths would tie and rounding would choose.
    start = rng.dirichlet(np.ones(STATES))
    transition = rng.dirichlet(np.ones(STATES), STATES)
    return np.log(start), np.log(transition), np.log(rng.uniform(0.01, 1.0, (T, STATES)))


@kernel(
    inputs=inputs,
    sizes={"S": {"T": 300, "STATES": 24}, "M": {"T": 3000, "STATES": 64}, "L": {"T": 12_000, "STATES": 128}},
)
def viterbi(log_start: Array, log_transition: Array, log_likelihood: Array) -> tuple[Array, float]:
    steps, states = log_likelihood.shape
    came_from = np.zeros((steps, states), dtype=np.int64)
    score = log_start + log_likelihood[0]
    for t in range(1, steps):
        candidates = score[:, np.newaxis] + log_transition
        came_from[t] = np.argmax(candidates, axis=0)
        score = np.max(candidates, axis=0) + log_likelihood[t]

    path = np.empty(steps, dtype=np.int64)
    path[-1] = np.argmax(score)
    for t in range(steps - 1, 0, -1):
        path[t - 1] = came_from[t, path[t]]
    return path, score.max()
