"""Takes a call's outputs apart into named arrays, and holds their count, shapes and dtypes to NumPy's."""

import dataclasses
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from pybench.runners.failures import Wrong

_PYTHON_SCALAR_KINDS = {bool: "b", int: "iu", float: "f", complex: "c"}


class Pair(NamedTuple):
    name: str
    expected: np.ndarray
    actual: np.ndarray


def paired(name: str, expected: Any, actual: Any, same_dtype: bool = True) -> Iterator[Pair]:
    """Each array or number in `expected`, with its counterpart. Raises `Wrong` if their forms differ."""
    wanted, found = _parts(expected), _parts(actual)
    is_same_form = (expected is None) == (actual is None) and _keys(wanted) == _keys(found)
    if not is_same_form:
        raise Wrong(f"{name} is {_outline(actual)}, where NumPy gives {_outline(expected)}")
    if wanted is not None and found is not None:
        for key in wanted:
            yield from paired(f"{name}[{key!r}]", wanted[key], found[key], same_dtype)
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
    parts = None if isinstance(value, whole) else _parts(value)
    if parts is not None:
        for part in parts.values():
            yield from leaves(part, whole)
    elif value is not None:
        yield value


def _parts(value: Any) -> dict[Any, Any] | None:
    if isinstance(value, tuple | list):
        return dict(enumerate(value))
    if isinstance(value, np.ma.MaskedArray):  # what lies under a mask is arbitrary
        return {"mask": np.ma.getmaskarray(value), "data": value.filled(np.zeros((), value.dtype)[()])}
    if isinstance(value, np.ndarray | np.void) and value.dtype.names:
        return {name: value[name] for name in value.dtype.names}
    if dataclasses.is_dataclass(value):
        return {field.name: getattr(value, field.name) for field in dataclasses.fields(value)}
    return value if isinstance(value, dict) else None


def _keys(parts: dict[Any, Any] | None) -> object:
    return None if parts is None else parts.keys()


def _outline(value: Any) -> str:
    if isinstance(value, np.ma.MaskedArray):
        return "a masked array"
    if (parts := _parts(value)) is not None:
        return f"a {type(value).__name__} of {len(parts)}"
    return "nothing" if value is None else "one array" if np.ndim(value) else "one value"
