"""Causal self-attention with several heads."""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, T: int, D: int) -> tuple[Array, Array, int]:
    weights = rng.normal(0, D**-0.5, (D, 3 * D))
    return rng.normal(size=(T, D)).astype(np.float32), weights.astype(np.float32), 4


@kernel(
    inputs=inputs,
    sizes={"S": {"T": 64, "D": 32}, "M": {"T": 384, "D": 128}, "L": {"T": 1_024, "D": 256}},
)
def attention(tokens: Array, weights: Array, heads: int) -> Array:
    length, width = tokens.shape
    q, k, v = [part.reshape(length, heads, -1) for part in np.split(tokens @ weights, 3, axis=1)]
    scores = np.einsum("thd,shd->hts", q, k) * (width // heads) ** -0.5
    scores = np.where(np.tril(np.ones((length, length), dtype=bool)), scores, -np.inf)
    shares = np.exp(scores - scores.max(-1, keepdims=True))
    shares /= shares.sum(-1, keepdims=True)
    return (shares @ v.transpose(1, 0, 2)).swapaxes(0, 1).reshape(length, width)
