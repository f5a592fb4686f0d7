"""The few calls from which the replacements are built, in spellings that both compilers accept."""

import ast
import inspect
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import RESHAPED_SLICE, Frame
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.stand_ins import result_type, value_of
from pybench.runners.adapters.source.nodes import (
    array_of,
    constant,
    converted,
    dtype_name,
    template,
    type_of,
    typed,
)
from pybench.runners.adapters.source.rules.reductions import einsum
from pybench.runners.compiler.analyses.value_types import (
    INT,
    NONE,
    Array,
    Fixed,
    Group,
    Scalar,
    Series,
    is_known,
    join_all,
    parts_of,
    without_values,
)

Primitive = Callable[..., ast.expr | None]
_PRIMITIVES: dict[str, Primitive] = {"np.einsum": einsum}
_ANSWERED_BY_TYPE = (
    "isinstance",
    "np.isscalar",
    "np.iscomplexobj",
    "np.isrealobj",
    "np.ndim",
    "np.result_type",
)
_INT64 = np.dtype(np.int64)


def primitive(
    frame: Frame, name: str, function: Any, args: list[ast.expr], keywords: dict[str, ast.expr]
) -> ast.expr | None:
    types = [type_of(arg) for arg in (*args, *keywords.values())]
    is_understood = all(isinstance(p, Scalar | Array | Fixed) for each in types for p in parts_of(each))
    if name == "np.isscalar" and types and isinstance(types[0], Group):
        return constant(False)
    if name in _ANSWERED_BY_TYPE and is_understood:
        return constant(function(*map(value_of, types)))
    if (
        isinstance(function, type)
        and issubclass(function, (np.number, np.bool_, int, float))
        and len(args) == 1
    ):
        return _conversion(frame, function, args[0])
    rule = _PRIMITIVES.get(name)
    if rule is None or not (is_understood or name in ("len", "slice", "range")):
        return None
    try:
        inspect.signature(rule).bind(frame, *args, **keywords)
    except TypeError:
        return None
    return rule(frame, *args, **keywords)


def _primitive(*names: str) -> Callable[[Primitive], Primitive]:
    def register(rule: Primitive) -> Primitive:
        _PRIMITIVES.update(dict.fromkeys(names, rule))
        return rule

    return register


def _dtype(node: ast.expr | None, default: Any) -> np.dtype[Any]:
    given = None if node is None else value_of(type_of(node))
    dtype: np.dtype[Any] = np.dtype(default if given is None else given)
    return dtype


def _conversion(frame: Frame, kind: type, value: ast.expr) -> ast.expr | None:
    found, dtype, weak = type_of(value), np.dtype(kind), kind in (int, float, bool)
    if isinstance(found, Array | Group) and not weak:
        return frame.expression(f"np.asarray(_0, {dtype_name(dtype)})", value)
    if not isinstance(found, Scalar) or is_known(found):
        return None
    # Numba's own int() and float() keep the width of their argument.
    dtype = found.dtype if kind is int and found.dtype == np.uint64 else dtype
    return nodes.changed(value if found.dtype == dtype else converted(value, dtype), type=Scalar(dtype, weak))


@_primitive("len")
def _len(frame: Frame, sized: ast.expr) -> ast.expr | None:
    found = type_of(sized)
    if isinstance(found, Group):
        return constant(len(found.items))
    return None if is_known(found) else typed(template("len(_0)", sized), INT)


@_primitive("range")
def _range(frame: Frame, *ends: ast.expr) -> ast.expr:
    types = [type_of(end) for end in ends]
    values = range(*map(value_of, types)) if all(map(is_known, types)) else None
    args = [coerced(end, INT) if isinstance(type_of(end), Scalar) else end for end in ends]
    return typed(ast.Call(nodes.name("range"), args, []), Series(INT, values))


@_primitive("np.ndindex")
def _ndindex(frame: Frame, *lengths: ast.expr) -> ast.expr | None:
    found = _shape(frame, lengths[0] if len(lengths) == 1 else nodes.group(lengths))
    return typed(template("np.ndindex(_0)", found[0]), Series(Group((INT,) * found[1]))) if found else None


@_primitive("slice")
def _slice(frame: Frame, *ends: ast.expr) -> ast.expr:
    parts = [constant(None), *ends] if len(ends) == 1 else list(ends)
    return nodes.group([*parts, constant(None)][:3], Group((), "slice"))


def _extreme(name: str) -> Primitive:
    def rule(frame: Frame, *values: ast.expr) -> ast.expr | None:
        if len(values) == 1 and isinstance(type_of(values[0]), Group):
            values = tuple(frame.items_of(values[0]))
        types = [type_of(value) for value in values]
        if len(values) == 1 and array_of(values[0]):
            return frame.expression(f"np.{name}(_0)", values[0])
        if not all(isinstance(found, Scalar) for found in types) or all(map(is_known, types)):
            return None
        common = without_values(join_all(types))
        args = [coerced(value, common) for value in values]
        return args[0] if len(args) == 1 else typed(ast.Call(nodes.name(name), args, []), common)

    return rule


_PRIMITIVES.update({"min": _extreme("min"), "max": _extreme("max")})


@_primitive("abs")
def _abs(frame: Frame, value: ast.expr) -> ast.expr | None:
    found = type_of(value)
    return None if isinstance(found, Scalar) and found.weak else frame.expression("np.absolute(_0)", value)


@_primitive("math.prod", "np.prod")
def _product(frame: Frame, factors: ast.expr) -> ast.expr | None:
    """Of a tuple of numbers, such as a shape."""
    found = type_of(factors)
    if not isinstance(found, Group) or not all(isinstance(item, Scalar) for item in found.items):
        return None
    return frame.expression(
        " * ".join(f"_{at}" for at in range(len(found.items))) or "1", *frame.items_of(factors)
    )


@_primitive("pow")
def _pow(frame: Frame, base: ast.expr, exponent: ast.expr) -> ast.expr:
    return frame.expression("_0 ** _1", base, exponent)


@_primitive("divmod", "np.divmod")
def _divmod(frame: Frame, left: ast.expr, right: ast.expr) -> ast.expr:
    return frame.expression("(_0 // _1, _0 % _1)", frame.hoisted(left), frame.hoisted(right))


def _through_numpy(name: str, text: str) -> None:
    """For a function of `math` or `cmath` that Pythran has only in NumPy."""

    def rule(frame: Frame, x: ast.expr) -> ast.expr | None:
        if not frame.target.pythran:
            return None
        frame.note(f"{name} through NumPy")
        return frame.expression(text, x)

    _PRIMITIVES[name] = rule


for _name in ("log2", "exp2", "cbrt"):
    _through_numpy(f"math.{_name}", f"float(np.{_name}(float(_0)))")
for _name in ("log", "tan", "sinh", "cosh", "tanh"):
    _through_numpy(f"cmath.{_name}", f"np.{_name}(_0 + 0j)")
_through_numpy("math.isfinite", "np.isfinite(_0)")
_through_numpy("cmath.phase", "float(np.angle(_0))")


def _attribute(name: str) -> Primitive:
    return lambda frame, a: frame.expression(f"{'_0' if nodes.number_of(a) else 'np.array(_0)'}.{name}", a)


_PRIMITIVES.update({f"np.{name}": _attribute(name) for name in ("shape", "size", "real", "imag")})


def _shape(frame: Frame, shape: ast.expr) -> tuple[ast.expr, int, frozenset[int]] | None:
    """A tuple of int64, its length, and the places where it is 1."""
    if not isinstance(type_of(shape), Scalar | Group):
        return None
    found = type_of(shape)
    lengths = found.items if isinstance(found, Group) else (found,)
    unit = frozenset(at for at, length in enumerate(lengths) if getattr(length, "value", None) == 1)
    return (
        coerced(shape if isinstance(found, Group) else nodes.group([shape]), Group((INT,) * len(lengths))),
        len(lengths),
        unit,
    )


def _allocation(name: str) -> Primitive:
    def rule(
        frame: Frame, shape: ast.expr, dtype: ast.expr | None = None, order: Any = None
    ) -> ast.expr | None:
        return _allocated(frame, f"np.{name}(_0, {{}})", shape, _dtype(dtype, float))

    return rule


def _allocation_like(name: str) -> Primitive:
    def rule(
        frame: Frame, a: ast.expr, dtype: ast.expr | None = None, *, order: Any = None, shape: Any = None
    ) -> Any:
        like = nodes.number_of(a)
        lengths = shape or frame.expression("_0.shape", a)
        return like and _allocated(frame, f"np.{name}(_0, {{}})", lengths, _dtype(dtype, like.dtype))

    return rule


def _allocated(
    frame: Frame, text: str, shape: ast.expr, dtype: np.dtype[Any], *more: ast.expr
) -> ast.expr | None:
    if (found := _shape(frame, shape)) is None:
        return None
    lengths, ndim, unit = found
    if ndim == 0:
        return converted(more[0] if more else constant(int("ones" in text)), dtype)
    return nodes.settled(
        typed(template(text.format(dtype_name(dtype)), lengths, *more), Array(dtype, ndim, "plain", unit))
    )


for _name in ("zeros", "ones", "empty"):
    _PRIMITIVES.update({f"np.{_name}": _allocation(_name), f"np.{_name}_like": _allocation_like(_name)})
_PRIMITIVES["np.ndarray"] = _allocation("empty")


@_primitive("np.full")
def _full(
    frame: Frame, shape: ast.expr, fill_value: ast.expr, dtype: ast.expr | None = None
) -> ast.expr | None:
    if not isinstance(fill := type_of(fill_value), Scalar):
        return None
    chosen = _dtype(dtype, fill.dtype)
    return _allocated(frame, "np.full(_0, _1, {})", shape, chosen, coerced(fill_value, Scalar(chosen)))


@_primitive("np.full_like")
def _full_like(
    frame: Frame, a: ast.expr, fill_value: ast.expr, dtype: ast.expr | None = None
) -> ast.expr | None:
    if (like := nodes.number_of(a)) is None:
        return None
    return frame.expression("np.full(_0.shape, _1, _2)", a, fill_value, constant(_dtype(dtype, like.dtype)))


@_primitive("np.astype")
def _astype(frame: Frame, x: ast.expr, dtype: ast.expr, copy: ast.expr | None = None) -> ast.expr | None:
    found, wanted = nodes.number_of(x), _dtype(dtype, float)
    if found is None:
        return None
    if found.dtype == wanted and copy is not None and value_of(type_of(copy)) is False:
        return x
    if found.dtype == wanted and isinstance(found, Array):
        return _copy(frame, x)
    if found.dtype.kind == "c" and wanted.kind != "c":
        x = frame.expression("_0.real", x)
    return converted(x, wanted)


@_primitive("np.copy")
def _copy(frame: Frame, a: ast.expr, order: Any = None) -> ast.expr | None:
    if (array := array_of(a)) is None:
        return a if nodes.number_of(a) else None
    if frame.target.numba and array.layout == "plain":
        return nodes.settled(typed(template("_0.copy()", a), Array(array.dtype, array.ndim, unit=array.unit)))
    return converted(a, array.dtype)


@_primitive("np.asarray", "np.asanyarray")
def _asarray(frame: Frame, a: ast.expr, dtype: ast.expr | None = None) -> ast.expr | None:
    if (found := nodes.number_of(a)) is None:
        return frame.expression("np.array(_0, _1)", a, dtype or constant(None))
    wanted = _dtype(dtype, found.dtype)
    if isinstance(found, Scalar) and found.dtype == wanted:
        return nodes.changed(a, type=Scalar(wanted))
    return a if found.dtype == wanted else _astype(frame, a, constant(wanted))


@_primitive("np.ascontiguousarray")
def _ascontiguousarray(frame: Frame, a: ast.expr, dtype: ast.expr | None = None) -> ast.expr | None:
    array = _asarray(frame, a, dtype)
    return array and frame.contiguous(array)


@_primitive("np.array")
def _array(
    frame: Frame, object: ast.expr, dtype: ast.expr | None = None, copy: Any = None
) -> ast.expr | None:
    found = type_of(object)
    if isinstance(found, Scalar | Array):
        wanted = _dtype(dtype, found.dtype)
        return _copy(frame, object) if wanted == found.dtype else _astype(frame, object, constant(wanted))
    result = result_type(np.array, [found, type_of(dtype) if dtype else NONE])
    if not isinstance(result, Array):
        return None
    result = replace(result, layout="plain")
    if isinstance(found, Group) and not any(isinstance(part, Array) for part in parts_of(found)):
        listed = template(
            f"np.array(_0, {dtype_name(result.dtype)})", _nested_list(frame, object, result.dtype)
        )
        return nodes.settled(typed(listed, result))
    if result.ndim > 1:
        rows = frame.expression("np.stack([np.asarray(row) for row in _0])", object)
        return _asarray(frame, rows, constant(result.dtype))
    listed = object if isinstance(object, ast.Name | ast.ListComp) else template("list(_0)", object)
    return nodes.settled(typed(template(f"np.array(_0, {dtype_name(result.dtype)})", listed), result))


def _nested_list(frame: Frame, node: ast.expr, dtype: np.dtype[Any]) -> ast.expr:
    if isinstance(type_of(node), Group):
        return ast.List([_nested_list(frame, item, dtype) for item in frame.items_of(node)], ast.Load())
    if is_known(type_of(node)) and dtype != np.uint64:
        return constant(dtype.type(value_of(type_of(node))).item())
    return coerced(node, Scalar(dtype if dtype == np.uint64 else np.dtype(type(dtype.type(0).item()))))


@_primitive("np.reshape")
def _reshape(frame: Frame, a: ast.expr, shape: ast.expr, order: ast.expr | None = None) -> ast.expr | None:
    if order is not None and value_of(type_of(order)) == "F":
        return frame.expression("_0.T.reshape(_1[::-1]).T", a, (_shape(frame, shape) or [shape])[0])
    if isinstance(type_of(a), Scalar):
        return frame.expression("np.full(_1, _0)", a, shape)
    array, found = array_of(a), _shape(frame, shape)
    if array is None or found is None:
        return None
    lengths, ndim, unit = found
    if ndim == 0:
        return frame.expression(f"_0[{'0, ' * array.ndim}]", a)
    if array.layout in ("view", "transposed"):
        frame.note("a copy before reshaping a view that may not be contiguous")
    result = Array(array.dtype, ndim, "plain", unit, _roots_after_reshaping(frame, array))
    return nodes.settled(typed(template("_0.reshape(_1)", frame.contiguous(a), lengths), result))


@_primitive("np.ravel")
def _ravel(frame: Frame, a: ast.expr, order: ast.expr | None = None) -> ast.expr | None:
    if nodes.rank_of(a) == 1:
        return a
    if order is not None and value_of(type_of(order)) == "F":
        a = frame.expression("_0.T", a)
    if (array := array_of(a)) is None:
        return frame.expression("np.array([_0])" if nodes.number_of(a) else "np.array(_0).ravel()", a)
    result = Array(array.dtype, 1, "plain", roots=_roots_after_reshaping(frame, array))
    return nodes.settled(typed(template("_0.ravel()", frame.contiguous(a)), result))


def _roots_after_reshaping(frame: Frame, array: Array) -> frozenset[str]:
    is_lost = frame.target.pythran and array.layout == "rows" and array.roots
    return array.roots | {RESHAPED_SLICE} if is_lost else array.roots


@_primitive("np.transpose")
def _transpose(frame: Frame, a: ast.expr, axes: ast.expr | None = None) -> ast.expr | None:
    if (array := array_of(a)) is None:
        return None
    if axes is not None and not is_known(type_of(axes)):
        raise frame.needs_unrolling("the order of the axes must be known when compiling. Write it as numbers")
    given = axes and value_of(type_of(axes))
    order = tuple(axis % array.ndim for axis in given or reversed(range(array.ndim)))
    if order == tuple(range(array.ndim)):
        return a
    unit = frozenset(at for at, axis in enumerate(order) if axis in array.unit)
    if frame.target.pythran and array.ndim > 2:  # it cannot transpose a view, and would copy it anyway
        a = frame.contiguous(a)
    node = template("_0.T" if array.ndim == 2 else f"_0.transpose({order})", a)
    return nodes.marked(typed(node, replace(array, layout="transposed", unit=unit)), "transposes", order)
