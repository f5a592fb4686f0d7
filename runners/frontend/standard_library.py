"""Plain Python for functions that the standard library has only in C. They are compiled as helpers."""

import functools
import operator
from collections.abc import Callable
from typing import Any

NOTE = "functools and operator written as plain functions"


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


_BY_IDENTITY: dict[int, Callable[..., Any]] = {id(functools.reduce): reduce} | {
    id(getattr(operator, own.__name__)): own for own in (add, sub, mul, truediv, matmul, and_, or_, xor)
}


def written_out(value: object) -> Callable[..., Any] | None:
    return _BY_IDENTITY.get(id(value))
