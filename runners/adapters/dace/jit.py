"""Calls a finished build through a `dace.program`, which looks at its arguments on every call."""

import inspect
from pathlib import Path
from typing import Any

import dace
import numpy as np

from pybench.runners.adapter import Compiled, Outputs
from pybench.runners.adapters.dace.calls import (
    InterfaceFor,
    Prepared,
    copy_out,
    load_blas,
    raise_any_fault,
)
from pybench.runners.adapters.dace.interface import Manifest
from pybench.runners.adapters.dace.workspace import reserve
from pybench.runners.measure.arguments import Arguments


class ProgramCall(Compiled):
    """The program's cache is filled from the build, so a call never parses or compiles."""

    empty_call_seconds = 3e-4

    def __init__(self, folder: Path, manifest: Manifest, interface_for: InterfaceFor) -> None:
        load_blas(manifest)
        self._folder, self._manifest, self._interface_for = folder, manifest, interface_for
        self._programs: dict[int, tuple[Any, Any]] = {}
        self._workspaces: dict[str, Any] = {}

    def prepare(self, args: Arguments) -> tuple[Prepared, Any]:
        interface = self._interface_for(args)
        if interface.workspaces and not self._workspaces:
            self._workspaces = reserve(interface.workspaces)
        inputs = interface.inputs(args) | self._workspaces
        parameters = [
            (name, dtype) for name, dtype in self._manifest.parameters if name not in interface.results
        ]
        values = [
            inputs[name] if dtype is None else np.array(inputs[name], dtype)[()] for name, dtype in parameters
        ]
        prepared = Prepared(args, interface, self._workspaces, values, [])
        if id(interface) not in self._programs:
            program = _program([*(name for name, _ in parameters), *_results(prepared)])
            compiled, _ = program.load_precompiled_sdfg(
                str(self._folder), *values, *_results(prepared).values()
            )
            _forget_shapes(compiled.sdfg)
            self._programs[id(interface)] = program, compiled
        return prepared, self._programs[id(interface)][0]

    def call(self, prepared: tuple[Prepared, Any]) -> Any:
        ready, program = prepared
        results = _results(ready)
        program(*ready.c_arguments, *results.values())
        if ready.workspaces:
            copy_out(ready.interface, ready.workspaces, results)
        return results

    def outputs(self, prepared: tuple[Prepared, Any], result: Any) -> Outputs:
        ready = prepared[0]
        compiled = self._programs[id(ready.interface)][1]
        raise_any_fault(lambda: compiled.get_exported_function("np_take_fault")(), ready.interface)
        return Outputs(ready.interface.assemble(ready.args, result), ready.args)


def _results(prepared: Prepared) -> dict[str, np.ndarray]:
    return {name: np.empty(shape, dtype) for name, (shape, dtype) in prepared.interface.results.items()}


def _program(names: list[str]) -> Any:
    def precompiled() -> None:
        """Stands for the SDFG, whose parameters it is given."""

    kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
    signature = inspect.Signature([inspect.Parameter(name, kind) for name in names])
    precompiled.__dict__["__signature__"] = signature
    return dace.program(precompiled)


def _forget_shapes(sdfg: Any) -> None:
    """The symbols are passed. DaCe would solve for them again, from shapes that are not the buffers'."""
    for name, data in sdfg.arrays.items():
        if not data.transient and isinstance(data, dace.data.Array) and data.free_symbols:
            sdfg.arrays[name] = dace.data.Array(data.dtype, (1,))
