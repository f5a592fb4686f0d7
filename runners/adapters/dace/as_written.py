"""Parses a function with DaCe's own Python front end: a hand port, or a kernel left untranslated."""

import io
import re
import traceback
import warnings
from contextlib import redirect_stdout
from pathlib import Path
from types import FunctionType
from typing import Any

import dace
import numpy as np
from dace.frontend.python.parser import infer_symbols_from_datadescriptor

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import place_of, rebound
from pybench.runners.adapters.dace.interface import (
    Interface,
    Manifest,
    ReturnedArray,
    ReturnedNumber,
    argument_leaves,
)
from pybench.runners.adapters.dace.internals import RESULT
from pybench.runners.adapters.reporting import TRY_REWRITES, first_line
from pybench.runners.failures import Failure, Unsupported
from pybench.runners.measure.arguments import Arguments, overlapping_groups


def _without_foreign_hints(copy: FunctionType, _original: object) -> FunctionType:
    """DaCe takes an annotation that is not its own, such as NDArray, for an opaque Python object."""
    copy.__annotations__ = {name: hint for name, hint in copy.__annotations__.items() if _is_for_dace(hint)}
    return copy


def _is_for_dace(hint: Any) -> bool:
    if isinstance(hint, str):
        return hint.startswith(("dace.", "dc."))
    return hint is dace.compiletime or isinstance(hint, dace.data.Data | dace.typeclass)


def parse(request: Request) -> tuple[Any, Interface]:
    place = place_of(request.function)
    advice = "Write it with simpler statements" if request.hand_port else TRY_REWRITES
    if any(len(group) > 1 for group in overlapping_groups(request.args)):
        raise Unsupported(f"{place}: DaCe assumes that arguments do not overlap. Pass separate arrays")
    # DaCe prints the line at which it fails, and leaves it out of the exception.
    with warnings.catch_warnings(record=True) as caught, redirect_stdout(io.StringIO()) as printed:
        warnings.simplefilter("always")
        try:
            program = dace.program(rebound(request.function, _without_foreign_hints))
            sdfg = program.to_sdfg(*request.args, simplify=False)
            if callbacks := [name for name, kind in sdfg.symbols.items() if isinstance(kind, dace.callback)]:
                raise Unsupported(
                    f"{place}: DaCe would call back into Python for {', '.join(callbacks)}. {advice}",
                    "\n".join(str(warning.message) for warning in caught),
                )
            return sdfg, _interface(program, sdfg, request, place)
        except (Failure, MemoryError):
            raise
        except Exception as error:
            cause = f"DaCe's front end failed ({first_line(error).rstrip('.')})"
            raise Unsupported(
                f"{_line_in(f'{error}{printed.getvalue()}') or place}: {cause}. {advice}",
                traceback.format_exc(),
            ) from error


def require_all_parameters(manifest: Manifest, args: Arguments) -> None:
    """The library checks nothing, so a parameter that DaCe has made up must not be left to chance."""
    assert manifest.interface is not None
    values = manifest.interface.inputs(args)
    for name, dtype in manifest.parameters:
        kind = np.ndarray if dtype is None else int | float | complex | np.generic
        if name not in manifest.interface.results and not isinstance(values.get(name), kind):
            raise Unsupported(f"DaCe needs {name} as {'a number' if dtype else 'an array'}, which it is not")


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
    names = sorted((name for name in sdfg.arrays if name.startswith(RESULT)), key=lambda n: (len(n), n))
    results = {n: (concrete(sdfg.arrays[n].shape), sdfg.arrays[n].dtype.as_numpy_dtype()) for n in names}
    # DaCe returns a scalar as an array of one element.
    parts = tuple(ReturnedNumber(n) if results[n][0] == (1,) else ReturnedArray(n) for n in names)
    plain = {name for name, value in given.items() if not isinstance(value, tuple | list | dict)}
    defaults = {name: value for name, value in program.default_args.items() if name not in given}
    return Interface(
        arguments={
            name: len(argument_leaves(request.args[:k])) for k, name in enumerate(given) if name in plain
        },
        fixed=defaults | symbols | {name: getter() for name, getter in _closure_arrays(program)},
        results=results,
        returned=parts[0] if names == [RESULT] else parts or None,
    )


def _closure_arrays(program: Any) -> list[tuple[str, Any]]:
    found = program.resolver.closure_arrays if program.resolver else {}
    return [(name, getter) for name, (_, _, getter, _) in found.items()]


def _line_in(text: str) -> str | None:
    found = re.search(r'File "(.+?)", line (\d+)', text)
    return found and f"{Path(found[1]).name}:{found[2]}"
