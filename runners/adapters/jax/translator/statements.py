"""Executes statements. Control flow on traced values is compiled; any other simply runs."""

import ast
from collections.abc import Callable
from functools import partial
from typing import Any

import jax
import numpy as np

from pybench.runners.adapters.jax.translator import containers, library
from pybench.runners.adapters.jax.translator.affine import Index, highest, index_origins, lowest
from pybench.runners.adapters.jax.translator.containers import Counted, adopt, counted, items_of
from pybench.runners.adapters.jax.translator.control.branches import Raised, Values, branch
from pybench.runners.adapters.jax.translator.control.loops import Loop, compile_loop
from pybench.runners.adapters.jax.translator.control.slots import Undefined
from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.expressions import Evaluator, binary, blamed_on, choose
from pybench.runners.adapters.jax.translator.functions import Frame, Function, none_flag, unreadable
from pybench.runners.adapters.jax.translator.jumps import RESULT
from pybench.runners.adapters.jax.translator.liveness import Code, Writes
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Source, Untranslatable, current
from pybench.runners.adapters.jax.translator.ufuncs import apply_operator
from pybench.runners.adapters.jax.translator.values import Array, Scalar, from_index, truth
from pybench.runners.compiler.trees import leaves_of, map_leaves

LINE_SCOPE = "line_"
"""Operations are named after the statement that made them, which XLA keeps through its passes."""

_LONGEST_UNROLLED = 64
_MOST_UNROLLED = 1024  # iterations in all; XLA takes about 20 ms to compile each
_MOST_UNROLLED_ON_REQUEST = 20_000


class Interpreter(Evaluator):
    def __init__(self, frame: Frame, definitions: dict[ast.AST, ast.FunctionDef], codes: dict[ast.AST, Code]):
        super().__init__(frame, definitions)
        self.codes = codes

    def call(self, function: Any, args: list[Any], keywords: dict[str, Any]) -> Any:
        if not isinstance(function, Function):
            args = [self._callable(arg, function is np.piecewise) for arg in args]
            keywords = {name: self._callable(value) for name, value in keywords.items()}
            return library.call(function, args, keywords)
        frame = Frame(
            {name: adopt(v) for name, v in function.bind(args, keywords).items()}, function.enclosing
        )
        if function.definition not in self.codes:
            self.codes[function.definition] = Code(function.definition)
        frame.code = self.codes[function.definition]
        Interpreter(frame, self.definitions, self.codes).run(frame.code.body)
        result = frame.variables.get(RESULT)
        if isinstance(result, Undefined) and result.is_clash:
            raise unreadable(result, f"the result of {function.definition.name}")
        return None if isinstance(result, Undefined) else result

    def _callable(self, value: Any, in_lists: bool = False) -> Any:
        """The kernel's own functions, in the form in which the library can call them."""
        if in_lists and isinstance(value, list | tuple):
            return list(map(self._callable, value))
        return partial(self._call_with, value) if isinstance(value, Function) else value

    @library.takes_traced_values
    def _call_with(self, function: Function, *args: Any, **keywords: Any) -> Any:
        return self.call(function, list(args), keywords)

    def run(self, statements: list[ast.stmt]) -> None:
        trace, outer = current(), current().statement
        for node in statements:
            trace.statement, self.depth = node.__dict__.get("written_as", node), len(trace.regions)
            with blamed_on(node), jax.named_scope(f"{LINE_SCOPE}{node.lineno}"):
                rule = getattr(self, f"_{type(node).__name__.lower()}", None)
                if rule is None:
                    raise Untranslatable("this kind of statement cannot be compiled. Use if, for and while")
                rule(node)
        trace.statement = outer

    def _pass(self, node: ast.Pass | ast.Delete) -> None:
        if isinstance(node, ast.Delete) and not all(isinstance(target, ast.Name) for target in node.targets):
            raise Untranslatable("only a variable can be deleted. Build a new list without the item")

    _delete = _pass

    def _expr(self, node: ast.Expr) -> None:
        self.evaluate(node.value)

    def _functiondef(self, node: ast.FunctionDef) -> None:
        self.frame.variables[node.name] = self.function_of(node)

    def _raise(self, node: ast.Raise) -> None:
        raise Raised

    def _assert(self, node: ast.Assert) -> None:
        current().note("checks that raise are left out")

    def _with(self, node: ast.With) -> None:
        if not all(isinstance(self.evaluate(item.context_expr), np.errstate) for item in node.items):
            raise Untranslatable("the only context that can be compiled is np.errstate. Remove this one")
        self.run(node.body)

    def _assign(self, node: ast.Assign) -> None:
        value = self.evaluate(node.value)
        for target in node.targets:
            self._bind(target, value)

    def _bind(self, target: ast.expr, value: Any) -> None:
        if isinstance(target, ast.Name):
            self.frame.bind(target.id, value)
        elif isinstance(target, ast.Subscript):
            containers.put(self.evaluate(target.value), self.evaluate(target.slice), value)
        elif isinstance(target, ast.Attribute):
            library.set_attribute(self.evaluate(target.value), target.attr, value)
        elif isinstance(target, ast.Starred):
            self._bind(target.value, adopt(value))
        elif isinstance(target, ast.Tuple | ast.List):
            items = items_of(value)
            for first, part in enumerate(target.elts):
                if isinstance(part, ast.Starred):
                    end = first + len(items) - len(target.elts) + 1
                    items[first:end] = [items[first:end]]
            for part, item in zip(target.elts, items, strict=True):
                self._bind(part, item)

    def _augassign(self, node: ast.AugAssign) -> None:
        target, store = node.target, partial(self._bind, node.target)
        if isinstance(target, ast.Subscript):
            owner, key = self.evaluate(target.value), self.evaluate(target.slice)
            old, store = containers.get(owner, key), partial(containers.put, owner, key)
            is_in_place = not isinstance(owner, Array | containers.Table)
        else:
            old, is_in_place = self.evaluate(target), True
        operand = self.evaluate(node.value)
        if isinstance(old, list | containers.Table) and isinstance(node.op, ast.Add):
            self.call(library.attribute(old, "extend"), [operand], {})
        elif isinstance(old, Array) and is_in_place:
            assign(old, binary(type(node.op), old, operand))
        else:
            store(adopt(binary(type(node.op), old, operand)))

    def _handed_on(self, node: ast.stmt, writes: Writes) -> Values:
        """The variables that `node` may change and that matter afterwards, with their present values."""
        variables, live = self.frame.variables, self.frame.code.live[node]
        in_place = (Array, list, containers.Table)
        names = writes.rebound | {
            name for name in writes.updated if not isinstance(variables.get(name), in_place)
        }
        names = (names & live) | {name for name in writes.subscripted if _is_bundle(variables.get(name))}
        values = {name: variables.get(name, Undefined()) for name in sorted(names)}
        if current().decisions.pads:  # as in `best = None`, which only holds the place of a value
            values |= {
                none_flag(name): self.frame.is_none(name)
                for name in sorted(names & self.frame.code.tested_for_none)
            }
            values |= {name: Undefined() for name in names - {RESULT} if values[name] is None}
        return values

    def _apart(self, values: Values, run: Callable[[], Any], writes: Writes) -> tuple[Values, Any]:
        """Run a region with these variables, and leave the frame as it was."""
        outside = self.frame.variables
        self.frame.variables = outside | {name: adopt(value) for name, value in values.items()}
        for name in (writes.subscripted - writes.rebound) & values.keys():
            self.frame.variables[name] = adopt(map_leaves(lambda leaf: leaf, values[name]))
        try:
            result = run()
            for name in [name for name in values if none_flag(name) in values]:
                self.frame.variables[none_flag(name)] = self.frame.is_none(name)
                if self.frame.variables[name] is None:
                    self.frame.variables[name] = Undefined()
            return {name: self.frame.variables[name] for name in values}, result
        finally:
            self.frame.variables = outside

    def _take_over(self, values: Values, writes: Writes) -> None:
        for name, value in values.items():
            old = self.frame.variables.get(name)
            if name in writes.subscripted - writes.rebound and isinstance(value, list | dict):
                for key in value if isinstance(value, dict) else range(len(value)):
                    containers.put(old, key, adopt(value[key]))
            else:
                self.frame.variables[name] = adopt(value)

    def _if(self, node: ast.If) -> None:
        condition = self.decide(node.test)
        self._either(node, condition, lambda: self.run(node.body), lambda: self.run(node.orelse))

    def _either(self, node: ast.stmt, condition: Any, yes: Callable[[], Any], no: Callable[[], Any]) -> None:
        condition = truth(condition)
        if not isinstance(condition, Scalar):
            (yes if condition else no)()
            return
        writes = Writes(node)
        before = self._handed_on(node, writes)
        if node in self.frame.code.guards:
            before |= {name: self.frame.variables[name] for name in self.frame.code.stop_flags(node)}
        arms = [lambda run=run: self._apart(before, run, writes)[0] for run in (yes, no)]
        self._take_over(branch(condition, *arms), writes)

    def _for(self, node: ast.For) -> None:
        iterable = self.evaluate(node.iter)
        walk, decisions = counted(iterable), current().decisions
        if walk is not None and decisions.unroll_all and not isinstance(walk.count, int):
            if all(source is Source.ARGUMENT for source, _ in index_origins(walk.count)):
                raise NeedsConstant(index_origins(walk.count), "an unrolled loop needs a count")
        elif walk is None or node in decisions.unrolled or decisions.unroll_all:
            self._unroll(node, walk or iterable)
            return
        if highest(walk.count) <= 0:
            return

        def iterate(position: Index) -> Any:
            self._bind(node.target, walk.item(position))
            self.run(node.body)
            return self._goes_on(node)

        def peeled() -> None:
            self._compile(node, walk.count - 1, lambda position: iterate(position + 1), iterate(0))

        if node in decisions.peeled:
            runs = lowest(walk.count) > 0 or apply_operator(ast.Gt, from_index(walk.count), 0)
            self._either(node, runs, peeled, lambda: None)
        else:
            self._compile(node, walk.count, iterate, True)

    def _while(self, node: ast.While) -> None:
        def iterate(_: Index) -> Any:
            self.run(node.body)
            return choose(self._goes_on(node), lambda: self.decide(node.test), lambda: False)

        decisions, starts = current().decisions, self.decide(node.test)
        if node in decisions.unrolled:
            for done in range(_LONGEST_UNROLLED + 1):
                if isinstance(starts, Scalar):
                    raise NeedsConstant(
                        starts.origins, str(decisions.unrolled[node])
                    ) from decisions.unrolled[node]
                if not starts:
                    return
                self._count_unrolled(node, done + 1)
                starts = iterate(done)
        elif node in decisions.peeled:
            self._either(node, starts, lambda: self._compile(node, None, iterate, iterate(0)), lambda: None)
        else:
            self._compile(node, None, iterate, starts)

    def _goes_on(self, node: ast.stmt) -> Any:
        guard = self.frame.code.guards.get(node)
        return True if guard is None else self.evaluate(guard)

    def _compile(
        self, node: ast.stmt, count: Index | None, iterate: Callable[[Index], Any], starts: Any
    ) -> None:
        if starts is False or (count is not None and highest(count) <= 0):
            return
        writes = Writes(node)

        def iterate_with(position: Index, values: Values) -> tuple[Values, Any]:
            return self._apart(values, lambda: iterate(position), writes)

        leaves = leaves_of([value for value in self.frame.variables.values() if not isinstance(value, list)])
        context = tuple(leaf.dtype if isinstance(leaf, Array | Scalar) else type(leaf) for leaf in leaves)
        may_stop = count is None or node in self.frame.code.guards
        loop = Loop(
            node, count, self._handed_on(node, writes), iterate_with, starts, may_stop, writes.sums, context
        )
        self._take_over(compile_loop(loop), writes)

    def _unroll(self, node: ast.For, iterable: Any) -> None:
        if isinstance(iterable, Counted) and isinstance(iterable.count, int):
            current().unrolled_iterations -= 1
            self._count_unrolled(node, iterable.count)
        for item in items_of(iterable):
            if isinstance(iterable, Counted):
                self._count_unrolled(node, 0)

            def once(item: Any = item) -> None:
                self._bind(node.target, item)
                self.run(node.body)

            self._either(node, self._goes_on(node), once, lambda: None)

    def _count_unrolled(self, node: ast.stmt, length: int) -> None:
        trace = current()
        trace.unrolled_iterations += 1
        if trace.decisions.unroll_all:
            if max(length, trace.unrolled_iterations) > _MOST_UNROLLED_ON_REQUEST:
                raise Untranslatable(
                    f"over {_MOST_UNROLLED_ON_REQUEST:,} iterations to unroll. Use a smaller size"
                )
            trace.note("loops unrolled")
            return
        cause = trace.decisions.unrolled[node]
        if length > _LONGEST_UNROLLED or trace.unrolled_iterations > _MOST_UNROLLED:
            error = Untranslatable(str(cause))
            error.node = cause.node
            raise error
        trace.note("a short loop is unrolled, because its shapes or objects change")


def _is_bundle(value: Any) -> bool:
    """A dict or a list of arrays, whose items a region can replace as if they were variables."""
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, Array) for v in value))
