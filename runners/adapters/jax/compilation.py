"""Takes a request through tracing, lowering, the variant's passes and XLA."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import jax
from jax.extend.core import jaxpr_as_fun
from jax.extend.mlir import ir

from pybench.runners.adapter import Request
from pybench.runners.adapters.jax import as_written, hlo, slow_forms
from pybench.runners.adapters.jax.devices import find_device
from pybench.runners.adapters.jax.options import Options, unknown_option
from pybench.runners.adapters.jax.traced import Traced
from pybench.runners.adapters.jax.translator.kernel import translate
from pybench.runners.adapters.reporting import WARNING, StageClock, first_line
from pybench.runners.adapters.variants import apply_passes
from pybench.runners.failures import Failure, Unsupported


def warm_up(device: Any) -> None:
    """The first compilation in a process also starts MLIR and LLVM."""
    with jax.default_device(device):
        jax.jit(lambda x: x + 1).lower(1.0).compile()


def trace(request: Request) -> Traced:
    if request.as_written:
        return as_written.trace(request)
    return translate(
        request.program, request.args, Options.parse(request.options).unroll, threads=request.threads
    )


def jitted(traced: Traced) -> Any:
    def kernel(*inputs: Any) -> Any:  # a new function, or JAX's caches would share a pass's changes
        return jaxpr_as_fun(traced.jaxpr)(*inputs)

    donated = [traced.convention.inputs.index(position) for position in traced.convention.donated]
    return jax.jit(kernel, donate_argnums=donated, keep_unused=True)


class Compilation:
    def __init__(self, request: Request, extra_options: dict[str, Any] | None = None) -> None:
        self.request, self.clock = request, StageClock()
        self.device = find_device(request)
        self.options = Options.parse(request.options).compiler_options(self.device.platform)
        with self.clock.timing("trace"):
            self.traced = trace(request)
        self.notes = list(self.traced.notes)
        if self.device.platform == "cpu":
            self.notes += slow_forms.notes_on(self.traced.jaxpr.jaxpr)
        with self.clock.timing("lower"):
            self.lowered = self._lower()
            self._apply_passes()
        with self.clock.timing("back end"):
            self.executable = self._compile(self.lowered, self.options | (extra_options or {}))
        self._warn_of_idle_options()

    def _lower(self) -> Any:
        sharding = jax.sharding.make_single_device_sharding(self.device)
        types = [
            jax.ShapeDtypeStruct(aval.shape, aval.dtype, sharding=sharding, weak_type=aval.weak_type)
            for aval in self.traced.jaxpr.in_avals
        ]
        with jax.default_device(self.device), as_unsupported():
            return jitted(self.traced).lower(*types)

    def _apply_passes(self) -> None:
        module = self.lowered.compiler_ir("stablehlo")
        with module.context, ir.Location.unknown():
            self.notes += apply_passes("jax", self.request, module, module.operation.verify, str)

    def _compile(self, lowered: Any, options: dict[str, Any]) -> Any:
        with as_unsupported():
            try:
                return lowered.compile(options)
            except jax.errors.JaxRuntimeError as error:
                if match := re.search(r"No such compile option: '(.*?)'", str(error)):
                    raise unknown_option(match[1]) from error
                if "While setting option" in str(error):
                    raise Failure(f"jax: {first_line(error)} Correct the variant's options") from error
                raise

    def _warn_of_idle_options(self) -> None:
        """XLA accepts a misspelt pass name in silence, so compare with a build without the options."""
        if names := Options.parse(self.request.options).xla:
            rest = {name: value for name, value in self.options.items() if name not in names}
            plain = self._compile(self.lowered, rest)
            if hlo.readable(self.executable.as_text()) == hlo.readable(plain.as_text()):
                self.notes.append(
                    f"{WARNING}the options {', '.join(names)} changed nothing in the optimised HLO"
                )


@contextmanager
def as_unsupported() -> Iterator[None]:
    try:
        yield
    except (jax.errors.JaxRuntimeError, NotImplementedError) as error:
        raise Unsupported(
            f"XLA cannot compile it ({first_line(error)}). Simplify the kernel", str(error)
        ) from error
