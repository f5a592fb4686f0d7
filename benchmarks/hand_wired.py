"""Times each adapter beside the same framework wired by hand, on the four default kernels.

    python benchmarks/hand_wired.py [--size L] [--frameworks numba,pythran,dace]

Both sides compile the same source. Their calls alternate in one process, and the best of each is kept.
"""

import argparse
import ast
import importlib
import inspect
import os
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from harness import empty_folder, report

from pybench.kernels.catalog import DEFAULT_KERNELS, bundled_files
from pybench.kernels.definition import kernel_of
from pybench.runners.adapter import Compiled, Outputs, PlainCall, Request
from pybench.runners.measure.arguments import Snapshot, byte_size
from pybench.runners.measure.validation import Reference, run_reference
from pybench.runners.registry import load_adapter
from pybench.runners.toolchain import add_own_tools_to_path

FEWEST_ROUNDS = 5
SECONDS_A_CASE = 3.0
NOISE = 1.05


def plain_source(request: Request) -> str:
    """The kernel and its helpers, without decorators or annotations."""
    return f"import numpy as np\n\n{ast.unparse(request.program.module())}\n"


def imported(request: Request, folder: Path, framework: str) -> Any:
    name = f"{request.program.entry}_for_{framework}"
    (folder / f"{name}.py").write_text(plain_source(request))
    importlib.invalidate_caches()
    return importlib.import_module(name)


def numba_by_hand(request: Request, folder: Path) -> Callable[..., Any]:
    import numba

    module = imported(request, folder, "numba")
    for function in request.program.functions:
        setattr(module, function.name, numba.njit(getattr(module, function.name)))
    return getattr(module, request.program.entry)


def pythran_by_hand(request: Request, folder: Path) -> Callable[..., Any]:
    import pythran

    entry = request.program.entry
    types = [f"{x.dtype}[{','.join(':' * x.ndim)}]" if np.ndim(x) else type(x).__name__ for x in request.args]
    name = f"{entry}_for_pythran"
    pythran.compile_pythrancode(
        name,
        f"#pythran export {entry}({', '.join(types)})\n{plain_source(request)}",
        output_file=str(folder / f"{name}.so"),
        define_macros=["USE_XSIMD"],
        extra_compile_args=["-O3", "-march=native", "-w"],
    )
    importlib.invalidate_caches()
    return getattr(importlib.import_module(name), entry)


def dace_by_hand(request: Request, folder: Path) -> Callable[..., Any]:
    import dace
    from dace.transformation.auto.auto_optimize import auto_optimize

    function = getattr(imported(request, folder, "dace"), request.program.entry)
    sdfg = dace.program(function).to_sdfg(*request.args)
    auto_optimize(sdfg, dace.DeviceType.CPU)
    sdfg.build_folder = str(folder / f"{request.program.entry}_dace_build")
    compiled, names = sdfg.compile(), list(inspect.signature(function).parameters)
    return lambda *args: compiled(**dict(zip(names, args, strict=True)))


BY_HAND = {"numba": numba_by_hand, "pythran": pythran_by_hand, "dace": dace_by_hand}


def through_adapter(framework: str, request: Request, folder: Path) -> Compiled:
    adapter, build_folder = load_adapter(framework), folder / f"{request.program.entry}-{framework}"
    build_folder.mkdir()
    adapter.set_up(request)
    adapter.build(request, build_folder)
    return adapter.load(request, build_folder)


def one_call(compiled: Compiled, reference: Reference) -> tuple[float, Outputs]:
    args = reference.inputs.fresh()
    prepared = compiled.prepare(args)
    # A virtual machine may take freed pages back at once, which would favour a side that frees its last
    # result inside the call. So both find as much freshly freed memory.
    np.ones(byte_size(args), np.uint8)
    start = time.perf_counter()
    result = compiled.call(prepared)
    return time.perf_counter() - start, compiled.outputs(prepared, result)


def best_times(sides: list[Compiled], reference: Reference) -> list[float]:
    for side in sides:
        reference.check(one_call(side, reference)[1])
    best, rounds, end = [float("inf")] * len(sides), 0, time.monotonic() + SECONDS_A_CASE
    while rounds < FEWEST_ROUNDS or time.monotonic() < end:
        for at in sorted(range(len(sides)), reverse=bool(rounds % 2)):
            best[at] = min(best[at], one_call(sides[at], reference)[0])
        rounds += 1
    return best


def compare(name: str, size: str, frameworks: list[str], folder: Path) -> None:
    module = importlib.import_module(f"pybench.kernels.{bundled_files()[name].parent.name}.{name}")
    kernel = kernel_of(getattr(module, name))
    assert kernel is not None
    args = kernel.inputs(np.random.default_rng(0), **kernel.sizes[size])
    reference = run_reference(kernel.function, Snapshot(args))
    request = Request(kernel.function, args, folder / "toolchains", threads=len(os.sched_getaffinity(0)))
    for framework in frameworks:
        sides = [through_adapter(framework, request, folder), PlainCall(BY_HAND[framework](request, folder))]
        ours, by_hand = best_times(sides, reference)
        what = f"{name} {size} {framework}: {ours * 1e3:.3f} ms, by hand {by_hand * 1e3:.3f} ms"
        report(what, f"{ours / by_hand:.2f}×", f"≤ {NOISE}×", ours <= NOISE * by_hand)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("--size", default="L", choices=["S", "M", "L"])
    parser.add_argument("--frameworks", default=",".join(BY_HAND))
    options = parser.parse_args()
    add_own_tools_to_path()
    with empty_folder() as folder:
        (folder / "toolchains").mkdir()
        os.environ["DACE_BUILD_CACHE_DIR"] = str(folder / "dace-cache")
        sys.path.insert(0, str(folder))
        for name in DEFAULT_KERNELS:
            compare(name, options.size, options.frameworks.split(","), folder)


if __name__ == "__main__":
    main()
