"""Calls a finished build through ctypes, without importing DaCe."""

import ctypes
import importlib
import pickle
import weakref
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Compiled, Outputs, Terms
from pybench.runners.adapters.dace.interface import Interface, Manifest
from pybench.runners.adapters.dace.internals import FINALISE, INITIALISE, PROGRAM, SDFG_NAME
from pybench.runners.adapters.dace.workspace import reserve
from pybench.runners.failures import Unavailable, Unsupported
from pybench.runners.measure.arguments import Arguments

MANIFEST = "manifest.pickle"

InterfaceFor = Callable[[Arguments], Interface]
"""Raises where the build does not hold for the arguments. Gives the same object for the same shapes."""


class _ComplexFloat(ctypes.Structure):
    _fields_ = (("real", ctypes.c_float), ("imag", ctypes.c_float))


class _ComplexDouble(ctypes.Structure):
    _fields_ = (("real", ctypes.c_double), ("imag", ctypes.c_double))


def library_path(folder: Path) -> Path:
    """Where DaCe's own loader looks too."""
    return folder.absolute() / "build" / f"lib{SDFG_NAME}.so"


def read_manifest(folder: Path) -> Manifest:
    manifest: Manifest = pickle.loads((folder / MANIFEST).read_bytes())
    return manifest


def load_blas(manifest: Manifest) -> None:
    if manifest.uses_blas:
        try:
            importlib.import_module("scipy_openblas64")  # which loads its symbols for all libraries
        except (ImportError, OSError) as error:
            raise Unavailable("dace: BLAS does not load. Run: pip install scipy-openblas64") from error


def raise_any_fault(take_fault: Callable[[], int], interface: Interface) -> None:
    if interface.faults and (number := take_fault()):
        raise Unsupported(interface.faults[number - 1])


def copy_out(interface: Interface, workspaces: dict[str, Any], results: dict[str, np.ndarray]) -> None:
    for name, shape_name in interface.copied_out.items():
        shape = results[shape_name]
        results[name] = workspaces[name][: shape.prod()].reshape(shape).copy()


@dataclass(frozen=True)
class Prepared:
    args: Arguments
    interface: Interface
    workspaces: dict[str, Any]
    c_arguments: list[Any]
    results: list[tuple[str, tuple[int, ...], np.dtype[Any], ctypes.c_void_p]]
    """Each with its place among `c_arguments`, which the call points at a new array."""


class LibraryCall(Compiled):
    empty_call_seconds = 3e-6

    def __init__(self, folder: Path, manifest: Manifest, interface_for: InterfaceFor) -> None:
        self._manifest = manifest
        self._interface_for = interface_for
        load_blas(manifest)
        self._library = ctypes.CDLL(str(library_path(folder)))
        self._program = self._library[PROGRAM]
        self._program.restype = None
        self._states: dict[bytes, ctypes.c_void_p] = {}
        self._workspaces: dict[str, Any] = {}

    def prepare(self, args: Arguments) -> Prepared:
        interface = self._interface_for(args)
        if interface.workspaces and not self._workspaces:
            self._workspaces = reserve(interface.workspaces)
        slots = {name: ctypes.c_void_p() for name in interface.results}
        inputs = interface.inputs(args) | self._workspaces
        values = {
            name: slots[name] if name in slots else self._to_c(name, inputs[name], dtype)
            for name, dtype in self._manifest.parameters
        }
        results = [(name, shape, dtype, slots[name]) for name, (shape, dtype) in interface.results.items()]
        return Prepared(args, interface, self._workspaces, [self._state(values), *values.values()], results)

    def call(self, prepared: Prepared) -> Any:
        results = {}
        for name, shape, dtype, slot in prepared.results:
            results[name] = array = np.empty(shape, dtype)
            slot.value = array.ctypes.data
        self._program(*prepared.c_arguments)
        if prepared.workspaces:
            raise_any_fault(
                lambda: self._library.np_take_fault(), prepared.interface
            )  # it may have left no shapes
            copy_out(prepared.interface, prepared.workspaces, results)
        return results

    def outputs(self, prepared: Prepared, result: Any) -> Outputs:
        raise_any_fault(lambda: self._library.np_take_fault(), prepared.interface)
        return Outputs(prepared.interface.assemble(prepared.args, result), prepared.args)

    def run(self, args: Arguments) -> Outputs:
        prepared = self.prepare(args)
        return self.outputs(prepared, self.call(prepared))

    def terms(self, args: Arguments) -> Terms | None:
        """`prepare` itself notices the numbers that the build does not hold for."""
        return self._interface_for(args).terms(args) if self._manifest.digest else None

    def address(self, name: str, array: Any) -> int:
        return int(array.ctypes.data)

    def _to_c(self, name: str, value: Any, dtype: str | None) -> Any:
        if dtype is None:
            return ctypes.c_void_p(self.address(name, value))
        if dtype.startswith("complex"):
            return (_ComplexFloat if dtype == "complex64" else _ComplexDouble)(value.real, value.imag)
        return np.ctypeslib.as_ctypes_type(dtype)(np.array(value, dtype).item())

    def _state(self, values: dict[str, Any]) -> ctypes.c_void_p:
        """DaCe sizes its persistent arrays when it makes a state, so each set of sizes needs its own."""
        sizes = [values[name] for name in self._manifest.init_parameters]
        key = b"".join(map(bytes, sizes))
        if key not in self._states:
            initialise = self._library[INITIALISE]
            initialise.restype = ctypes.c_void_p
            state = ctypes.c_void_p(initialise(*sizes))
            if not state:
                raise Unavailable("dace: the program could not initialise its device. Run: pybench doctor")
            weakref.finalize(self, self._library[FINALISE], state)
            self._states[key] = state
        return self._states[key]
