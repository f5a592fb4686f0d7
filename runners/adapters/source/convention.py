"""How a kernel's arguments, constants and result cross into and out of its translation.

Compiled code takes a flat list of arrays and numbers. Containers are taken apart outside and put
together again inside, and what is fixed for one build (None, text, True and False) is not passed.
"""

import pickle
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from pybench.runners.adapter import Compiled, Outputs, Request, Terms
from pybench.runners.adapters.as_written import refuse_if_unaided
from pybench.runners.adapters.spelling import Namespace
from pybench.runners.compiler.trees import Structure, is_record, leaves_of
from pybench.runners.failures import Unsupported
from pybench.runners.measure.arguments import Arguments

_FILE = "convention.pickle"
_LONGEST_LITERAL = 16
_NUMBERS = (float, int, np.float64)


@dataclass(frozen=True)
class Convention:
    constants: tuple[str, ...] = ()
    """The global constants whose arrays are passed after the kernel's own arguments."""
    result: Structure = Structure()  # noqa: RUF009 - it is frozen
    """The containers that the kernel returns. Its translation returns a tuple for each."""
    written: tuple[int, ...] = ()
    """The places, in the flat list, of the arguments that the kernel may write to."""
    stops_after_writing: bool = True

    def save(self, folder: Path) -> None:
        (folder / _FILE).write_bytes(pickle.dumps(self))

    @staticmethod
    def read(folder: Path) -> "Convention":
        saved: Convention = pickle.loads((folder / _FILE).read_bytes())
        return saved

    def terms(self, request: Request, args: Arguments) -> Terms:
        passed = [leaf for leaf in leaves_of(args, is_passed_whole) if not is_fixed(leaf)]
        arrays = (passed[place] for place in self.written if isinstance(passed[place], np.ndarray | list))
        # Numba's parallel pass is told which axes have length 1.
        is_fixed_by_units = bool(request.options.get("parallel")) and any(unit_axes(args))
        return Terms(tuple(arrays), self.stops_after_writing, fixed_shapes=is_fixed_by_units)

    def constant_arrays(self, request: Request) -> Arguments:
        values = tuple(request.program.constants[name] for name in self.constants)
        return tuple(np.array(leaf, order="C") for leaf in leaves_of(values, is_table) if is_table(leaf))


class TranslatedCall(Compiled):
    def __init__(self, function: Callable[..., Any], convention: Convention, request: Request) -> None:
        self.function, self._request = function, request
        self._convention, self._result = convention, convention.result
        self._constants = convention.constant_arrays(request)

    def prepare(self, args: Arguments) -> tuple[Arguments, Arguments]:
        return (*leaves(args), *self._constants), args

    def call(self, prepared: tuple[Arguments, Arguments]) -> Any:
        try:
            return self.function(*prepared[0])
        except NotImplementedError as error:  # how a translation says that it has met one of its limits
            raise Unsupported(str(error)) from None
        except Exception as error:
            refuse_if_unaided(self._request, error)
            raise

    def run(self, args: Arguments) -> Outputs:
        prepared = self.prepare(args)
        return self.outputs(prepared, self.call(prepared))

    def outputs(self, prepared: tuple[Arguments, Arguments], result: Any) -> Outputs:
        return Outputs(_restored(result, self._result), prepared[1])

    def direct(self, args: Arguments) -> Callable[..., Any]:
        from pybench.runners.adapters.source.calling import TABLES, call_source

        names = Namespace({"kernel": self.function, TABLES: self._constants})
        return names.defined(call_source(self._request, self._convention, "kernel"), "call")

    def terms(self, args: Arguments) -> Terms:
        return self._convention.terms(self._request, args)


def _restored(value: Any, structure: Structure) -> Any:
    if not isinstance(value, tuple):
        # A Python integer that may outgrow int64 is compiled as a uint64.
        return int(value) if isinstance(value, np.uint64) else value
    pairs = zip(value, structure.parts or [Structure()] * len(value), strict=True)
    parts = [_restored(item, part) for item, part in pairs]
    if structure.kind is dict:
        return dict(zip(structure.keys, parts, strict=True))
    return parts if structure.kind is list else tuple(parts)


def is_fixed(value: Any) -> bool:
    """Whether the value itself, not only its type, is part of a build's signature."""
    return value is None or isinstance(value, bool | np.bool_ | str | np.dtype | type)


def is_number_list(value: Any) -> bool:
    kinds = set(map(type, value)) if isinstance(value, list) else ()
    return kinds in ({int}, {float}, {complex})


def is_passed_whole(value: Any) -> bool:
    return is_number_list(value) or is_record(value)


def leaves(args: Arguments) -> list[Any]:
    """What is passed. A 0-d array goes as a view of one element, so it can be written."""
    if all(type(arg) in _NUMBERS or (type(arg) is np.ndarray and arg.ndim) for arg in args):
        return list(args)  # the usual case, which `F:partial` times
    passed = (leaf for leaf in leaves_of(args, is_passed_whole) if not is_fixed(leaf))
    return [leaf.reshape(1) if isinstance(leaf, np.ndarray) and not leaf.ndim else leaf for leaf in passed]


def unit_axes(args: Arguments) -> list[tuple[int, ...]]:
    """For each value that is passed, its axes of length 1."""
    shapes = (getattr(value, "shape", ()) for value in leaves(args))
    return [tuple(axis for axis, length in enumerate(shape) if length == 1) for shape in shapes]


def is_table(value: Any) -> bool:
    """Whether a constant is passed as an array, rather than written into the source."""
    is_long_list = is_number_list(value) and len(value) > _LONGEST_LITERAL
    return is_long_list or (isinstance(value, np.ndarray) and value.ndim > 0)
