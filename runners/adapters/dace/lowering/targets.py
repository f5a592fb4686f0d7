"""Assigns a value to a name, an element or a pattern."""

import ast

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, assign, elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.interpreter import Interpreter
from pybench.runners.adapters.dace.lowering.ir import Role
from pybench.runners.adapters.dace.lowering.iteration import items_of
from pybench.runners.adapters.dace.lowering.jumps import RESULT
from pybench.runners.adapters.dace.lowering.lists import fixed_list
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.sizes import as_shape
from pybench.runners.adapters.dace.lowering.subscripts import set_item
from pybench.runners.adapters.dace.lowering.values import Formula, Scalar, Value, View, cast
from pybench.runners.adapters.dace.lowering.views import reshape


def bind(it: Interpreter, target: ast.expr, value: Value) -> None:
    b = it.b
    match target:
        case ast.Name(name):
            stays_formula = (
                it.frame.is_prelude and isinstance(value, Formula) and (value.cheap or name == RESULT)
            )
            value = value if stays_formula and b.depth == it.frame.depth else settle(b, value)
            it.frame.variables[name] = value
        case ast.Subscript(owner, key):
            owner_value, key_value = it.evaluate(owner), it.evaluate(key)
            set_item(b, owner_value, key_value, value)
        case ast.Tuple(parts) | ast.List(parts):
            _unpack(it, parts, [settle(b, item) for item in items_of(b, value)])
        case ast.Attribute(ast.Name(name), "shape"):
            _reshape_in_place(it, name, value)
        case ast.Attribute(owner, "real" | "imag" as part):
            _assign_part(b, it.evaluate(owner), part, value)
        case _:
            raise Inexpressible("this cannot be assigned to. Assign to a name or to elements of an array")


def _assign_part(b: Builder, target: Value, part: str, value: Value) -> None:
    def with_part(old: Scalar, new: Scalar) -> Scalar:
        real = np.finfo(old.dtype).dtype
        parts = {name: ir.call(name, old.expr) for name in ("real", "imag")} | {part: cast(new, real)}
        return Scalar(ir.call(old.dtype.name, ir.call("complex", *parts.values())), old.dtype)

    is_complex = as_array(b, target).dtype.kind == "c"
    assign(b, target, elementwise(b, with_part, target, value) if is_complex else value)


def _reshape_in_place(it: Interpreter, name: str, shape: Value) -> None:
    old = it.frame.variables.get(name)
    is_local = isinstance(old, View) and all(x.role is not Role.ARGUMENT for x in old.storage.buffers)
    if not isinstance(old, View) or not is_local or it.b.depth:
        raise Inexpressible(f"assigning to .shape is not lowered here. Write {name} = {name}.reshape(...)")
    new = reshape(it.b, old, as_shape(it.b, shape))
    for frame in it.frames:
        frame.variables.update({alias: new for alias, value in frame.variables.items() if value is old})


def _unpack(it: Interpreter, parts: list[ast.expr], items: list[Value]) -> None:
    for position, part in enumerate(parts):
        if isinstance(part, ast.Starred):
            end = len(items) - (len(parts) - position - 1)
            items = [*items[:position], fixed_list(it.b, items[position:end]), *items[end:]]
    if len(items) != len(parts):
        raise Inexpressible(f"{len(items)} values do not unpack into {len(parts)}. Check the shapes")
    for part, item in zip(parts, items, strict=True):
        bind(it, part.value if isinstance(part, ast.Starred) else part, item)
