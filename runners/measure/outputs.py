"""Takes a call's outputs apart into named arrays, and holds their count, shapes and dtypes to NumPy's."""

import functools
import inspect
from collections.abc import Iterator
from enum import Enum
from types import MethodType
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.compiler.trees import fields_of, is_record
from pybench.runners.failures import Wrong

_PYTHON_SCALAR_KINDS = {bool: "b", int: "iu", float: "f", complex: "c"}


class Pair(NamedTuple):
    name: str
    expected: np.ndarray
    actual: np.ndarray


def paired(name: str, expected: Any, actual: Any, same_dtype: bool = True) -> Iterator[Pair]:
    """Each array or number in `expected`, with its counterpart. Raises `Wrong` if their forms differ."""
    return _paired(name, expected, actual, same_dtype, set())


def _paired(name: str, expected: Any, actual: Any, same_dtype: bool, seen: set[int]) -> Iterator[Pair]:
    if _is_met_again(expected, seen):
        return
    wanted, found = _parts(expected), _parts(actual)
    is_same_form = (expected is None) == (actual is None) and _keys(wanted) == _keys(found)
    if not is_same_form:
        raise Wrong(f"{name} is {_outline(actual)}, where NumPy gives {_outline(expected)}")
    if wanted is not None and found is not None:
        for key in wanted:
            part = f"{name}.{key}" if is_record(expected) else f"{name}[{key!r}]"
            yield from _paired(part, wanted[key], found[key], same_dtype, seen)
    elif expected is not None:
        pair = Pair(name, np.asarray(expected), np.asarray(actual))
        if pair.expected.shape != pair.actual.shape:
            raise Wrong(f"{name} has shape {pair.actual.shape}, where NumPy gives {pair.expected.shape}")
        # Numba and Pythran hand scalars back as Python numbers, which have a kind but no width.
        unboxed = pair.expected.dtype.kind in _PYTHON_SCALAR_KINDS.get(type(actual), "")
        if same_dtype and pair.expected.dtype != pair.actual.dtype and not unboxed:
            raise Wrong(f"{name} has dtype {pair.actual.dtype}, where NumPy gives {pair.expected.dtype}")
        yield pair


def leaves(value: Any, whole: type | tuple[()] = ()) -> Iterator[Any]:
    """Values of the type `whole` are not taken apart."""
    pending, seen = [value], set[int]()
    while pending:
        if _is_met_again(value := pending.pop(), seen):
            continue
        if (parts := None if isinstance(value, whole) else _parts(value)) is not None:
            pending += reversed(parts.values())
        elif value is not None:
            yield value


def _is_met_again(value: Any, seen: set[int]) -> bool:
    """Objects may refer to each other."""
    was_seen = id(value) in seen
    seen.update([id(value)] if is_record(value) else [])
    return was_seen


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, np.ma.MaskedArray):  # what lies under a mask is arbitrary
        return {"mask": np.ma.getmaskarray(value), "data": value.filled(np.zeros(1, value.dtype)[0])}
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if isinstance(value, np.random.Generator | np.random.RandomState):
        is_new = isinstance(value, np.random.Generator)
        return {"state": repr(value.bit_generator.state if is_new else value.get_state())}  # type: ignore[union-attr]
    if type(value).__module__.startswith("scipy.sparse") and hasattr(value, "tocsr"):
        rows = value.tocsr()
        return {"data": rows.data, "indices": rows.indices, "indptr": rows.indptr}
    if isinstance(value, MethodType):
        return {"__self__": value.__self__}
    if is_record(value):
        return {name: part for name, part in fields_of(value).items() if _is_an_answer(value, name, part)}
    return (
        value if isinstance(value, dict) else {} if callable(value) and not isinstance(value, type) else None
    )


def _is_an_answer(record: Any, name: str, part: Any) -> bool:
    """A cache need not be filled, and a logger or a lock has no value to compare."""
    if isinstance(getattr(type(record), name, None), functools.cached_property):
        return False
    has_value = inspect.getattr_static(type(part), "__eq__") is not object.__eq__ or isinstance(part, Enum)
    return has_value or part is None or is_record(part) or _parts(part) is not None


def _keys(parts: dict[Any, Any] | None) -> object:
    return None if parts is None else parts.keys()


def _outline(value: Any) -> str:
    if isinstance(value, np.ma.MaskedArray):
        return "a masked array"
    if (parts := _parts(value)) is not None:
        return f"a {type(value).__name__} of {len(parts)}"
    return "nothing" if value is None else "one array" if np.ndim(value) else "one value"
