"""Making and joining arrays"""

np.zeros((2, count)), np.ones(count, np.int8), np.full((2, 6), x), np.full(2, n[0]), np.empty((0, count))
(
    np.zeros_like(i8),
    np.ones_like(A, dtype=bool),
    np.full_like(k, 2.7),
    np.empty_like(no_rows),
    np.ndarray((0, 2)),
)
(
    np.array([x[0], 1]),
    np.array([x, y]),
    np.array(k, float),
    np.asarray(strided),
    np.asanyarray(x),
    np.copy(fortran),
)
np.ascontiguousarray(A.T), np.asfortranarray(A), np.fromiter((t * 2 for t in x), float)
np.arange(count), np.arange(5, -4, -count), np.arange(0.5, 3, 0.25), np.arange(count, 0)
(
    np.linspace(0, x[0], 7),
    np.linspace(x[0], 2, 4, endpoint=False),
    np.linspace(x, 2, 3),
    np.logspace(0, x[0], 4),
)
np.geomspace(1, 2 + x[0], 4), np.geomspace(1, 2 + x[0], 4, endpoint=False)
np.meshgrid(x, k), np.mgrid[0:3, 0 : len(x)], np.ogrid[0:2, 0:1:3j], np.indices(A.shape)
(
    np.eye(3, len(x), 1),
    np.identity(count),
    np.diag(x, 1),
    np.diag(A),
    np.diagflat(A[:2, :2], 1),
    np.vander(x, 3),
)
np.tri(len(x)), np.tril(W), np.triu(W, 1), np.tril_indices(len(x), -1), np.triu_indices(count)
np.tril_indices_from(S), np.triu_indices_from(S), np.diag_indices(count), np.diag_indices_from(S)
np.fromfunction(lambda i, j: i - j, A.shape), np.hanning(len(x)), np.hamming(len(x)), np.blackman(len(x))
np.concatenate((A, strided), 1), np.concatenate((f32, empty, i8)), np.stack([x, k], 1), np.vstack((A, x))
np.hstack([x, 1.0]), np.dstack((A, A)), np.column_stack((x, y)), np.block([[A, A], [A, A]])
np.r_[x, 0:3], np.c_[x, y], np.append(x, 2), np.insert(x, -1, 7), np.delete(A, -1, 0)
np.tile(x, (2, 2)), np.repeat(A, 2, 1), np.resize(x, (2, 4))
np.resize(no_rows, 3)
(
    np.linspace(x[0], x[0], 1),
    np.linspace(x[0], 2.0, 0),
    np.logspace(x[0], 2.0, 5),
    np.geomspace(-1 - x[0] ** 2, -9.0, 3),
)
np.pad(A, 1), np.pad(A, (1, 2), "reflect"), np.pad(x, 2, "wrap"), np.pad(x, (0, 2), mode="edge")
np.bartlett(len(x)), np.indices((2, count), sparse=True), np.meshgrid(x, k, y, indexing="ij", sparse=True)
np.ix_(k, index), np.r_[f32, 1.0], np.linspace(0, 9, 4, dtype=int), np.linspace(0, x[0], 5, retstep=True)
np.tile(A, 2), np.tile(x[0], 3), np.repeat(x[0], 2), np.append(A, A, 0), np.delete(x, index), np.stack(A, 1)
np.pad(A, ((1, 0), (2, 1)), constant_values=(1, 2)), np.pad(x, 8, "symmetric"), np.dstack((x, y))
np.concatenate((k, n), dtype=float), np.stack((w, v), -1), np.hstack((A, A)), np.vstack([x[0], y[0]])
np.concatenate((x, w)), np.hstack((k, n)), np.vstack((x, w)), np.stack((x, w)), np.append(w, x), np.tile(w, 2)
np.repeat(w, count), np.tri(3, 4, -1), np.eye(2, 4, k=-1), np.diag(W, -1), np.diagflat(A), np.tril(A, -2)


def seeded_draws(x):  # refused: jax pythran dace
    """np.random.seed, then the draws that Numba shares with NumPy"""
    np.random.seed(11)
    np.random.shuffle(x)
    even = np.random.rand(3), np.random.random(), np.random.random_sample(2), np.random.uniform(1.0, 2.0, 3)
    bell = np.random.randn(3), np.random.normal(1.0, 2.0, 3), np.random.standard_normal(2)
    skewed = np.random.lognormal(0.0, 1.0, 2), np.random.exponential(2.0, 2)
    counts = np.random.randint(0, 99, 3), np.random.poisson(30.0, 3), np.random.binomial(99, 0.4, 3)
    return x, even, bell, skewed, counts, np.random.choice(9, 3), np.random.permutation(9)


def gamma_draws(x):  # refused: jax numba pythran dace
    """np.random.seed, then np.random.gamma"""
    np.random.seed(11)
    return x + np.random.gamma(2.0, 1.0, 6)
