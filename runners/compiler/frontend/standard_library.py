"""Plain Python for functions of the standard library that the compilers lack. They become helpers."""

import cmath
import functools
import math
import operator
from collections.abc import Callable
from typing import Any


def reduce(function: Any, items: Any, initial: Any = None) -> Any:
    if initial is None:
        total = items[0]
        for item in items[1:]:
            total = function(total, item)
    else:
        total = initial
        for item in items:
            total = function(total, item)
    return total


def rect(r: Any, phi: Any) -> Any:
    return r * (math.cos(phi) + 1j * math.sin(phi))


def add(a: Any, b: Any) -> Any:
    return a + b


def sub(a: Any, b: Any) -> Any:
    return a - b


def mul(a: Any, b: Any) -> Any:
    return a * b


def truediv(a: Any, b: Any) -> Any:
    return a / b


def matmul(a: Any, b: Any) -> Any:
    return a @ b


def and_(a: Any, b: Any) -> Any:
    return a & b


def or_(a: Any, b: Any) -> Any:
    return a | b


def xor(a: Any, b: Any) -> Any:
    return a ^ b


_OPERATORS = (add, sub, mul, truediv, matmul, and_, or_, xor)
_BY_IDENTITY: dict[int, Callable[..., Any]] = {
    id(functools.reduce): reduce,
    id(cmath.rect): rect,
    **{id(getattr(operator, own.__name__)): own for own in _OPERATORS},
}


def written_out(value: object) -> Callable[..., Any] | None:
    return _BY_IDENTITY.get(id(value))
