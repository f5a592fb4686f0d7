"""A network of spiking cells: an object that changes itself, a sparse matrix, and random numbers."""

import numpy as np
from scipy import sparse

from pybench.kernels.definition import Array, kernel


class Neurons:
    """Leaky integrate-and-fire cells. Times are in ms, potentials in mV."""

    v_rest, v_reset, v_threshold = -65.0, -70.0, -50.0

    def __init__(self, n: int, tau: float = 20.0, refractory: float = 2.0) -> None:
        self.tau, self.refractory = tau, refractory
        self.v = np.full(n, self.v_rest)
        self.last_spike = np.full(n, -1e9)

    def __len__(self) -> int:
        return self.v.size

    def step(self, t: float, current: Array, dt: float) -> Array:
        ready = t - self.last_spike > self.refractory
        self.v += ready * dt * (self.v_rest - self.v + current) / self.tau
        spiked = self.v >= self.v_threshold
        self.v[spiked] = self.v_reset
        self.last_spike[spiked] = t
        return spiked


def inputs(rng: np.random.Generator, N: int) -> tuple[Neurons, sparse.csr_matrix, np.random.Generator, int]:
    weights = sparse.csr_matrix(rng.normal(0, 8, (N, N)) * (rng.random((N, N)) < 10 / N))
    return Neurons(N), weights, np.random.default_rng(3), 300


@kernel(inputs=inputs, sizes={"S": {"N": 100}, "M": {"N": 800}, "L": {"N": 3_000}})
def firing_rates(
    cells: Neurons, weights: sparse.csr_matrix, rng: np.random.Generator, steps: int, dt: float = 0.5
) -> Array:
    counts = np.zeros(len(cells), dtype=int)
    synaptic = np.zeros(len(cells))
    for step in range(steps):
        spiked = cells.step(step * dt, synaptic + rng.normal(18.0, 6.0, size=len(cells)), dt)
        synaptic = synaptic * np.exp(-dt / 5.0) + weights @ spiked.astype(float)
        counts += spiked
    return 1000 * counts / (steps * dt)
