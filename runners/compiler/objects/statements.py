"""Executes statements. The method for a kind of node is `visit_` and its name."""

import ast
import importlib
from collections.abc import Callable, Sequence
from functools import partial

import numpy as np

from pybench.runners.compiler.analyses.binding import Mismatch, unpacked
from pybench.runners.compiler.objects import attributes, calls, containers, flow, iteration, operators, tables
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.expressions import Expressions
from pybench.runners.compiler.objects.patterns import as_branches
from pybench.runners.compiler.objects.values import (
    NUMBER,
    UNSET,
    Code,
    Instance,
    Jumps,
    Started,
    Stuck,
    Value,
    kind_of,
)
from pybench.runners.compiler.syntax import assignment, dotted, mark_of, name

_CAUGHT = "compiled code cannot catch what NumPy raises. Test for the case beforehand"


class Statements(Expressions):
    def bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(variable):
                self.store(self.holder_of(variable) or self._local(variable), variable, value)
            case ast.Attribute(owner):
                value, found = self.visit_all([owner], [value])
                attributes.set_attribute(self, found, self.attribute_name(target), value)
            case ast.Subscript(owner, key):
                value, *place = self.visit_all([owner, key], [value])
                containers.set_item(self, place[0], place[1], value)
            case ast.Tuple(parts) | ast.List(parts):
                self._unpack(parts, value)

    def _local(self, variable: str) -> Instance:
        declared = (x for x in ast.walk(self.frame.definition or ast.Pass()) if isinstance(x, ast.Global))
        if any(variable in each.names for each in declared):
            raise Stuck(f"compiled code cannot assign to the global {variable}. Pass it in and return it")
        return self.frame

    def _unpack(self, targets: list[ast.expr], value: Value) -> None:
        if (items := iteration.items_of(self, value)) is None:
            value = self.usable(value)
            is_numeric, pattern = getattr(value, "is_numeric", True), self._pattern(targets)
            self.emit(ast.Assign([pattern], self.code(value)))
            pairs = list(self._pairs(targets, pattern, is_numeric))
        else:
            hints = (
                [dotted(each) or "item" for each in targets]
                if len(targets) == len(items)
                else ["item"] * len(items)
            )
            try:
                held = [self.settled(each, hint) for each, hint in zip(items, hints, strict=True)]
                pairs = unpacked(targets, held, partial(containers.new_list, self))
            except Mismatch:
                flow.throw(self, ValueError)
        waiting = self.new(tuple, dict(enumerate(each for _, each in pairs)))
        for at, (target, _) in enumerate(pairs):
            self.bind(target, self.heap[waiting][at])
        del self.heap[waiting]

    def _pattern(self, targets: list[ast.expr]) -> ast.Tuple:
        def like(target: ast.expr) -> ast.expr:
            if isinstance(target, ast.Starred):
                return ast.Starred(like(target.value), ast.Store())
            if isinstance(target, ast.Tuple | ast.List):
                return self._pattern(target.elts)
            return ast.Name(self.fresh(dotted(target) or "item"), ast.Store())

        return ast.Tuple(list(map(like, targets)), ast.Store())

    def _pairs(
        self, targets: list[ast.expr], pattern: ast.Tuple, is_numeric: bool
    ) -> list[tuple[ast.expr, Value]]:
        pairs: list[tuple[ast.expr, Value]] = []
        for target, own in zip(targets, pattern.elts, strict=True):
            if isinstance(target, ast.Starred) and isinstance(own, ast.Starred):
                pairs.append((target.value, Code(name(dotted(own.value)))))
            elif isinstance(target, ast.Tuple | ast.List) and isinstance(own, ast.Tuple):
                pairs += self._pairs(target.elts, own, is_numeric)
            else:
                pairs.append((target, Code(name(dotted(own)), is_numeric)))
        return pairs

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        value = self.settled(value) if len(node.targets) > 1 else value
        for target in node.targets:
            self.bind(target, value)

    def visit_AugAssign(self, node: ast.AugAssign) -> None:
        target, op = node.target, node.op
        if isinstance(target, ast.Name):
            holder = self.holder_of(target.id) or self._local(target.id)
            old, value = self.visit_all([node.value], [self.visit_Name(target)])
            self._update(old, op, value, partial(self.store, holder, target.id), (holder, target.id))
        elif isinstance(target, ast.Attribute):
            owner, key = self.usable(self.settled(self.visit(target.value))), self.attribute_name(target)
            old, value = self.visit_all([node.value], [attributes.attribute(self, owner, key)])
            if not tables.updated_in_place(self, owner, key, op, value):
                is_field = isinstance(owner, Instance) and key in self.fields(owner)
                assign = partial(attributes.set_attribute, self, owner, key)
                self._update(old, op, value, assign, (owner, key) if is_field else None)
        else:
            owner, key = self.visit_all([target.value, target.slice])
            if isinstance(owner, Code | np.ndarray):
                owner, key, value = self.visit_all([node.value], [owner, key])
                containers.require_own_list(self, owner)
                place = ast.Subscript(self.code(owner), containers.index_code(self, key), ast.Store())
                self.emit(ast.AugAssign(place, op, self.code(value)))
                return
            owner, key = self.settled((owner, key))
            old, value = self.visit_all([node.value], [containers.item(self, owner, key)])
            self._update(old, op, value, partial(containers.set_item, self, owner, key))

    def _update(
        self,
        old: Value,
        op: ast.operator,
        value: Value,
        assign: Callable[[Value], None],
        field: tuple[Instance, str] | None = None,
    ) -> None:
        """An array changes in place, and a number does not. Often only the back end knows which it is."""
        if method := special(old, f"__i{operators.function_of(op).__name__.rstrip('_')}__"):
            assign(self.call(method, value))
        elif isinstance(old, Instance) and (old.kind, type(op)) in ((list, ast.Add), (dict, ast.BitOr)):
            containers.call_method("extend" if old.kind is list else "update", self, old, value)
        elif (
            not isinstance(old, Code | np.ndarray)
            or not self.is_data((old, value))
            or isinstance(getattr(old, "example", None), NUMBER)
        ):
            assign(operators.binary(self, op, old, value))
        else:
            containers.require_own_list(self, old)
            array_name = getattr(old, "name", "") if kind_of(old) is np.ndarray else ""
            value, variable = self.after([value], lambda: array_name or self._in_own_variable(old, field))
            self.emit(ast.AugAssign(ast.Name(variable, ast.Store()), op, self.code(value)))
            if not array_name:
                assign(Code(name(variable), getattr(old, "is_numeric", True)))

    def _in_own_variable(self, old: Value, field: tuple[Instance, str] | None) -> str:
        variable = self.vacated_home(*field) if field else self.fresh("updated")
        if dotted(node := self.code(old)) != variable:
            self.emit(assignment(variable, node))
        return variable

    def visit_Expr(self, node: ast.Expr) -> None:
        self._discard(self.visit(node.value))

    def _discard(self, value: Value) -> None:
        if isinstance(value, Code) and any(isinstance(part, ast.Call) for part in ast.walk(value.node)):
            self.emit(ast.Expr(value.node))

    def visit_Pass(self, node: ast.stmt) -> None:
        pass

    visit_Global = visit_Nonlocal = visit_Pass

    def visit_Delete(self, node: ast.Delete) -> None:
        for target in node.targets:
            if isinstance(target, ast.Subscript):
                owner, key = self.visit_all([target.value, target.slice])
                self._discard(self.call(attributes.attribute(self, owner, "pop"), key))
            elif not isinstance(target, ast.Name):
                raise Stuck("compiled code cannot delete a field. Set it to None")

    def visit_Import(self, node: ast.Import) -> None:
        for alias in node.names:
            module, top = (
                self._imported(partial(importlib.import_module, alias.name)),
                alias.name.partition(".")[0],
            )
            self.store(
                self.frame, alias.asname or top, module if alias.asname else importlib.import_module(top)
            )

    def visit_ImportFrom(self, node: ast.ImportFrom) -> None:
        wanted, outside = [alias.name for alias in node.names], self.frame.scope.function.__globals__  # type: ignore[attr-defined]
        module = self._imported(partial(__import__, node.module or "", outside, None, wanted, node.level))
        for alias in node.names:
            found = attributes.lookup(self, module, alias.name)
            self.store(
                self.frame,
                alias.asname or alias.name,
                flow.throw(self, ImportError) if found is UNSET else found,
            )

    def _imported(self, load: Callable[[], Value]) -> Value:
        try:
            return load()
        except ImportError as error:
            flow.throw(self, type(error))

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        decorators, function = self.visit_all(node.decorator_list), calls.closure_of(self, node)
        for decorator in reversed(decorators):
            function = self.call(decorator, function)
        self.store(self.frame, node.name, function)

    def visit_If(self, node: ast.If) -> None:
        flow.choose(
            self, self.decide(node.test), *(partial(self.execute, arm) for arm in (node.body, node.orelse))
        )

    def visit_Match(self, node: ast.Match) -> None:
        self.execute(self.derived(node, partial(as_branches, node)))

    def visit_For(self, node: ast.For) -> None:
        def run(body: Callable[[Jumps], None]) -> None:
            def one_pass(item: Value, jumps: Jumps) -> None:
                self.bind(node.target, item)
                body(jumps)

            wish, unrolls = dotted(node.target) or "item", bool(mark_of(node, "comprehension"))
            iteration.each(self, self.visit(node.iter), one_pass, wish, unrolls)

        self._loop(node, run)

    def visit_While(self, node: ast.While) -> None:
        self._loop(node, partial(iteration.while_loop, self, partial(self.decide, node.test)))

    def _loop(self, node: ast.For | ast.While, run: Callable[[Callable[[Jumps], None]], None]) -> None:
        frame = self.frame

        def body(on_break: Callable[[], None] | None, jumps: Jumps) -> None:
            frame.loops.append(Jumps(on_break or jumps.on_break, jumps.on_continue, len(frame.finals)))
            try:
                self.execute(node.body)
            finally:
                frame.loops.pop()

        def with_else(leave: flow.Leave) -> None:
            run(partial(body, partial(leave, None)))
            self.execute(node.orelse)

        if node.orelse:
            flow.region(self, with_else)
        else:
            run(partial(body, None))

    def _unwind(self, kept: int = 0) -> None:
        """Runs the `finally` blocks that a jump passes."""
        frame = self.frame
        finals = list(frame.finals)
        try:
            while len(frame.finals) > kept:
                frame.finals.pop()()
        finally:
            frame.finals[:] = finals

    def visit_Break(self, node: ast.Break | ast.Continue) -> None:
        jumps = self.frame.loops[-1]
        self._unwind(jumps.finals)
        (jumps.on_break if isinstance(node, ast.Break) else jumps.on_continue)()

    def visit_Continue(self, node: ast.Continue) -> None:
        self.visit_Break(node)

    def visit_Return(self, node: ast.Return) -> None:
        value, _ = self.after([node.value and self.visit(node.value)], self._unwind)
        assert self.frame.leave
        self.frame.leave(value)

    def visit_Yield(self, node: ast.Yield) -> None:
        assert self.frame.consume
        self.frame.consume(node.value and self.visit(node.value))

    def visit_YieldFrom(self, node: ast.YieldFrom) -> None:
        consume = self.frame.consume
        assert consume
        iteration.each(self, self.visit(node.value), lambda item, _: consume(item))

    def visit_Assert(self, node: ast.Assert) -> None:
        if isinstance(truth := self.decide(node.test), Code):
            self.emit(ast.Assert(truth.node, node.msg if isinstance(node.msg, ast.Constant) else None))
        elif not truth:
            flow.throw(self, AssertionError)

    def visit_Raise(self, node: ast.Raise) -> None:
        """Its message is kept only if it is plain text, since no compiler formats any."""
        raised = node.exc.func if isinstance(node.exc, ast.Call) else node.exc
        kind = raised and self.visit(raised)
        message = [x for x in getattr(node.exc, "args", ())[:1] if isinstance(x, ast.Constant)]
        if self.frame.scope.is_library and kind is NotImplementedError:
            raise Stuck(message[0].value)
        error = kind if isinstance(kind, type) and issubclass(kind, BaseException) else RuntimeError
        flow.throw(self, error, message)

    def _finally(self, body: Callable[[], None], final: Callable[[], None]) -> None:
        finals = self.frame.finals
        finals.append(final)
        try:
            body()
        finally:
            finals.pop()
        final()

    def visit_Try(self, node: ast.Try) -> None:
        caught = partial(flow.region, self, partial(self._catching, node, node.handlers, []))
        self._finally(caught, partial(self.execute, node.finalbody))

    def _catching(
        self,
        node: ast.Try,
        handlers: Sequence[ast.ExceptHandler],
        active: list[Callable[[type], None]],
        leave: flow.Leave,
    ) -> None:
        """What the evaluation itself raises is caught. What compiled code raises is not."""
        if not handlers:
            before, length = self.handlers, len(self.block)
            self.handlers = [*before, *active]
            try:
                self.execute(node.body)
            finally:
                self.handlers = before
                for handler in node.handlers if len(self.block) > length else ():
                    if not isinstance(handler.body[-1], ast.Raise):
                        self.doubts[handler] = _CAUGHT
            self.execute(node.orelse)
            leave(None)
        *earlier, last = handlers
        kinds = self.visit(last.type) if last.type else BaseException

        def until_caught(catch: flow.Leave) -> None:
            own = lambda kind: catch(None) if issubclass(kind, kinds) else None  # noqa: E731
            self._catching(node, earlier, [*active, own], leave)

        flow.region(self, until_caught)
        if last.name:
            self.store(self.frame, last.name, None)
        self.execute(last.body)
        leave(None)

    def visit_With(self, node: ast.With, start: int = 0) -> None:
        if start == len(node.items):
            self.execute(node.body)
            return
        entry = node.items[start]

        def body(value: Value) -> None:
            if entry.optional_vars:
                self.bind(entry.optional_vars, value)
            self.visit_With(node, start + 1)

        manager = self.usable(self.visit(entry.context_expr))
        if isinstance(manager, Started):
            iteration.run_generator(self, manager, body)
        elif (enter := special(manager, "__enter__")) and (leave := special(manager, "__exit__")):
            self._finally(partial(body, self.call(enter)), partial(self.call, leave, None, None, None))
        elif manager is None:
            body(None)
        else:
            raise Stuck("compiled code cannot enter this. Move the `with` outside the kernel")
