"""The sieve of Eratosthenes, in place, and the count of twin primes."""

import math

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    return (np.ones(N, dtype=bool),)


@kernel(inputs=inputs, sizes={"S": {"N": 100_000}, "M": {"N": 3_000_000}, "L": {"N": 30_000_000}})
def prime_sieve(is_prime: Array) -> int:
    is_prime[:2] = False
    for p in range(2, int(math.sqrt(is_prime.size)) + 1):
        if not is_prime[p]:
            continue
        is_prime[p * p :: p] = False
    return int(np.count_nonzero(is_prime[:-2] & is_prime[2:]))
