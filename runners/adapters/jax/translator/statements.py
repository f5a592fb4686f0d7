"""Executes branches and loops. Control flow on traced values is compiled; any other simply runs."""

import ast
from collections import Counter
from collections.abc import Callable
from functools import partial

import jax

from pybench.runners.adapters.jax.translator import containers
from pybench.runners.adapters.jax.translator.affine import Index, highest, index_origins, lowest
from pybench.runners.adapters.jax.translator.assumptions import unless_broken
from pybench.runners.adapters.jax.translator.containers import Counted, Table, adopt, counted, items_of
from pybench.runners.adapters.jax.translator.control.branches import CHECKS_LEFT_OUT, Raised, Values, branch
from pybench.runners.adapters.jax.translator.control.joins import Undefined
from pybench.runners.adapters.jax.translator.control.loops import Loop, compile_loop
from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.expressions import TracedOperations, none_flag, readable
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Source,
    Untranslatable,
    current,
)
from pybench.runners.adapters.jax.translator.values import Array, Scalar, from_index, truth
from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.aliasing import changed_containers
from pybench.runners.compiler.analyses.liveness import live_after, live_at_head
from pybench.runners.compiler.interpreter.frames import Frame, Function, Value
from pybench.runners.compiler.passes.jumps import RESULT, split_at_stop
from pybench.runners.compiler.syntax import as_written, dotted, is_none
from pybench.runners.compiler.trees import leaves_of, map_leaves

LINE_SCOPE = "line_"
"""Operations are named after the statement that made them, which XLA keeps through its passes."""

_MOST_UNROLLED = 1024  # iterations in all; XLA takes about 20 ms to compile each
_MOST_UNROLLED_ON_REQUEST = 20_000
_DEEPEST_RECURSION = 24  # under branches and loops that are compiled


class Tracer(TracedOperations):
    def visit(self, node: ast.expr | ast.stmt) -> Value:
        with self.blamed_on(node):
            if isinstance(node, ast.expr):
                return adopt(super().visit(node), node)
            if self.frame.is_library:
                return super().visit(node)
            trace, outer = current(), current().statement
            trace.statement = as_written(node)
            with jax.named_scope(f"{LINE_SCOPE}{node.lineno}"):
                super().visit(node)
            trace.statement = outer
            return None

    def inline(self, function: Function, variables: Values) -> Value:
        callers = (x for x in self.frames if x.definition and x.definition.args is function.definition.args)
        if len({frame.depth for frame in callers}) > _DEEPEST_RECURSION:
            raise Untranslatable("the depth of this recursion depends on data. Write it as a loop")
        return super().inline(function, {name: adopt(value) for name, value in variables.items()})

    def result_of(self, frame: Frame) -> Value:
        result = frame.variables.get(RESULT)
        if none_flag(RESULT) in frame.variables:
            return self.read(RESULT, frame)
        return (
            None if isinstance(result, Undefined) and not result.is_clash else readable(result, "the result")
        )

    def raised(self) -> None:
        raise Raised

    def asserted(self, test: ast.expr) -> None:
        if not self.frame.is_library:
            current().note(CHECKS_LEFT_OUT)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        target, store = node.target, partial(self.bind, node.target)
        if isinstance(target, ast.Subscript):
            owner, key = self.visit(target.value), self.visit(target.slice)
            old, store = containers.get(owner, key), partial(containers.put, owner, key)
            is_in_place = not isinstance(owner, Array | Table)
        else:
            old, is_in_place = self.visit(target), True
        operand = self.visit(node.value)
        if isinstance(old, list | Table) and isinstance(node.op, ast.Add):
            self.call(self.attribute(old, "extend"), [operand], {})
        elif isinstance(old, Array) and is_in_place:
            assign(old, self.combine(node.op, old, operand))
        else:
            store(adopt(self.combine(node.op, old, operand)))

    def _handed_on(self, node: ast.stmt) -> Values:
        """The variables that `node` may change and that matter afterwards, with their present values."""
        variables, live = (
            self.frame.variables,
            (live_after if isinstance(node, ast.If) else live_at_head)(node),
        )
        in_place = {name for name, value in variables.items() if isinstance(value, Array | list | Table)}
        changed = (names.rebound(node) | names.defined(node) | (names.assigned(node) - in_place)) & live
        changed |= {name for name in changed_containers(node) if _is_bundle(variables.get(name))}
        values = {name: variables.get(name, Undefined()) for name in sorted(changed)}
        if current().decisions.pads:  # as in `best = None`, which only holds the place of a value
            optional = sorted(changed & _may_be_none(self.frame.definition))
            values |= {none_flag(name): self._none_flag(name) for name in optional}
            values |= {name: Undefined() for name in changed if values[name] is None}
        return values

    def _none_flag(self, name: str) -> Value:
        return self.frame.variables.get(none_flag(name), self.frame.variables.get(name, False) is None)

    def _apart(self, node: ast.stmt, values: Values, run: Callable[[], Value]) -> tuple[Values, Value]:
        """Run a region with these variables, and leave the frame as it was."""
        frame, outside = self.frame, self.frame.variables
        frame.variables = outside | {name: adopt(value) for name, value in values.items()}
        for name in _changed_by_item(node) & values.keys():
            frame.variables[name] = adopt(map_leaves(lambda leaf: leaf, values[name]))
        try:
            result = run()
            for name in [name for name in values if none_flag(name) in values]:
                frame.variables[none_flag(name)] = self._none_flag(name)
                if frame.variables[name] is None:
                    frame.variables[name] = Undefined()
            return {name: frame.variables[name] for name in values}, result
        finally:
            frame.variables = outside

    def _take_over(self, node: ast.stmt, values: Values) -> None:
        by_item = _changed_by_item(node)
        for name, value in values.items():
            if name in by_item and isinstance(value, list | dict):
                for key in value if isinstance(value, dict) else range(len(value)):
                    containers.put(self.frame.variables[name], key, adopt(value[key]))
            else:
                self.frame.variables[name] = adopt(value)

    def visit_If(self, node: ast.If) -> None:
        arms = partial(self.execute, node.body), partial(self.execute, node.orelse)
        self._either(node, self.decide(node.test), *arms)

    def _either(self, node: ast.stmt, test: Value, yes: Callable[[], None], no: Callable[[], None]) -> None:
        if not isinstance(test := truth(test), Scalar):
            (yes if test else no)()
            return
        before = self._handed_on(node)
        if isinstance(node, ast.For | ast.While) and (stop := split_at_stop(node)[1]):
            before |= {flag: self.frame.variables[flag] for flag in sorted(names.read(stop))}
        arms = [lambda run=run: self._apart(node, before, run)[0] for run in (yes, no)]
        self._take_over(node, branch(test, *arms))

    def _iteration(self, node: ast.For | ast.While, item: Value = None) -> Value:
        """Says whether no jump has left the loop."""
        if isinstance(node, ast.For):
            self.bind(node.target, item)
        self.execute(split_at_stop(node)[0])
        return self._goes_on(node)

    def _goes_on(self, node: ast.For | ast.While) -> Value:
        stop = split_at_stop(node)[1]
        return stop is None or self.negation(self.decide(stop))

    def visit_For(self, node: ast.For) -> None:
        iterable = self.visit(node.iter)
        is_listed = self.frame.is_library and isinstance(iterable, tuple | list)
        walk, decisions = None if is_listed else counted(iterable), current().decisions
        if walk is not None and decisions.unroll_all and not isinstance(walk.count, int):
            if all(source is Source.ARGUMENT for source, _ in index_origins(walk.count)):
                raise NeedsConstant(index_origins(walk.count), "an unrolled loop needs a count")
        elif walk is None or node in decisions.unrolled or decisions.unroll_all:
            self._unroll(node, walk or iterable)
            return
        if highest(walk.count) <= 0:
            return

        def iterate(position: Index) -> Value:
            return self._iteration(node, walk.item(position))

        def peeled() -> None:
            self._compile(node, walk.count - 1, lambda position: iterate(position + 1), iterate(0))

        if node in decisions.peeled:
            runs = lowest(walk.count) > 0 or self.operate(ast.Gt, from_index(walk.count), 0)
            self._either(node, runs, peeled, lambda: None)
        else:
            self._compile(node, walk.count, iterate, True)

    def visit_While(self, node: ast.While) -> None:
        def iterate(_: Index) -> Value:
            return self.choose(self._iteration(node), lambda: self.decide(node.test), lambda: False)

        decisions, starts, done = current().decisions, self.decide(node.test), 0
        if cause := decisions.unrolled.get(node):
            while starts is not False:
                if isinstance(starts, Scalar):
                    raise NeedsConstant(starts.origins, str(cause)) from cause
                _count_unrolled(node, done := done + 1)
                starts = iterate(0)
        elif node in decisions.peeled:
            self._either(node, starts, lambda: self._compile(node, None, iterate, iterate(0)), lambda: None)
        else:
            self._compile(node, None, iterate, starts)

    def _compile(
        self, node: ast.For | ast.While, count: Index | None, iterate: Callable[[Index], Value], starts: Value
    ) -> None:
        if starts is False or (count is not None and highest(count) <= 0):
            return

        def iterate_with(position: Index, values: Values) -> tuple[Values, Value]:
            after, goes_on = self._apart(node, values, lambda: iterate(position))
            return after, unless_broken(goes_on) if count is None else goes_on

        leaves = leaves_of([value for value in self.frame.variables.values() if not isinstance(value, list)])
        context = tuple(leaf.dtype if isinstance(leaf, Array | Scalar) else type(leaf) for leaf in leaves)
        may_stop = count is None or split_at_stop(node)[1] is not None
        loop = Loop(node, count, self._handed_on(node), iterate_with, starts, may_stop, _sums(node), context)
        self._take_over(node, compile_loop(loop))

    def _unroll(self, node: ast.For, iterable: Value) -> None:
        if isinstance(iterable, Counted) and isinstance(iterable.count, int):
            current().unrolled_iterations -= 1
            _count_unrolled(node, iterable.count)
        for position, item in enumerate(items_of(iterable)):
            if isinstance(iterable, Counted):
                _count_unrolled(node, 0)
            runs = not position or self._goes_on(node)
            self._either(node, runs, partial(self._iteration, node, item), lambda: None)


def _count_unrolled(node: ast.stmt, length: int) -> None:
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
    if length > trace.decisions.longest_unrolled or trace.unrolled_iterations > _MOST_UNROLLED:
        error = Untranslatable(str(cause))
        error.node = cause.node
        raise error
    trace.note("a short loop is unrolled, because its shapes or objects change")


def _changed_by_item(node: ast.stmt) -> set[str]:
    return changed_containers(node) - names.rebound(node)


def _sums(loop: ast.stmt) -> names.Names:
    """The variables that it only adds to."""
    mentions = Counter(node.id for node in ast.walk(loop) if isinstance(node, ast.Name))
    updates = (node for node in names.in_scope(loop) if isinstance(node, ast.AugAssign))
    additions = Counter(dotted(node.target) for node in updates if isinstance(node.op, ast.Add | ast.Sub))
    return frozenset(name for name, count in additions.items() if mentions[name] == count)


def _may_be_none(function: ast.AST | None) -> set[str]:
    """The variables of each assignment and comparison that mentions None."""
    places = (x for x in ast.walk(function or ast.Pass()) if isinstance(x, ast.Assign | ast.Compare))
    found: set[str] = set()
    for place in places:
        parts = [x for part in ast.iter_child_nodes(place) for x in getattr(part, "elts", [part])]
        if any(map(is_none, parts)):
            found |= names.read(place) if isinstance(place, ast.Compare) else names.assigned(place)
    return found


def _is_bundle(value: Value) -> bool:
    """A dict or a list of arrays, whose items a region can replace as if they were variables."""
    return isinstance(value, dict) or (isinstance(value, list) and any(isinstance(v, Array) for v in value))
