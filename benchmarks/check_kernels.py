"""The kernels of check_reliability.py: one bound by memory, one by the interpreter, and one for threads.

PASSES=5 in the environment makes `relax` and `diffuse` do 1.25 times their work, on the same inputs.
"""

import os

import numpy as np

from pybench import kernel

PASSES = int(os.environ.get("PASSES", "4"))


def field(rng):
    return rng.random((500, 500)), np.zeros((500, 500))


@kernel(inputs=field)
def relax(a, out):
    for _ in range(PASSES):
        out[1:-1, 1:-1] += 0.25 * (a[:-2, 1:-1] + a[2:, 1:-1] + a[1:-1, :-2] + a[1:-1, 2:])


def series(rng):
    return (rng.random(10_000),)


@kernel(inputs=series)
def running_mean(x):
    mean = 0.0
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
    for _ in range(12 * PASSES):
        half_step(a, b)
        half_step(b, a)
