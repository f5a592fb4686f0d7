"""Times the library's SciPy functions and random draws on each compiler, as a multiple of SciPy's own time.

    python benchmarks/scipy_functions.py                       every case, on all four
    python benchmarks/scipy_functions.py 'erf|cdist' --on jax

Each answer is checked first. Times are CPU times on one thread, the best of several calls.
"""

import argparse
import linecache
import os
import re
import sys
import tempfile
import time
from pathlib import Path

os.environ.update(dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS", "PJRT_NPROC"], "1"))
sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

import numpy as np
from scipy import fft, integrate, linalg, ndimage, signal, sparse, special, stats
from scipy.spatial import distance

from pybench.runners.failures import Failure
from support import agrees

CASES = """special.erfc(x); special.erfcx(x); special.ndtri(p); special.gammaln(x); special.digamma(x)
special.gammainc(2.5, x); special.j0(x); special.k0(x); special.logsumexp(image, 1); stats.norm.cdf(x)
linalg.solve(S, v, assume_a="pos"); linalg.solve_triangular(S, S); linalg.cho_solve(linalg.cho_factor(S), v)
linalg.lu_solve(linalg.lu_factor(S), v); linalg.solve_banded((1, 1), band, x); fft.dct(image); M @ x; M.T @ x
signal.lfilter(v[:3], [1, 0.5, 0.1], x); signal.convolve(x, v[:31]); signal.fftconvolve(x, v)
ndimage.gaussian_filter(image, 2.0); ndimage.uniform_filter(image, 9); ndimage.laplace(image)
distance.cdist(image[:, :3], image[:, 3:6]); distance.cdist(S, S); integrate.cumulative_trapezoid(x, p)
np.random.default_rng(seed).random(len(x)); np.random.default_rng(seed).normal(size=len(x))
np.random.default_rng(seed).exponential(x); np.random.default_rng(seed).integers(0, 100, len(x))"""
MODULES = (np, fft, integrate, linalg, ndimage, signal, special, stats, distance)


def inputs():
    rng, n = np.random.default_rng(0), 100_000
    square, band = rng.random((300, 300)), rng.random((3, n)) + np.array([[0], [3], [0]])
    return {
        "x": rng.uniform(0, 12, n),
        "p": rng.random(n),
        "image": rng.random((512, 512)),
        "S": square @ square.T + 300 * np.eye(300),
        "v": rng.random(300),
        "band": band,
        "M": sparse.dia_array((band, [-300, 0, 300]), shape=(n, n)).tocsr(),
        "seed": 1,
    }


def kernel_for(case, values):
    names = [name for name in values if re.search(rf"\b{name}\b", case)]
    text, file = f"def kernel({', '.join(names)}):\n    return {case}\n", f"case{len(linecache.cache)}.py"
    linecache.cache[file] = (len(text), None, text.splitlines(keepends=True), file)
    scope = {module.__name__.rpartition(".")[2]: module for module in MODULES} | {
        "np": np,
        "__name__": "case",
    }
    exec(compile(text, file, "exec"), scope)
    return scope["kernel"], [values[name] for name in names]


def best_seconds(function, *args):
    times = []
    for _ in range(5):
        start = time.process_time()
        function(*args)
        times.append(time.process_time() - start)
    return min(times)


def ratio(framework, kernel, args, reference):
    try:
        compiled = agrees(framework, kernel, *args).compiled
    except Failure as failure:
        return str(failure)
    return f"{best_seconds(compiled.call, compiled.prepare(tuple(args))) / reference:.2f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("pattern", nargs="?", default="")
    parser.add_argument("--on", nargs="+", default=["jax", "numba", "pythran", "dace"])
    options, values = parser.parse_args(), inputs()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.setdefault("PYBENCH_CACHE_DIR", scratch)
        for case in filter(re.compile(options.pattern).search, re.split(r"; |\n", CASES)):
            kernel, args = kernel_for(case, values)
            reference = best_seconds(kernel, *args)
            ratios = [f"{name} {ratio(name, kernel, args, reference)}" for name in options.on]
            print(f"{case:58} {reference * 1e3:7.2f} ms", *ratios, sep="   ", flush=True)


if __name__ == "__main__":
    main()
