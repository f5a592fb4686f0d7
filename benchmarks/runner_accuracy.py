"""The runner's timing loop beside a bare perf_counter loop, on the same compiled function.

python benchmarks/runner_accuracy.py
"""

import os
import tempfile
import time
from pathlib import Path

import numpy as np
from harness import empty_folder, report

from pybench.runners.adapter import Compiled, PlainCall, Request
from pybench.runners.measure.arguments import Arguments, Snapshot
from pybench.runners.measure.timing import Timer
from pybench.runners.registry import STANDARD, load_adapter
from pybench.runners.worker.job import Sampling

SAMPLES = 10
ROUNDS = 30


def waves(x):
    return np.sum(np.sin(x) * np.cos(x))


def nothing():
    pass


def compiled_by(framework: str, args: Arguments, folder: Path) -> Compiled:
    adapter, request = load_adapter(framework), Request(waves, args, folder)
    adapter.set_up(request)
    build = Path(tempfile.mkdtemp(dir=folder))
    adapter.build(request, build)
    return adapter.load(request, build)


def by_runner(compiled: Compiled, args: Arguments) -> float:
    return min(Timer(compiled, Snapshot(args)).measure(Sampling(SAMPLES, SAMPLES, 0, 60)).seconds)


def by_bare_loop(compiled: Compiled, args: Arguments) -> float:
    args, best = Snapshot(args).fresh(), float("inf")
    for _ in range(SAMPLES + 1):
        prepared = compiled.prepare(args)
        start = time.perf_counter()
        result = compiled.call(prepared)
        best = min(best, time.perf_counter() - start)
        del result
    return best


def bare_empty_call() -> float:
    start = time.perf_counter()
    for _ in range(10_000):
        nothing()
    return (time.perf_counter() - start) / 10_000


def main() -> None:
    os.sched_setaffinity(0, {max(os.sched_getaffinity(0))})
    args = (np.random.default_rng(0).random(400_000),)
    with empty_folder() as folder:
        for framework in STANDARD:
            compiled = compiled_by(framework, args, folder)
            rounds = [(by_runner(compiled, args), by_bare_loop(compiled, args)) for _ in range(ROUNDS)]
            ours, bare = map(min, zip(*rounds, strict=True))
            what = f"{framework}: runner's best over bare loop's ({bare * 1e3:.2f} ms)"
            report(what, f"{ours / bare:.3f}x", "within 3%", abs(ours / bare - 1) <= 0.03)
    rounds = [(by_runner(PlainCall(nothing), ()), bare_empty_call()) for _ in range(ROUNDS)]
    ours, bare = map(min, zip(*rounds, strict=True))
    report("added to an empty call", f"{(ours - bare) * 1e6:.3f} us", "< 1 us", ours - bare < 1e-6)


if __name__ == "__main__":
    main()
