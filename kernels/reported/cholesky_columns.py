"""Lower Cholesky factor, built one column at a time with scalar loops.

Idea from https://github.com/spcl/npbench/issues/14 (slow) and
https://github.com/spcl/dace/issues/1156 (wrong result).
Uses: triangular loops, a branch on the indices, and an accumulator that starts as the
INTEGER 0 and then receives floats. That last point is deliberate: do not "fix" it.
"""

import numpy as np

from pybench.kernels.definition import Array, kernel


def inputs(rng: np.random.Generator, N: int) -> tuple[Array]:
    seed = rng.random((N, N))
    return (seed @ seed.T + np.eye(N),)


@kernel(inputs=inputs, sizes={"S": {"N": 12}, "M": {"N": 100}, "L": {"N": 220}})
def cholesky_columns(spd: Array) -> Array:
    n = spd.shape[0]
    lower = np.zeros_like(spd)
    for j in range(n):
        for i in range(j, n):
            known = 0
            for m in range(j):
                known += lower[i, m] * lower[j, m]
            rest = spd[i, j] - known
            if i > j:
                lower[i, j] = rest / lower[j, j]
            else:
                lower[j, j] = np.sqrt(rest)
    return lower
