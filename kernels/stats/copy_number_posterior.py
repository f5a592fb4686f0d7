"""Forward-backward over a hidden Markov model with Poisson emissions, with SciPy's special functions."""

from types import SimpleNamespace

import numpy as np
from scipy import special

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array, SimpleNamespace]:
    means = np.array([15.0, 30.0, 45.0])
    model = SimpleNamespace(means=means, start=np.array([0.1, 0.8, 0.1]), stay=0.98)
    return rng.poisson(np.resize(np.repeat(means[[1, 0, 1, 2]], 40), N)), model


@kernel(inputs=inputs, sizes={"S": {"N": 160}, "M": {"N": 800}, "L": {"N": 4_000}})
def copy_number_posterior(depth: Array, model: SimpleNamespace) -> tuple[Array, float]:
    k = model.means.size
    transition = np.full((k, k), (1 - model.stay) / (k - 1))
    np.fill_diagonal(transition, model.stay)
    log_a = np.log(transition)
    counts = depth[:, None]
    log_b = special.xlogy(counts, model.means) - model.means - special.gammaln(counts + 1)
    forward, backward = np.zeros_like(log_b), np.zeros_like(log_b)
    forward[0] = np.log(model.start) + log_b[0]
    for t in range(1, len(depth)):
        forward[t] = special.logsumexp(forward[t - 1] + log_a.T, axis=1) + log_b[t]
    for t in reversed(range(len(depth) - 1)):
        backward[t] = special.logsumexp(log_a + log_b[t + 1] + backward[t + 1], axis=1)
    return special.softmax(forward + backward, axis=1), special.logsumexp(forward[-1])
