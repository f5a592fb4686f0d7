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


def covariance(samples):
    centred = samples - samples.sum(axis=0) / len(samples)
    cov = centred.T @ centred / (len(samples) - 1)
    deviation = np.sqrt(np.diag(cov))
    return cov, cov / np.outer(deviation, deviation)


def resolvents(h, sources):
    total = np.zeros_like(sources)
    for k in range(6):
        shifted = h.copy()
        for i in range(len(h)):
            shifted[i, i] += (20 + k) * 1j
        total += np.linalg.solve(shifted, sources)
    return total
