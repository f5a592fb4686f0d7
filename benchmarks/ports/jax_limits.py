"""Ports to JAX of the kernels on which its translation has been slower than NumPy."""

import math

import jax.numpy as jnp
from jax import lax


def gather(weights, table, index):
    return jnp.sum(weights[:, None, None] * table[index], axis=0)


def gemm(alpha, A, B, beta, C):
    return beta * C + alpha * (A @ B)


def covariance(samples):
    centred = samples - samples.mean(axis=0)
    cov = lax.dot_general(centred, centred, (((0,), (0,)), ((), ()))) / (len(samples) - 1)
    deviation = jnp.sqrt(jnp.diag(cov))
    return cov, cov / jnp.outer(deviation, deviation)


def prime_sieve(is_prime):
    def strike(p, flags):
        def clear(at):
            return at[0] + p, lax.dynamic_update_slice(at[1], jnp.zeros(1, bool), [at[0]])

        first = jnp.where(flags[p], p * p, flags.size)
        return lax.while_loop(lambda at: at[0] < flags.size, clear, (first, flags))[1]

    flags = lax.fori_loop(2, math.isqrt(is_prime.size) + 1, strike, is_prime.at[:2].set(False))
    return jnp.count_nonzero(flags[:-2] & flags[2:]), flags


def drawdown(prices):
    peaks = lax.scan(lambda peak, day: (jnp.maximum(peak, day),) * 2, prices[:, 0], prices.T)[1].T
    worst = (1 - prices / peaks).max(axis=1)
    return worst, -jnp.percentile(jnp.diff(jnp.log(prices), axis=1), 5, axis=1), jnp.argsort(worst)[::-1][:10]


def hailstones(value):
    def step(state):
        value, steps, count = state
        going = value != 1
        value = jnp.where(going, jnp.where(value & 1, 3 * value + 1, value >> 1), 1)
        return value, steps + going, count + 1

    start = (value, jnp.zeros_like(value), 0)
    value, steps, _ = lax.while_loop(lambda state: (state[2] < 299) & (state[0] != 1).any(), step, start)
    return jnp.where(value == 1, steps, 0)


def cholesky(A):
    columns = jnp.arange(len(A))

    def row(j, U):
        rest = A[:, j] - U[:, j] @ U
        return U.at[j].set(jnp.where(columns >= j, rest / jnp.sqrt(rest[j]), 0.0))

    return lax.fori_loop(0, len(A), row, jnp.zeros_like(A)).T
