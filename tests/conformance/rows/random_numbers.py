"""Random numbers from a seeded `default_rng`"""


def arrays_drawn(x, k, count):
    """Arrays from `default_rng(seed)`: `random`, `uniform`, `normal`, `exponential` and the like"""
    rng = np.random.default_rng(k[0] + 2**40)
    bell, waits = rng.standard_normal(20_000), rng.standard_exponential((4, 5000))  # these reach the tails
    plain = rng.random(count) - rng.random((2, count)) * rng.uniform(-1, x[:3])
    shaped = rng.normal(x, 2.0), rng.exponential(x, (2, 6)), rng.lognormal(size=2)
    return bell, waits, plain, shaped, rng.random(3, np.float32)


def numbers_drawn(x, count):
    """Single draws in loops and helpers, in Python's order"""
    rng, out = np.random.default_rng([count, 7]), np.zeros(len(x))
    for i in range(len(x)):
        out[i] = rng.normal() - 2 * rng.exponential(3.0) if rng.random() < x[i] else _step(rng)
    return out, rng.uniform(2, 3)


def _step(rng):
    return np.random.default_rng(rng).integers(-5, 5)


def integers_drawn(x, k):
    """`integers`, `choice` with replacement, `permutation` and `shuffle`"""
    rng = np.random.default_rng(5)
    small, large = rng.integers(k + 1, size=(3, 6), dtype=np.int32), rng.integers(-(2**62), 2**62 + 2**61, 9)
    biased = rng.integers(0, 3 * 2**30, 9, endpoint=True)
    rng.shuffle(x)
    return small, large, biased, x, rng.permutation(9), rng.choice(x, 4), rng.choice(6, 5, p=x / x.sum())


np.random.default_rng().random()  # refused: jax numba pythran dace
np.random.default_rng(0).poisson(x)  # refused: jax numba pythran dace
