"""Learns the type of a NumPy operation's result by running it on tiny stand-in values."""

import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import lru_cache
from typing import Any

import numpy as np

from pybench.runners.compiler.analyses.value_types import (
    UNKNOWN,
    Array,
    Fixed,
    Group,
    Scalar,
    Series,
    Type,
    is_known,
    map_parts,
    type_of_value,
)

# (length of an axis, value of an integer, value of an element). No one choice suits every function:
# `cross` wants 3, `split` wants a divisor, and an index must lie inside the array.
_CHOICES = ((3, 3, 1), (1, 1, 0), (4, 2, 1), (4, 1, 1), (2, 0, 1))
_LARGEST_STAND_IN = 64


class _NoStandIn(Exception):
    pass


def result_type(
    function: Callable[..., Any], args: Sequence[Type], keywords: Mapping[str, Type] = {}
) -> Type:
    """Where every argument's value is known, so is that of a result which is not an array."""
    return _result_type(function, tuple(args), tuple(keywords.items()))


def value_of(found: Type) -> Any:
    """The value of a type that `is_known`; a stand-in for any other."""
    return _Maker(*_CHOICES[0], exact=True).make(found)


@lru_cache(maxsize=4096)
def _result_type(function: Any, args: tuple[Type, ...], keywords: tuple[tuple[str, Type], ...]) -> Type:
    is_constructor = getattr(function, "__name__", "") in _SIZED_BY_ARGUMENTS
    exact = all(map(is_known, (*args, *dict(keywords).values()))) and not is_constructor
    for choice in _CHOICES:
        maker = _Maker(*choice, exact=not is_constructor)
        try:
            with warnings.catch_warnings(action="ignore"), np.errstate(all="ignore"):
                result = function(*map(maker.make, args), **{key: maker.make(t) for key, t in keywords})
        except Exception:
            continue
        return maker.with_roots(result, type_of_value(result, exact))
    return UNKNOWN


_SIZED_BY_ARGUMENTS = {
    "zeros",
    "ones",
    "empty",
    "full",
    "eye",
    "identity",
    "arange",
    "linspace",
    "tri",
    "indices",
}


class _Maker:
    def __init__(self, length: int, integer: int, element: int, exact: bool) -> None:
        self.length, self.integer, self.element, self.exact = length, integer, element, exact
        self.arrays: list[tuple[np.ndarray, Array]] = []

    def make(self, found: Type) -> Any:
        if isinstance(found, Fixed):
            return found.value
        if isinstance(found, Scalar):
            return self._scalar(found)
        if isinstance(found, Array):
            shape = [1 if axis in found.unit else self.length for axis in range(found.ndim)]
            array = np.full(shape, self.element, found.dtype, "F" if found.layout == "transposed" else "C")
            if found.ndim > 1 and shape[-1] == shape[-2] and found.dtype.kind in "fc":
                array += np.eye(shape[-1], dtype=found.dtype)  # positive definite, for np.linalg
            self.arrays.append((array, found))
            return array
        if isinstance(found, Group) and found.kind in ("tuple", "list", "slice"):
            items = [self.make(item) for item in found.items]
            return slice(*items) if found.kind == "slice" else items if found.kind == "list" else tuple(items)
        if isinstance(found, Series) and found.item is not None:
            return found.values if found.values is not None else [self.make(found.item)] * self.length
        raise _NoStandIn

    def _scalar(self, found: Scalar) -> Any:
        value = found.value
        if value is None or not (self.exact or abs(value) <= _LARGEST_STAND_IN):
            value = self.integer if found.dtype.kind in "iu" else 1
            return found.dtype.type(value).item() if found.weak else found.dtype.type(value)
        return value if found.weak else found.dtype.type(value)

    def with_roots(self, result: Any, found: Type) -> Type:
        """A result that lies in a stand-in's memory is a view of that argument."""
        values = result if isinstance(result, tuple | list) else [result]
        arrays = [value for value in values if isinstance(value, np.ndarray)]
        owners = [type_ for own, type_ in self.arrays if any(np.may_share_memory(own, a) for a in arrays)]
        roots = frozenset(root for owner in owners for root in owner.roots)

        def placed(part: Type) -> Type:
            if not isinstance(part, Array):
                return part
            if part.layout == "transposed":
                return replace(part, roots=roots)
            return replace(part, roots=roots, layout="view" if owners else "whole")

        return map_parts(found, placed)
