"""Genomics and epidemics."""

from collections import namedtuple

import numpy as np
from scipy import special

from pybench import kernel

MISSING = -1
Scoring = namedtuple("Scoring", "match mismatch gap_open gap_extend")


def read_and_reference(rng):
    reference = rng.integers(0, 4, 90).astype(np.uint8)
    return np.delete(reference[20:70], [10, 11, 30]), reference, Scoring(2, -3, 5, 2)


@kernel(inputs=read_and_reference)
def local_alignment(query, target, scoring):
    """The best local score with affine gaps, and where it ends."""
    n, m = len(query), len(target)
    H, E, F = (np.zeros((n + 1, m + 1), dtype=np.int32) for _ in range(3))
    for i, q in enumerate(query, start=1):
        for j, t in enumerate(target, start=1):
            E[i, j] = max(E[i, j - 1] - scoring.gap_extend, H[i, j - 1] - scoring.gap_open)
            F[i, j] = max(F[i - 1, j] - scoring.gap_extend, H[i - 1, j] - scoring.gap_open)
            pair = scoring.match if q == t else scoring.mismatch
            H[i, j] = max(0, H[i - 1, j - 1] + pair, E[i, j], F[i, j])
    end = np.unravel_index(H.argmax(), H.shape)
    return int(H[end]), end


def benjamini_hochberg(p):
    order = np.argsort(p)
    scaled = p[order] * p.size / np.arange(1, p.size + 1)
    q = np.empty_like(p)
    q[order] = np.minimum.accumulate(scaled[::-1])[::-1]
    return np.minimum(q, 1.0)


def cohort(rng):
    genotypes = rng.binomial(2, rng.uniform(0.01, 0.5, 120), (150, 120)).astype(np.int8)
    phenotype = 0.6 * genotypes[:, 3] + rng.standard_normal(150)
    genotypes[rng.random(genotypes.shape) < 0.02] = MISSING
    return genotypes, phenotype, rng.standard_normal((150, 2))


@kernel(inputs=cohort)
def association_scan(genotypes, phenotype, covariates, min_maf=0.05):
    """Effect sizes and false discovery rates of the common variants."""
    if genotypes.ndim != 2 or not np.issubdtype(genotypes.dtype, np.integer):
        raise TypeError("genotypes must be a 2-D array of allele counts")
    called = genotypes != MISSING
    freq = np.where(called, genotypes, 0).sum(axis=0) / (2 * called.sum(axis=0))
    common = np.minimum(freq, 1 - freq) >= min_maf
    dosage = np.where(called, genotypes, 2 * freq)[:, common]
    Q, _ = np.linalg.qr(np.column_stack([np.ones(len(phenotype)), covariates]))
    x, y = dosage - Q @ (Q.T @ dosage), phenotype - Q @ (Q.T @ phenotype)
    sxx = np.einsum("ij,ij->j", x, x)
    beta = x.T @ y / sxx
    se = np.sqrt((y @ y - beta**2 * sxx) / (len(y) - Q.shape[1] - 1) / sxx)
    return beta, benjamini_hochberg(special.erfc(np.abs(beta / se) / np.sqrt(2)))


def rk4(f, y0, times, args=()):
    ys = [y0]
    for t, h in zip(times[:-1], np.diff(times), strict=True):
        y = ys[-1]
        k1 = f(t, y, *args)
        k2 = f(t + h / 2, y + h / 2 * k1, *args)
        k3 = f(t + h / 2, y + h / 2 * k2, *args)
        k4 = f(t + h, y + h * k3, *args)
        ys.append(y + h / 6 * (k1 + 2 * k2 + 2 * k3 + k4))
    return np.array(ys)


@kernel(inputs=lambda rng: (rng.uniform(1e4, 1e5, 6), rng.uniform(0.5, 3, (6, 6)), np.arange(0.0, 120.0)))
def epidemic_by_age(population, contacts, days, beta=0.05, latent=3.0, infectious=5.0, lockdown=(30, 60)):
    """An SEIR model. Returns each group's attack rate and the day of the peak."""

    def derivative(t, y, sigma, gamma):
        s, e, i, _ = np.split(y, 4)
        scale = 0.4 if lockdown[0] <= t < lockdown[1] else 1.0
        infections = scale * beta * s * contacts.dot(i / population)
        return np.concatenate([-infections, infections - sigma * e, sigma * e - gamma * i, gamma * i])

    seeds = 1e-4 * population
    y0 = np.r_[population - seeds, seeds, np.zeros(2 * len(population))]
    solution = rk4(derivative, y0, days, args=(1 / latent, 1 / infectious)).reshape(len(days), 4, -1)
    return solution[-1, 3] / population, days[solution[:, 2].sum(axis=1).argmax()]
