"""Numba's stages, and what can be counted in one of its calls."""

import contextlib
import io
import time
from typing import Any

from pybench.runners.adapter import Compiled, Request
from pybench.runners.adapters.numba import internals
from pybench.runners.adapters.numba.compiling import Product
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.measure.arguments import Snapshot


def inspect(product: Product) -> Inspection:
    entry, result, signature = product.dispatchers[-1], product.result, product.result.signature.args
    compiled = [dispatcher for dispatcher in product.dispatchers if dispatcher.overloads]
    stages = {
        "source": product.source,
        "types": "\n".join(str(each.type_annotation) for d in compiled for each in d.overloads.values()),
        "llvm": entry.inspect_llvm(signature),
        "asm": entry.inspect_asm(signature),
        "parallel": _parallel_diagnostics(compiled),
    }
    notes = [
        *product.notes,
        "Numba compiles helpers while it infers the kernel's types, so their time is under trace",
    ]
    return Inspection(
        stages, _stage_seconds(result.metadata), code_bytes=internals.code_bytes(result), notes=notes
    )


def _stage_seconds(metadata: dict[str, Any]) -> dict[str, float | None]:
    """LLVM's optimiser and its code generator run under one timer, inside Numba's lowering pass."""
    passes = {name: timing.run for name, timing in metadata["pipeline_times"]["nopython"].items()}
    names = list(passes)
    typed = next(place for place, name in enumerate(names) if name.endswith("type_inference")) + 1
    lowering = next(name for name in names if "native" in name and name.endswith("lowering"))
    llvm = min(metadata["timers"]["llvm_lock"], passes[lowering])
    return {
        "trace": sum(passes[name] for name in names[:typed]),
        "lower": passes[lowering] - llvm,
        "optimise": sum(passes[name] for name in names[typed:] if name != lowering),
        "back end": llvm,
    }


def _parallel_diagnostics(dispatchers: list[Any]) -> str:
    with contextlib.redirect_stdout(io.StringIO()) as printed:
        for dispatcher in dispatchers:
            if dispatcher.targetoptions.get("parallel"):
                dispatcher.parallel_diagnostics(level=1)
    return printed.getvalue() or "Nothing was compiled with parallel = true. Try numba:parallel.\n"


def profile(compiled: Compiled, request: Request) -> Profile:
    inputs = Snapshot(request.args)
    compiled.call(compiled.prepare(inputs.fresh()))
    prepared = compiled.prepare(inputs.fresh())
    start = time.perf_counter()
    allocations = internals.count_allocations(lambda: compiled.call(prepared))
    seconds = time.perf_counter() - start
    note = "allocations are those of Numba's runtime, and include a small one for each array argument"
    return Profile(seconds, counters={"allocations": allocations}, notes=[note])
