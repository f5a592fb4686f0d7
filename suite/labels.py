"""Labels are the user's own names and values. This is how they are shown and stored."""

import math
from collections.abc import Mapping
from typing import Any, TypeAlias

Labels: TypeAlias = Mapping[str, Any]


def plain(value: Any) -> Any:
    """`value` as JSON can hold it, with tuples for lists. Any other object becomes its name or its text."""
    if getattr(value, "shape", None) == () and hasattr(value, "item"):
        value = value.item()
    if isinstance(value, tuple | list):
        return tuple(map(plain, value))
    if value is None or type(value) in (bool, int, float, str):
        return value
    return str(getattr(value, "__name__", value))


def is_number(value: Any) -> bool:
    return type(plain(value)) in (int, float) and abs(plain(value)) < math.inf


def describe(labels: Labels) -> str:
    return ", ".join(f"{name}={plain(value)}" for name, value in labels.items())


def beside(labels: Labels, taken: Mapping[str, Any] | set[str], fields: Mapping[str, Any]) -> dict[str, Any]:
    """The labels, then `fields`. A field whose name is `taken` by a label gets an underscore after it."""

    def free(name: str) -> str:
        return free(f"{name}_") if name in taken else name

    return {**labels, **{free(name): value for name, value in fields.items()}}
