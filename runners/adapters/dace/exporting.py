"""Writes DaCe's C++ with a script that compiles it, and a module that calls the library through ctypes."""

import contextlib
import inspect
import re
import tempfile
from dataclasses import replace
from pathlib import Path
from string import Template
from typing import Any

import numpy as np

from pybench.runners.adapter import Export, Request
from pybench.runners.adapters import build_scripts, spelling
from pybench.runners.adapters.dace import interface as returned
from pybench.runners.adapters.dace import workspace
from pybench.runners.adapters.dace.building import Building
from pybench.runners.adapters.dace.calls import read_manifest
from pybench.runners.adapters.dace.flags import compiler_for
from pybench.runners.adapters.dace.interface import Interface, Manifest, argument_leaves
from pybench.runners.adapters.dace.internals import INITIALISE, PROGRAM
from pybench.runners.adapters.dace.translation import translate
from pybench.runners.compiler.trees import is_record, map_leaves
from pybench.runners.failures import Unsupported

_LOADING = Template("""STOPS = (AssertionError,)
FAULTS = [
$faults]

_library = ctypes.CDLL(str(_native.found(Path(__file__).parent, is_extension=False, uses_blas=$uses_blas)))
_library.$initialise.restype = ctypes.c_void_p
_state = ctypes.c_void_p(_library.$initialise($sizes))
_lock = threading.Lock()  # the state holds the kernel's temporary arrays
$constants


def _address(array):
    return ctypes.c_void_p(array.ctypes.data)""")

_COMPLEX = """def _complex(value, part):
    fields = [("real", part), ("imag", part)]
    return type("Complex", (ctypes.Structure,), {"_fields_": fields})(value.real, value.imag)"""


def export(request: Request, folder: Path) -> Export:
    with tempfile.TemporaryDirectory() as scratch:
        draft = Building(request, Path(scratch)).run()
        manifest = read_manifest(Path(scratch))
    if draft.lowered is None:
        raise Unsupported("only a kernel that pybench has lowered is exported. Choose plain dace")
    (folder / "kernel.cpp").write_text(re.sub(r'#include ".*hash.h"\n', "", draft.code), encoding="utf-8")
    build_scripts.write_script(compiler_for(request), folder, [], [], is_extension=False)
    interface, imports = draft.interface, ["import ctypes", "import threading", "from . import _native"]
    if interface.workspaces:
        (folder / "_workspace.py").write_text(inspect.getsource(workspace), encoding="utf-8")
        imports.append("from ._workspace import reserve")
    names, paths = spelling.parameters(request, " ".join(["ctypes fault", *interface.results]), is_record)
    values, constants = _values(interface, manifest, paths, folder)
    loading = _LOADING.substitute(
        faults="".join(f"    {message!r},\n" for message in interface.faults),
        uses_blas=manifest.uses_blas,
        initialise=INITIALISE,
        sizes=", ".join(values[name] for name in manifest.init_parameters),
        constants="\n".join(constants),
    )
    call = "\n".join([f"def call({names}):", *spelling.indented(_call(interface, values, paths))])
    sections = loading, _COMPLEX * ("_complex(" in call), call
    text = spelling.module_text("Calls the library that is built from kernel.cpp.", imports, *sections)
    (folder / "_compiled.py").write_text(text, encoding="utf-8")
    return Export(
        replace(interface.terms(request.args), fixed_numbers=_fixed_numbers(request, manifest)),
        needs="scipy-openblas64" * manifest.uses_blas,
        needs_to_build="DaCe, scipy-openblas64 and a C++ compiler",
        overhead=build_scripts.PORTABLE,
    )


def _fixed_numbers(request: Request, manifest: Manifest) -> tuple[Any, ...]:
    """Every whole number, since proofs may rest on it, and each float whose value has decided the code."""
    leaves, free = argument_leaves(request.args), frozenset[int]()
    floats = [at for at, leaf in enumerate(leaves) if isinstance(leaf, float | complex | np.inexact)]
    for more in (floats, *([at] for at in floats)):
        with contextlib.suppress(Unsupported):
            lowered = None if free.issuperset(more) else translate(request, request.args, free.union(more))
            free = free.union(more) if lowered and lowered.digest == manifest.digest else free
    numbers = (
        (at, leaf) for at, leaf in enumerate(leaves) if isinstance(leaf, int | float | complex | np.number)
    )
    return tuple(number for at, number in numbers if at not in free)


def _values(
    interface: Interface, manifest: Manifest, paths: list[str], folder: Path
) -> tuple[dict[str, str], list[str]]:
    """What is passed for each of the C function's parameters, and the module's variables among that."""
    texts = {name: paths[position] for name, position in interface.arguments.items()}
    texts |= {name: name for name in interface.results}
    constants = []
    for name, value in interface.fixed.items():
        if isinstance(value, np.ndarray):
            constants.append(f"_{name} = {spelling.array_text(value, folder, f'{name}.npy')}")
        texts[name] = f"_{name}" if isinstance(value, np.ndarray) else str(value)
    if interface.workspaces:
        dtypes = ", ".join(
            f"{name!r}: {spelling.literal(dtype)}" for name, dtype in interface.workspaces.items()
        )
        constants.append(f"_spaces = reserve({{{dtypes}}})")
        texts |= {name: f"_spaces[{name!r}]" for name in (*interface.workspaces, workspace.CAPACITY)}
    return {name: _to_c(texts[name], dtype) for name, dtype in manifest.parameters}, constants


def _to_c(text: str, dtype: str | None) -> str:
    if dtype is None:
        return f"_address({text})"
    if dtype.startswith("complex"):
        return f"_complex({text}, ctypes.{'c_float' if dtype == 'complex64' else 'c_double'})"
    return f"ctypes.{np.ctypeslib.as_ctypes_type(dtype).__name__}({text})"


def _call(interface: Interface, values: dict[str, str], paths: list[str]) -> list[str]:
    def value(part: Any) -> str:
        match part:
            case returned.ReturnedArgument(position):
                return paths[position]
            case returned.ReturnedArray(name, shape):
                return (
                    name
                    if shape is None or shape == interface.results[name][0]
                    else f"{name}.reshape({shape})"
                )
            case returned.ReturnedList(rows):
                return (
                    f"list(zip({', '.join(map(value, rows))}))"
                    if isinstance(rows, tuple)
                    else f"list({value(rows)})"
                )
            case returned.ReturnedNumber(name, is_python):
                return f"{name}.item()" if is_python else f"{name}.flat[0]"
        return spelling.plain(part)

    locked = [
        f"_library.{PROGRAM}(",
        *(f"    {passed}," for passed in ("_state", *values.values())),
        ")",
        *["if fault := _library.np_take_fault():", "    raise AssertionError(FAULTS[fault - 1])"]
        * bool(interface.faults),
        *(
            f"{x} = _spaces[{x!r}][: {shape}.prod()].reshape({shape}).copy()"
            for x, shape in interface.copied_out.items()
        ),
    ]
    return [
        *(
            f"{name} = np.empty({shape}, {dtype.name!r})"
            for name, (shape, dtype) in interface.results.items()
        ),
        "with _lock:",
        *spelling.indented(locked),
        f"return {map_leaves(value, interface.returned, join=spelling.display)}",
    ]
