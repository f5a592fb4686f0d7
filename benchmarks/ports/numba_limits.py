"""Ports to Numba of the kernels on which its translation is slower than NumPy."""

import numpy as np


def softmax(logits):
    out = np.empty_like(logits)
    for i in range(logits.shape[0]):
        for j in range(logits.shape[1]):
            row, weights = logits[i, j], out[i, j]
            largest, total = row.max(), np.float32(0)
            for k in range(len(row)):
                weights[k] = np.exp(row[k] - largest)
                total += weights[k]
            for k in range(len(row)):
                weights[k] /= total
    return out


def few_rows(batch, weights):
    return np.maximum(batch @ weights, np.float32(0))
