"""What the shared interpreter's operations are on DaCe's values."""

import ast
from collections.abc import Callable
from types import ModuleType

import numpy as np

from pybench.runners.adapters.dace.lowering import array_lists, branches, inlining, ir, iteration
from pybench.runners.adapters.dace.lowering.elementwise import as_array, assign, elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, Unstable
from pybench.runners.adapters.dace.lowering.interpreter import Interpreter
from pybench.runners.adapters.dace.lowering.lists import (
    ListChanges,
    StoredList,
    fixed_dict,
    item_type,
    new_list,
    site_of,
)
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.operators import operate
from pybench.runners.adapters.dace.lowering.sizes import (
    as_shape,
    as_size,
    at_least,
    at_most,
    from_start,
    integer,
)
from pybench.runners.adapters.dace.lowering.subscripts import get_item, set_item
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Counted,
    LazyArray,
    Maybe,
    Scalar,
    Value,
    View,
    as_scalar,
    cast,
    constant,
    describe,
    is_number,
)
from pybench.runners.adapters.dace.lowering.views import flat_of, reshape
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly
from pybench.runners.compiler.interpreter import arrays, built_ins
from pybench.runners.compiler.interpreter.frames import Bound, Frame
from pybench.runners.compiler.passes.integer_checks import is_reduced
from pybench.runners.compiler.passes.jumps import RESULT, spoken
from pybench.runners.compiler.syntax import dotted, mark_of
from pybench.runners.compiler.trees import map_leaves

_READABLE = ModuleType | np.dtype | np.finfo | np.iinfo | np.ufunc | slice | str | range


class SymbolicOperations(Interpreter):
    def read(self, name: str, holder: Frame | None) -> Value:
        if holder is None:
            raise Unstable(f"{name} has no value yet on some path. Give it one before the loop or branch")
        if not isinstance(value := holder.variables[name], Maybe):
            return value
        if not value.otherwise:
            raise Unstable(f"{name} is still None here. Give it a value before the loop")
        self.b.require(
            ir.call("logical_not", value.is_none.expr),
            f"{spoken(name)} is None here, which only `is None` can tell. Start it as a number or an array",
        )
        return value.otherwise[0]

    def is_none(self, name: str, holder: Frame) -> Scalar | None:
        return value.is_none if isinstance(value := holder.variables[name], Maybe) else None

    def assign(self, name: str, value: Value) -> None:
        """A lazy array that the library or a lambda returns is fused with what uses it."""
        frame = self.frame
        may_fuse = frame.is_library or (frame.definition and mark_of(frame.definition, "lambda"))
        read_once = (frame.definition and mark_of(frame.definition, "read_once")) or ()
        stays = may_fuse and isinstance(value, LazyArray) and (value.cheap or name in (RESULT, *read_once))
        stays = stays and name not in ((frame.definition and mark_of(frame.definition, "stored_into")) or ())
        frame.variables[name] = value if stays and self.depth == frame.depth else settle(self.b, value)

    def operate(self, kind: type[ast.AST], *operands: Value) -> Value:
        if kind in (ast.In, ast.NotIn):
            found = built_ins.contains(self, *reversed(operands))
            return found if kind is ast.In else self.negation(found)
        return operate(self.b, kind, *operands)

    def combine(self, op: ast.operator, left: Value, right: Value) -> Value:
        if is_reduced(op):  # a product is formed in 128 bits where its remainder is taken
            return self.operate(type(op), left, right)
        return super().combine(op, left, right)

    def truth(self, value: Value) -> bool | Scalar:
        return branches.truth(self.b, value)

    def negation(self, truth: Value) -> Value:
        return self.operate(ast.Eq, truth, False)

    def choose(self, truth: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        return branches.choose(self, truth, if_true, if_false)

    def require(self, truth: Value, otherwise: str) -> None:
        if not (holds := as_scalar(truth)).known:
            self.b.require(holds.expr, otherwise)

    def check_integers(self, kind: type[ast.AST], left: Value, right: Value) -> None:
        if all(is_number(x) and as_scalar(x).weak and as_scalar(x).dtype == ir.INDEX for x in (left, right)):
            built_ins.require_64_bits(self, kind, left, right)

    def attribute(self, owner: Value, name: str) -> Value:
        if isinstance(owner, Array) and name == "flat":
            return flat_of(self.b, owner)
        if isinstance(owner, View) and name == "strides":
            return tuple(integer(self.b, stride * owner.dtype.itemsize) for stride in owner.strides)
        if isinstance(owner, Array) or is_number(owner):
            if (found := arrays.attribute(self, owner, name)) is not None:
                return found
        elif isinstance(owner, list | dict | StoredList):
            if method := getattr(dict if isinstance(owner, dict) else list, name, None):
                return Bound(method, (owner,))
        elif hasattr(owner, name) and (
            isinstance(owner, _READABLE) or type(owner).__module__.startswith("scipy.stats")
        ):
            return getattr(owner, name)
        raise Inexpressible(f".{name} of {describe(owner)} is not lowered. Write it with simpler functions")

    def set_attribute(self, target: ast.Attribute, value: Value) -> None:
        if target.attr == "shape":
            self._reshape_in_place(dotted(target.value), value)
        elif target.attr in ("real", "imag"):
            self._assign_part(self.visit(target.value), target.attr, value)
        else:
            raise Inexpressible("this cannot be assigned to. Assign to a name or to elements of an array")

    def _assign_part(self, target: Value, part: str, value: Value) -> None:
        def with_part(old: Scalar, new: Scalar) -> Scalar:
            real = np.finfo(old.dtype).dtype
            parts = {name: ir.call(name, old.expr) for name in ("real", "imag")} | {part: cast(new, real)}
            return Scalar(ir.call(old.dtype.name, ir.call("complex", *parts.values())), old.dtype)

        is_complex = as_array(self.b, target).dtype.kind == "c"
        assign(self.b, target, elementwise(self.b, with_part, target, value) if is_complex else value)

    def _reshape_in_place(self, name: str, shape: Value) -> None:
        old = self.frame.variables.get(name)
        if (
            not isinstance(old, View)
            or self.depth
            or any(x.role is ir.Role.ARGUMENT for x in old.storage.buffers)
        ):
            raise Inexpressible("assigning to .shape is not lowered here. Assign the result of .reshape")
        new = reshape(self.b, old, as_shape(self.b, shape))
        for frame in self.frames:
            frame.variables.update({alias: new for alias, value in frame.variables.items() if value is old})

    def item(self, owner: Value, key: Value) -> Value:
        if isinstance(key, Scalar) and key.known is None and (walk := self._long_list(owner)):
            return walk.item(from_start(self.b, as_size(self.b, key), walk.count))
        if id(owner) in arrays.INDEX_TRICKS:
            return inlining.written_out(self, arrays.INDEX_TRICKS[id(owner)], [key], {})
        return key if owner is np.s_ else get_item(self.b, owner, key)

    def set_item(self, owner: Value, key: Value, value: Value) -> None:
        set_item(self.b, owner, key, value)

    def example(self, value: Value) -> Value:
        if isinstance(value, Scalar):
            return value.dtype.type(1).item() if value.weak else value.dtype.type(1)
        if isinstance(value, StoredList | Counted):
            items = value if isinstance(value, Counted) else iteration.stored_items(self.b, value)
            return [map_leaves(self.example, items.item(ZERO))]
        return np.ones((1,) * value.ndim, value.dtype) if isinstance(value, Array) else value

    def python_number(self, value: Value) -> Value:
        return self.apply(np.ndarray.item, value)

    def new_list(self, items: list[Value], site: ast.expr | None = None) -> Value:
        place = site_of(site) if site and not self.frame.is_library else None
        return new_list(self.b, items, place, self.decisions.stored_lists)

    def new_dict(self, items: dict[Value, Value]) -> Value:
        return fixed_dict(self.b, items)

    def constant(self, value: Value, what: str) -> Value:
        return constant(value, what)

    def held(self, value: Value) -> Value:
        return settle(self.b, value)

    def iterate(self, iterable: Value) -> list[Value] | Counted:
        return self._long_list(iterable) or iteration.iterate(self.b, iterable)

    def _long_list(self, items: Value) -> Counted | None:
        is_long = isinstance(items, tuple | list) and len(items) > self.decisions.longest_unrolled
        return array_lists.as_counted(self.b, items) if is_long and not self.frame.is_library else None

    def items_of(self, iterable: Value) -> list[Value]:
        return iteration.items_of(self.b, iterable)

    def counted(self, count: Poly, item: Callable[[Poly], Value]) -> Counted:
        return Counted(count, item)

    def known(self, count: Poly) -> int | None:
        return self.b.facts.known(count)

    def shorter(self, first: Poly, second: Poly) -> Poly:
        return at_most(self.b, first, second)

    def integer(self, index: Poly) -> Value:
        return integer(self.b, index)

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        left, right = self.visit_all([node.left, node.right])
        is_repeat = isinstance(node.op, ast.Mult) and isinstance(left, list) and is_number(right)
        if is_repeat and len(left) == 1 and is_number(left[0]) and not self.frame.is_library:
            return self._repeated(node, left[0], right)
        return self.combine(node.op, left, right)

    def _repeated(self, node: ast.BinOp, item: Value, times: Value) -> Value:
        """`[item] * times`"""
        b, site, stored = self.b, site_of(node), self.decisions.stored_lists
        if stored and site in stored:
            made = StoredList(b, site, stored[site])
            made.append(b, item, at_least(b, as_size(b, times), ZERO))
            return made
        is_long = isinstance(times, Scalar) or times > iteration.LONGEST_UNROLLING
        if (kind := item_type(b, [item])) and stored is not None and is_long:
            raise ListChanges(site, kind)
        return new_list(b, [item] * constant(times, "a repeat count"), site, None)
