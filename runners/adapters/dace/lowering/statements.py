"""Lowers statements and calls."""

import ast
from collections import Counter
from functools import cache, partial

import numpy as np

from pybench.runners.adapters.dace.lowering import inlining, loops
from pybench.runners.adapters.dace.lowering.branches import branch
from pybench.runners.adapters.dace.lowering.elementwise import as_array, assign, converted, row
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.expressions import SymbolicOperations
from pybench.runners.adapters.dace.lowering.interpreter import RAISED
from pybench.runners.adapters.dace.lowering.iteration import extend, stored_like
from pybench.runners.adapters.dace.lowering.lists import FixedList, StoredList
from pybench.runners.adapters.dace.lowering.sizes import at_least
from pybench.runners.adapters.dace.lowering.values import Array, Counted, LazyArray, Value, View
from pybench.runners.adapters.dace.lowering.views import window
from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.aliasing import unshared_containers
from pybench.runners.compiler.analyses.effects import writes
from pybench.runners.compiler.analyses.liveness import live_after
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.passes.container_copies import copying_before_changes
from pybench.runners.compiler.passes.jumps import RESULT
from pybench.runners.compiler.syntax import Comprehension, changed, dotted, outermost

_DEEPEST = 40
_MOST_CALLS = 5_000


@cache
def _stored_into(definition: ast.FunctionDef) -> set[str]:
    subscripts = (node for node in ast.walk(definition) if isinstance(node, ast.Subscript))
    return {outermost(node) for node in subscripts if isinstance(node.ctx, ast.Store)}


class Lowering(SymbolicOperations):
    _calls = 0
    _call_site: ast.Call | None = None
    _rows_of_arrays: frozenset[ast.AST] = frozenset()
    """The comprehensions for the rows of an `np.array(...)`, which are never seen as lists."""

    def call_library(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        if function is not list and function is not list.copy and function is not np.ndarray.tolist:
            return inlining.call_library(self, function, args, keywords)
        items = args[0] if args else ()
        if isinstance(items, StoredList):
            return stored_like(self.b, items, items)
        if function is np.ndarray.tolist:
            if not isinstance(items, Array) or items.ndim != 1:
                raise Inexpressible("tolist is lowered for one dimension only. Index the array itself")
            vector = self.held(items)
            items = Counted(items.shape[0], lambda k: self.python_number(row(vector, k)))
        extend(self.b, made := self.new_list([], self._call_site), items)
        return made

    def inline(self, function: Function, variables: dict[str, Value]) -> Value:
        is_library = function.enclosing.is_library
        self._calls += not is_library
        if len(self.frames) > _DEEPEST or self._calls > _MOST_CALLS:
            name = function.definition.name
            raise Inexpressible(f"{name} recurses too deeply to be inlined. Write it as a loop")
        # The library can take the lazy arrays that it does not write to as they are, and fuse with them.
        lazy = {name for name, value in variables.items() if is_library and isinstance(value, LazyArray)}
        fused = lazy and lazy - _stored_into(function.definition)
        return super().inline(function, {k: v if k in fused else self.held(v) for k, v in variables.items()})

    def adapted(self, function: Function) -> ast.FunctionDef:
        definition = function.definition
        if function.enclosing.is_library:
            reads = Counter(
                x.id for x in ast.walk(definition) if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Load)
            )
            is_formula = not writes(definition, []) and not any(
                isinstance(x, ast.For | ast.While | Comprehension) for x in ast.walk(definition)
            )
            read_once = {name for name in reads if reads[name] == 1 and is_formula}
            return changed(definition, read_once=read_once, stored_into=_stored_into(definition))
        rebuilt = self.decisions.rebuilt and self.decisions.rebuilt & unshared_containers(definition)
        is_recursive = definition.name in names.read(definition)
        return changed(copying_before_changes(definition, rebuilt), rebuilt=rebuilt, recursive=is_recursive)

    def result_of(self, frame: Frame) -> Value:
        if RAISED in frame.variables:
            self.frame.variables[RAISED] = True
        return self.read(RESULT, frame) if RESULT in frame.variables else None

    def before_evaluating(self, node: ast.expr, earlier: list[Value]) -> list[Value]:
        may_change = earlier and not self.frame.is_library and self._calls_user_code(node)
        return list(map(self.held, earlier)) if may_change else earlier

    def _calls_user_code(self, node: ast.AST) -> bool:
        """Which may write to the arrays that earlier operands have yet to read."""
        callees = (dotted(part.func) for part in ast.walk(node) if isinstance(part, ast.Call))
        holders = ((name, self.frame.holder_of(name)) for name in callees)
        return any(holder and isinstance(holder.variables[name], Function) for name, holder in holders)

    def visit_Call(self, node: ast.Call) -> Value:
        makes_array = dotted(node.func) in ("np.array", "np.asarray") and not self.frame.is_library
        rows = node.args[0] if makes_array and node.args else None
        while isinstance(rows, ast.ListComp) and isinstance(rows := rows.elt, ast.ListComp):
            self._rows_of_arrays |= {rows}
        return super().visit_Call(node)

    def call_at(
        self, site: ast.Call, function: Value, args: list[Value], keywords: dict[str, Value]
    ) -> Value:
        """A list that a call makes is given a site, so that it can be kept in memory."""
        if not self.frame.is_library:
            self._call_site = site
        return self.call(function, args, keywords)

    def visit_ListComp(self, node: Comprehension) -> Value:
        items = super().visit_ListComp(node)
        if node not in self._rows_of_arrays:
            return items
        array, (clause, *others) = as_array(self.b, items), node.generators
        if isinstance(items, StoredList) and not (others or clause.ifs or self._calls_user_code(clause.iter)):
            # A stored list's own length is a variable, which the rows of another list cannot have.
            walk = self.iterate(self.visit(clause.iter))
            count = Poly.of(len(walk)) if isinstance(walk, list) else at_least(self.b, walk.count, ZERO)
            array = window(array, 0, ZERO, count)
        return converted(array, array.dtype)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        def updated(old: Value) -> Value:
            if isinstance(old, list | StoredList):
                raise Inexpressible("this list takes no augmented assignment. Use append")
            (old,) = self.before_evaluating(node.value, [old])
            return self.combine(node.op, old, self.visit(node.value))

        if isinstance(node.target, ast.Subscript):
            owner, key = self.visit(node.target.value), self.held(self.visit(node.target.slice))
            if isinstance(old := self.item(owner, key), View):
                assign(self.b, old, updated(old))
            else:
                self.set_item(owner, key, updated(old))
        elif isinstance(old := self.visit(node.target), Array):
            assign(self.b, old, updated(old))
        elif isinstance(old, FixedList | StoredList) and isinstance(node.op, ast.Add):
            if isinstance(more := self.visit(node.value), Array):  # NumPy adds element by element
                self.bind(node.target, self.operate(ast.Add, old, more))
            else:
                extend(self.b, old, more)
        else:
            self.bind(node.target, updated(old))

    def visit_If(self, node: ast.If) -> None:
        arms = partial(self.execute, node.body), partial(self.execute, node.orelse)
        branch(self, self.decide(node.test), *arms, live_after(node))

    def visit_For(self, node: ast.For) -> None:
        loops.lower_for(self, node)

    def visit_While(self, node: ast.While) -> None:
        loops.lower_while(self, node)

    def asserted(self, test: ast.expr) -> None:
        self.require(self.decide(test), "an assertion fails. Check the inputs")

    def raised(self) -> None:
        self.b.fail("the kernel raises an exception. Check the inputs")
        self.frame.variables[RAISED] = True
