"""The small baseline of check_reliability.py: one kernel bound by memory, one by the interpreter.

PASSES=5 in the environment makes `relax` do 1.25 times its work, on the same inputs.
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
