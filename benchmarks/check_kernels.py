"""The kernels of the check_*.py scripts: one bound by memory, one by the interpreter, and one for threads.

The scripts plant a slow-down by raising PASSES: 22 is 1.10 times the work, and 25 is 1.25 times.
"""

import numpy as np

from pybench import kernel

PASSES = 20


def field(rng):
    return rng.random((300, 300)), np.zeros((300, 300))


@kernel(inputs=field)
def relax(a, out):
    for _ in range(PASSES):
        out[1:-1, 1:-1] += 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])


def series(rng):
    return (rng.random(400),)


@kernel(inputs=series)
def running_mean(x):
    mean = 0.0
    for _ in range(PASSES):
        for i in range(x.shape[0]):
            mean += (x[i] - mean) / (i + 1)
    return mean


def cubes(rng):
    return rng.random((40, 40, 40)), rng.random((40, 40, 40))


def half_step(a, b):
    faces = a[2:, 1:-1, 1:-1] + a[:-2, 1:-1, 1:-1] + a[1:-1, 2:, 1:-1] + a[1:-1, :-2, 1:-1]
    b[1:-1, 1:-1, 1:-1] = (faces + a[1:-1, 1:-1, 2:] + a[1:-1, 1:-1, :-2]) / 6


@kernel(inputs=cubes)
def diffuse(a, b):
    for _ in range(PASSES):
        half_step(a, b)
        half_step(b, a)
