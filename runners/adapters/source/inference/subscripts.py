"""Types subscripts, and spells out each index of an array: one part for each axis, with no Ellipsis."""

import ast
from dataclasses import replace

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame, item_of
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.stand_ins import value_of
from pybench.runners.adapters.source.nodes import array_of, type_of, typed
from pybench.runners.compiler.analyses.subscripts import first_picked_axis
from pybench.runners.compiler.analyses.value_types import (
    NONE,
    UNKNOWN,
    Array,
    Conflict,
    Fixed,
    Group,
    Layout,
    Scalar,
    Series,
    Type,
    arrays_in,
    is_known,
    is_static,
    join_all,
    without_values,
)


def subscript(frame: Frame, base: ast.expr, index: ast.expr) -> ast.expr:
    """`base` and `index` are typed, and any slice in `index` is still a Group."""
    found = type_of(base)
    if isinstance(found, Group):
        return _of_group(frame, base, found, index)
    if isinstance(found, Fixed) and is_known(type_of(index)):
        return nodes.constant(found.value[value_of(type_of(index))])
    parts = [_as_part(frame, part) for part in _parts_of(frame, index)]
    if isinstance(found, Scalar) and all(type_of(part) == Fixed(...) for part in parts):
        return base
    result: Type = UNKNOWN
    if isinstance(found, Array) and all(map(_is_understood, parts)):
        written, parts = parts, _without_ellipsis(parts, found.ndim)
        moves_axes = len(parts) < len(written) and any(map(array_of, parts))
        if moves_axes and place_of_gathered_axes(parts) and not place_of_gathered_axes(written):
            raise frame.unsupported("an ellipsis between index arrays stands for no axis. Leave it out")
        if not parts:
            return base
        result = _indexed(found, parts)
    elif isinstance(found, Series):
        result = Series(found.item) if isinstance(parts[0], ast.Slice) else found.item or UNKNOWN
    return indexed_node(base, parts, result)


def indexed_node(base: ast.expr, parts: list[ast.expr], result: Type) -> ast.Subscript:
    index = parts[0] if len(parts) == 1 else ast.Tuple(parts, ast.Load())
    return typed(ast.Subscript(base, index, ast.Load()), result)


def indexed(base: ast.expr, parts: list[ast.expr]) -> ast.expr:
    """An array indexed by parts that are already spelt out."""
    array = array_of(base)
    assert array is not None
    return base if all(map(is_whole, parts)) else indexed_node(base, parts, _indexed(array, parts))


def parts_in(node: ast.Subscript) -> list[ast.expr]:
    return list(node.slice.elts) if isinstance(node.slice, ast.Tuple) else [node.slice]


def whole() -> ast.expr:
    return typed(ast.Slice(), Group((NONE,) * 3, "slice"))


def is_whole(part: ast.expr) -> bool:
    return isinstance(part, ast.Slice) and not (part.lower or part.upper or part.step)


def is_new_axis(part: ast.expr) -> bool:
    return type_of(part) == NONE


def is_mask(part: ast.expr) -> bool:
    array = array_of(part)
    return array is not None and array.dtype.kind == "b"


def axes_used(part: ast.expr) -> int:
    return nodes.rank_of(part) if is_mask(part) else 0 if is_new_axis(part) else 1


def place_of_gathered_axes(parts: list[ast.expr]) -> int:
    return first_picked_axis([bool(nodes.number_of(part)) for part in parts])


def _parts_of(frame: Frame, index: ast.expr) -> list[ast.expr]:
    found = type_of(index)
    return frame.items_of(index) if isinstance(found, Group) and found.kind == "tuple" else [index]


def _as_part(frame: Frame, part: ast.expr) -> ast.expr:
    found = type_of(part)
    if isinstance(found, Group) and found.kind == "slice":
        ends = [None if type_of(end) == NONE else _as_part(frame, end) for end in frame.items_of(part)]
        return typed(ast.Slice(*ends), found)
    if isinstance(found, Group | Series):
        return frame.expression("np.array(_0)", part)
    if isinstance(found, Scalar) and found.dtype.kind in "iu" and found.dtype != np.int64:
        return nodes.converted(part, np.dtype(np.int64))
    return part


def _is_understood(part: ast.expr) -> bool:
    return isinstance(part, ast.Slice) or isinstance(type_of(part), Scalar | Array | Fixed)


def _without_ellipsis(parts: list[ast.expr], ndim: int) -> list[ast.expr]:
    for at, part in enumerate(parts):
        if type_of(part) == Fixed(...):
            others = parts[:at] + parts[at + 1 :]
            return parts[:at] + [whole()] * (ndim - sum(map(axes_used, others))) + parts[at + 1 :]
    return parts


def _indexed(array: Array, parts: list[ast.expr]) -> Type:
    parts = parts + [whole()] * (array.ndim - sum(map(axes_used, parts)))
    is_unit: list[bool] = []
    axis = 0
    for part in parts:
        if isinstance(part, ast.Slice) or is_new_axis(part):
            is_unit.append(is_new_axis(part) or (is_whole(part) and axis in array.unit))
            is_unit[-1] |= array.ndim > 1 and isinstance(part, ast.Slice) and _takes_one(part)
        axis += axes_used(part)
    gathered = max(1 if is_mask(part) else nodes.rank_of(part) for part in parts)
    if gathered:
        place = place_of_gathered_axes(parts)
        is_unit[place:place] = [False] * gathered
    if not is_unit:
        return Scalar(array.dtype)
    unit = frozenset(at for at, flag in enumerate(is_unit) if flag)
    if gathered:
        return Array(array.dtype, len(is_unit), "plain", unit)
    return replace(array, ndim=len(is_unit), layout=_layout(array, parts, len(is_unit)), unit=unit)


def _takes_one(part: ast.Slice) -> bool:
    """`:1`, `2:3`, `-1:` or `i : i + 1`, which keep an axis so that it can be broadcast."""
    start, stop = (getattr(type_of(end), "value", None) if end else 0 for end in (part.lower, part.upper))
    if part.step or start is None or stop is None:
        ends = [ast.unparse(end) if end else "" for end in (part.lower, part.upper)]
        return not part.step and ends[1] == f"{ends[0]} + 1"
    return bool(stop - start == 1 and (stop != 0 or not part.upper))


def _layout(array: Array, parts: list[ast.expr], ndim: int) -> Layout:
    if array.layout == "transposed" and ndim > 1:
        return "transposed"
    first, *others = parts[next(at for at, part in enumerate(parts) if not nodes.number_of(part)) :]
    is_run = isinstance(first, ast.Slice) and first.step is None and all(map(is_whole, others))
    return "rows" if is_run and array.layout in ("plain", "whole", "rows") else "view"


def _of_group(frame: Frame, base: ast.expr, found: Group, index: ast.expr) -> ast.expr:
    if is_known(type_of(index)):
        key = value_of(type_of(index))
        if isinstance(key, slice):
            return nodes.group(frame.items_of(base)[key], replace(found, keys=()))
        if found.kind == "dict" and key in found.keys:
            return item_of(base, found.keys.index(key))
        if found.kind != "dict" and -len(found.items) <= key < len(found.items):
            return item_of(base, key)
    item = without_values(join_all(found.items)) if found.items else UNKNOWN
    is_mixed = isinstance(item, Conflict) or is_static(item) or found.kind == "dict"
    if is_mixed or not isinstance(type_of(index), Scalar) or (arrays_in(found) and frame.may_unroll):
        raise frame.needs_unrolling(
            "the compilers must know which item this takes. Index with a constant, or use an array"
        )
    return indexed_node(alike(frame, base, item), [_as_part(frame, index)], item)


def alike(frame: Frame, node: ast.expr, item: Type) -> ast.expr:
    """A tuple that can be indexed or iterated at run time: one whose items all have the type `item`."""
    found = type_of(node)
    assert isinstance(found, Group)
    return coerced(node, replace(found, items=(item,) * len(found.items)))
