"""The dtypes of NumPy's operations, in which a Python number has a kind but no width (NEP 50)."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple, Protocol, TypeAlias

import numpy as np

DType: TypeAlias = np.dtype[Any]
NUMBER = bool | int | float | complex | np.number | np.bool_
PYTHON_TYPES: dict[str, type] = {"b": bool, "i": int, "u": int, "f": float, "c": complex}
COMPARISONS = ("equal", "not_equal", "less", "less_equal", "greater", "greater_equal")
BITWISE = ("bitwise_and", "bitwise_or", "bitwise_xor")

_UNLIKE_THEIR_UFUNCS = ("remainder", "frexp", "ldexp", "modf", "nextafter", "floor", "ceil", "trunc")


class Operand(Protocol):
    @property
    def dtype(self) -> DType: ...

    @property
    def weak(self) -> bool:
        """It is a Python number, which takes the width of what it meets."""


class NumberType(NamedTuple):
    dtype: DType
    weak: bool = False


def type_of_number(value: Any) -> NumberType:
    """A Python integer that needs all 64 bits, as the state of a hash does, is held unsigned."""
    if isinstance(value, np.generic | np.ndarray):
        return NumberType(value.dtype)
    return NumberType(np.dtype(np.uint64 if isinstance(value, int) and value >= 2**63 else type(value)), True)


def common_dtype(*operands: Operand) -> DType:
    """`np.result_type`."""
    if all(operand.weak and operand.dtype.kind in "biu" for operand in operands) and _any_unsigned(operands):
        return np.dtype(np.uint64)
    return np.result_type(*(PYTHON_TYPES[o.dtype.kind](0) if o.weak else o.dtype for o in operands))


def loop_dtypes(
    ufunc: np.ufunc, operands: Sequence[Operand], dtype: Any = None
) -> tuple[list[DType], list[DType]]:
    """Those to which NumPy converts the operands, and those of the results. Raises its TypeError.

    Integers that are compared keep their own, since NumPy compares them by value.
    """
    if ufunc.__name__ in COMPARISONS and all(operand.dtype.kind in "iu" for operand in operands):
        return [operand.dtype for operand in operands], [np.dtype(np.bool_)]
    has_width = not all(operand.weak for operand in operands)
    given = [
        PYTHON_TYPES[o.dtype.kind] if o.weak and has_width and o.dtype.kind != "b" else o.dtype
        for o in operands
    ]
    fixed: Any = {"signature": (None,) * ufunc.nin + (np.dtype(dtype),) * ufunc.nout} if dtype else {}
    resolved = ufunc.resolve_dtypes((*given, *[None] * ufunc.nout), casting="unsafe", **fixed)
    return list(resolved[: ufunc.nin]), list(resolved[ufunc.nin :])


def ufunc_for(function: Callable[..., Any]) -> np.ufunc | None:
    """The ufunc that gives what a function of `math` or `cmath` gives, on Python's own numbers."""
    twin = getattr(np, function.__name__, None)
    return twin if isinstance(twin, np.ufunc) and function.__name__ not in _UNLIKE_THEIR_UFUNCS else None


def _any_unsigned(operands: Sequence[Operand]) -> bool:
    return any(operand.dtype == np.uint64 for operand in operands)
