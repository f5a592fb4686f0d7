"""Parses a function with DaCe's own Python front end: a hand port, or a kernel left untranslated."""

import re
import traceback
import warnings
from pathlib import Path
from types import FunctionType
from typing import Any

import dace
import numpy as np
from dace.frontend.python.parser import DaceProgram, infer_symbols_from_datadescriptor

from pybench.runners.adapter import Request
from pybench.runners.adapters.dace.framework import first_line
from pybench.runners.adapters.dace.interface import SDFG_NAME, Interface, ReturnedArray, ReturnedNumber
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import overlapping_groups


def as_program(function: Any) -> Any:
    """A program object of our own, so that the user's keeps its cache and its settings."""
    if isinstance(function, DaceProgram):
        return dace.program(function.f)
    twin = FunctionType(
        function.__code__, function.__globals__, None, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    # DaCe takes an annotation that is not its own, such as NDArray, for an opaque Python object.
    hints = function.__annotations__.items()
    twin.__annotations__ = {name: hint for name, hint in hints if _is_for_dace(hint)}
    return dace.program(twin)


def _is_for_dace(hint: Any) -> bool:
    if isinstance(hint, str):
        return hint.startswith(("dace.", "dc."))
    return hint is dace.compiletime or isinstance(hint, dace.data.Data | dace.typeclass)


def place_of(function: Any) -> str:
    code = getattr(function, "f", function).__code__
    return f"{Path(code.co_filename).name}:{code.co_firstlineno}"


def parse(request: Request) -> tuple[Any, Interface]:
    program = as_program(request.function)
    place = place_of(program)
    if any(len(group) > 1 for group in overlapping_groups(request.args)):
        raise Unsupported(f"{place}: DaCe assumes that arguments do not overlap. Pass separate arrays")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        try:
            sdfg = program.to_sdfg(*request.args, simplify=False)
        except Exception as error:
            raise Unsupported(
                f"{_line_in(error) or place}: DaCe's front end failed: {first_line(error)}. "
                "Write it with simpler statements, or leave the translation to pybench",
                traceback.format_exc(),
            ) from error
    if callbacks := [name for name, kind in sdfg.symbols.items() if isinstance(kind, dace.callback)]:
        raise Unsupported(
            f"{place}: DaCe would call back into Python for {', '.join(callbacks)}. Write that as loops",
            "\n".join(str(warning.message) for warning in caught),
        )
    sdfg.name = SDFG_NAME
    return sdfg, _interface(program, sdfg, request, place)


def _interface(program: Any, sdfg: Any, request: Request, place: str) -> Interface:
    given = dict(zip(program.argnames, request.args, strict=False))
    for name, value in given.items():
        data = sdfg.arrays.get(name)
        if isinstance(value, np.ndarray) and data is not None and data.dtype.as_numpy_dtype() != value.dtype:
            declared = data.dtype.to_string()
            raise Unsupported(f"{place}: {name} is declared {declared} but is {value.dtype}. Change one")
    try:
        arrays = {name: dace.data.create_datadescriptor(v) for name, v in given.items() if np.ndim(v)}
        symbols = {name: int(size) for name, size in infer_symbols_from_datadescriptor(sdfg, arrays).items()}
    except Exception as error:
        reason = f"the arguments do not fit the declared shapes ({first_line(error)}). Change one"
        raise Unsupported(f"{place}: {reason}", traceback.format_exc()) from error
    known = symbols | {name: value for name, value in given.items() if isinstance(value, int | np.integer)}

    def concrete(sizes: Any) -> tuple[int, ...]:
        return tuple(int(dace.symbolic.evaluate(size, known)) for size in sizes)

    for name in arrays.keys() & sdfg.arrays.keys():
        declared, value = sdfg.arrays[name], given[name]
        steps = zip(value.shape, concrete(declared.strides), value.strides, strict=False)
        if concrete(declared.shape) != value.shape or any(
            n > 1 and a * value.itemsize != b for n, a, b in steps
        ):
            raise Unsupported(f"{place}: {name} is not of its declared shape and layout. Change one")
    names = sorted((name for name in sdfg.arrays if name.startswith("__return")), key=lambda n: (len(n), n))
    results = {n: (concrete(sdfg.arrays[n].shape), sdfg.arrays[n].dtype.as_numpy_dtype()) for n in names}
    # DaCe returns a scalar as an array of one element.
    parts = tuple(ReturnedNumber(n) if results[n][0] == (1,) else ReturnedArray(n) for n in names)
    return Interface(
        arguments={name: (position,) for position, name in enumerate(given)},
        fixed=symbols | {name: getter() for name, getter in _closure_arrays(program)},
        results=results,
        returned=parts[0] if names == ["__return"] else parts or None,
    )


def _closure_arrays(program: Any) -> list[tuple[str, Any]]:
    found = program.resolver.closure_arrays if program.resolver else {}
    return [(name, getter) for name, (_, _, getter, _) in found.items()]


def _line_in(error: Exception) -> str | None:
    found = re.search(r'File "(.+?)", line (\d+)', str(error))
    return found and f"{Path(found[1]).name}:{found[2]}"
