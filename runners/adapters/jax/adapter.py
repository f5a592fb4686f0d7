"""The JAX adapter. Its other modules import JAX, so each is imported only when it is needed."""

from dataclasses import replace
from pathlib import Path

import numpy as np

from pybench.runners.adapter import Adapter, Build, Compiled, Export, Request
from pybench.runners.adapters.jax.convention import digest_of, same_arrays
from pybench.runners.adapters.jax.devices import find_device
from pybench.runners.adapters.jax.options import Options
from pybench.runners.adapters.reporting import describe_build
from pybench.runners.compiler.trees import flatten
from pybench.runners.explanation import Inspection, Profile
from pybench.runners.failures import Failure
from pybench.runners.measure.arguments import type_signature

_EAGER_NOTE = "not compiled: each operation is dispatched on its own, and loops run in Python"


class JaxAdapter(Adapter):
    packages = ("jax", "jaxlib")
    platforms = None
    stages = ("source", "jaxpr", "stablehlo", "hlo")

    def signature(self, request: Request) -> str:
        """XLA compiles for each shape. Strides decide whether a `reshape` is a view."""
        structure, leaves = flatten(request.args)
        layouts = [(leaf.shape, leaf.strides) for leaf in leaves if isinstance(leaf, np.ndarray)]
        return repr((type_signature(tuple(leaves)), structure, layouts, same_arrays(leaves)))

    def translates(self, request: Request) -> bool:
        find_device(request)
        from pybench.runners.adapters.jax import compilation

        return bool(compilation.trace(request))

    def set_up(self, request: Request) -> None:
        device = find_device(request)
        from pybench.runners.adapters.jax import compilation

        compilation.warm_up(device)

    def build(self, request: Request, folder: Path) -> Build:
        find_device(request)
        from pybench.runners.adapters.jax import as_written, compilation, internals

        if Options.parse(request.options).eager:
            if request.passes:
                raise Failure(
                    "jax: passes rewrite a compiled program, and eager has none. Remove one of the two"
                )
            traced = compilation.trace(request)
            notes = [_EAGER_NOTE, *traced.notes]
        else:
            result = compilation.Compilation(request)
            leaves = flatten(request.args)[1]
            static = tuple((at, repr(leaves[at])) for at in sorted(result.traced.static))
            internals.save(result.executable, replace(result.traced.convention, static=static), folder)
            traced, notes = result.traced, result.notes
        rewritten = not request.as_written and as_written.differs_from(request, traced)
        return describe_build(request, notes, rewritten, specialised=bool(traced.static))

    def load(self, request: Request, folder: Path) -> Compiled:
        device = find_device(request)
        if Options.parse(request.options).eager:
            from pybench.runners.adapters.jax import eager

            compiled = eager.load(request, device)
        else:
            from pybench.runners.adapters.jax import calls, internals

            compiled = internals.load(folder, device)
            measured_on = compiled.convention.measured_on
            if measured_on and measured_on != digest_of(flatten(request.args)[1]):
                from pybench.runners.adapters.jax.compilation import Compilation

                anew = Compilation(request)  # the cache does not tell contents apart
                convention = replace(anew.traced.convention, static=compiled.convention.static)
                compiled = calls.DeviceCall(anew.executable, convention, device)
        return compiled

    def export(self, request: Request, folder: Path) -> Export:
        from pybench.runners.adapters.jax import exporting

        return exporting.export(request, folder)

    def inspect(self, request: Request, folder: Path) -> Inspection:
        from pybench.runners.adapters.jax import inspection

        return inspection.inspect(request, folder)

    def profile(self, request: Request, folder: Path) -> Profile | None:
        from pybench.runners.adapters.jax import profiling

        return None if Options.parse(request.options).eager else profiling.profile(request, folder)
