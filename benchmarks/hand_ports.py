"""Times the JAX translation of bundled kernels beside the hand ports in ports/jax_ports.py.

Both sides go through the same adapter, are checked against NumPy, and take turns, so that a busy
machine slows them alike. Usage: python benchmarks/hand_ports.py [--seconds S] [KERNEL]...
"""

import argparse
import importlib
import statistics
import sys
import tempfile
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from harness import empty_folder, report
from ports import jax_ports

from pybench.kernels.definition import kernel_of
from pybench.runners.adapter import Compiled, Request
from pybench.runners.measure.arguments import Snapshot
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.registry import load_adapter
from pybench.runners.system import usable_cores

# The four default kernels run at L. At L, NumPy's reference for the others would take most of the time.
SIZES = {
    "basics.slow_f": "L",
    "basics.go_fast": "L",
    "basics.someforloop": "L",
    "stencils.heat3d": "L",
    "stencils.jacobi2d": "M",
    "sparse.spmv": "L",
    "linear_algebra.cholesky": "M",
    "graphs.floyd_warshall": "M",
    "reported.escape_masked": "M",
    "signals.biquad": "L",
}
WORST_RATIO, MEAN_RATIO, LONGEST_BUILD = 1.2, 1.0, 1.0
FEWEST_ROUNDS = 5


def build(request: Request, folder: Path) -> tuple[Compiled, float]:
    adapter, place = load_adapter("jax"), Path(tempfile.mkdtemp(dir=folder))
    adapter.set_up(request)
    start = time.perf_counter()
    adapter.build(request, place)
    seconds = time.perf_counter() - start
    return adapter.load(request, place), seconds


def best_times(sides: list[Compiled], reference: Reference, seconds: float) -> list[float]:
    for side in sides:
        prepared = side.prepare(reference.inputs.fresh())
        reference.check(side.outputs(prepared, side.call(prepared)))
    args = reference.inputs.fresh()
    times: dict[Compiled, list[float]] = {side: [] for side in sides}
    end, rounds = time.monotonic() + seconds, 0
    while rounds < FEWEST_ROUNDS or time.monotonic() < end:
        rounds += 1
        for side in sides if rounds % 2 else reversed(sides):
            prepared = side.prepare(args)
            start = time.perf_counter()
            result = side.call(prepared)
            times[side].append(time.perf_counter() - start)
            del result
    return [min(times[side]) for side in sides]


def compare(module: str, folder: Path, seconds: float) -> tuple[float, float]:
    """Our time over the port's, and our compile time."""
    name = module.rpartition(".")[2]
    kernel = kernel_of(getattr(importlib.import_module(f"pybench.kernels.{module}"), name))
    assert kernel is not None
    args = kernel.inputs(np.random.default_rng(0), **kernel.sizes[SIZES[module]])
    reference = run_reference(kernel.function, Snapshot(args), kernel.rtol, kernel.atol)
    request = Request(kernel.function, reference.inputs.fresh(), folder, threads=usable_cores())
    ours, compile_s = build(request, folder)
    forms = [port for own, port in vars(jax_ports).items() if own.partition("_by_")[0] == name]
    as_port = replace(request, hand_port=True, kernel=kernel.function)
    ports = [build(replace(as_port, function=form), folder)[0] for form in forms]
    ours_s, *ports_s = best_times([ours, *ports], reference, seconds)
    port_s = min(ports_s)
    ratio = ours_s / port_s
    what = f"{name} at {SIZES[module]}: {ours_s * 1e3:.3g} ms, by hand {port_s * 1e3:.3g} ms"
    report(what, f"{ratio:.2f}x", f"<= {WORST_RATIO}x", ratio <= WORST_RATIO)
    return ratio, compile_s


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    modules = {module.rpartition(".")[2]: module for module in SIZES}
    parser.add_argument("kernels", nargs="*", help=f"any of {', '.join(modules)}")
    parser.add_argument("--seconds", type=float, default=5.0, help="of sampling for each kernel")
    options = parser.parse_args()
    if unknown := set(options.kernels) - modules.keys():
        parser.error(f"{min(unknown)} has no hand port")
    with empty_folder() as folder:
        results = [compare(modules[name], folder, options.seconds) for name in options.kernels or modules]
    ratios, builds = zip(*results, strict=True)
    mean = statistics.geometric_mean(ratios)
    report("geometric mean", f"{mean:.2f}x", f"<= {MEAN_RATIO}x", mean <= MEAN_RATIO)
    report(
        "longest compile time", f"{max(builds):.2f} s", f"< {LONGEST_BUILD} s", max(builds) < LONGEST_BUILD
    )
    sys.exit(max(ratios) > WORST_RATIO or mean > MEAN_RATIO or max(builds) >= LONGEST_BUILD)


if __name__ == "__main__":
    main()
