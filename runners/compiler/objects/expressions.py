"""Evaluates expressions. The method for a kind of node is `visit_` and its name."""

import ast
import builtins
import contextlib
from collections.abc import Callable, Sequence
from functools import partial

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.effects import is_repeatable
from pybench.runners.compiler.objects import attributes, calls, containers, flow, libraries, operators
from pybench.runners.compiler.objects.evaluation import ENCLOSING, Evaluation
from pybench.runners.compiler.objects.iteration import items_of
from pybench.runners.compiler.objects.values import (
    UNSET,
    Code,
    Frame,
    NeededAtRunTime,
    NeedsUnrolling,
    Slice,
    Started,
    Stuck,
    Value,
    is_small,
    unusable,
)
from pybench.runners.compiler.syntax import (
    Comprehension,
    as_loops,
    definition,
    definition_of_lambda,
    filling,
    name,
)

_ITEMS = "items "


class _Waiting(ast.expr):
    """Stands for the first iterable of a comprehension, which has been evaluated."""

    comprehension: ast.expr


class Expressions(Evaluation):
    def holder_of(self, variable: str) -> Frame | None:
        frame: Frame | None = self.frame
        while frame and variable not in frame.own and variable not in self.heap[frame]:
            frame = self.heap[frame].get(ENCLOSING)
        return frame

    def decide(self, test: ast.expr) -> Value:
        """`bool(test)`"""
        match test:
            case ast.BoolOp(op, [first, *rest]) if rest:
                others = partial(self.decide, ast.BoolOp(op, rest) if rest[1:] else rest[0])
                return operators.both(self, self.decide(first), others, isinstance(op, ast.Or))
            case ast.UnaryOp(ast.Not(), operand):
                return operators.negated(self.decide(operand))
        return operators.truth(self, self.visit(test))

    def spread(self, nodes: Sequence[ast.expr], values: Sequence[Value] = ()) -> list[Value]:
        for node in nodes:
            step = partial(self._starred, node) if isinstance(node, ast.Starred) else partial(self._one, node)
            *values, last = self.after(values, step)
            values += last
        return list(values)

    def _one(self, node: ast.expr) -> tuple[Value, ...]:
        return (self.visit(node),)

    def _starred(self, node: ast.Starred) -> tuple[Value, ...]:
        items = items_of(self, value := self.visit(node.value))
        return (Code(ast.Starred(self.code(value), ast.Load())),) if items is None else tuple(items)

    def _repeatable(self, value: Value) -> Value:
        return value if isinstance(value, Code) and is_repeatable(value.node) else self.settled(value)

    def derived(self, node: ast.AST, make: Callable[[], Value]) -> Value:
        """Made once, so that it is the same site each time."""
        if "derived" not in vars(node):
            vars(node)["derived"] = make()
        return vars(node)["derived"]

    def visit_Constant(self, node: ast.Constant) -> Value:
        return node.value

    def visit_Name(self, node: ast.Name) -> Value:
        if holder := self.holder_of(node.id):
            value = self.heap[holder].get(node.id, UNSET)
            # An earlier pass of a loop may give it one.
            return Code(name(self.home(holder, node.id))) if value is UNSET else value
        value = self.frame.scope.outside.get(node.id, getattr(builtins, node.id, UNSET))
        return flow.throw(self, NameError) if value is UNSET else attributes.as_global(self, value)

    def visit_NamedExpr(self, node: ast.NamedExpr) -> Value:
        self.store(self.holder_of(node.target.id) or self.frame, node.target.id, self.visit(node.value))
        return self.visit_Name(node.target)

    def attribute_name(self, node: ast.Attribute) -> str:
        """Python gives `self.__x` the name of its class."""
        *owners, _ = self.frame.scope.function.__qualname__.replace(".<locals>", "").split(".")
        is_private = owners and node.attr.startswith("__") and not node.attr.endswith("__")
        return f"_{owners[-1].lstrip('_')}{node.attr}" if is_private else node.attr

    def visit_Attribute(self, node: ast.Attribute) -> Value:
        return attributes.attribute(self, self.visit(node.value), self.attribute_name(node))

    def visit_Subscript(self, node: ast.Subscript) -> Value:
        return containers.item(self, *self.visit_all([node.value, node.slice]))

    def visit_Slice(self, node: ast.Slice) -> Value:
        return Slice(
            *self.visit_all(end or ast.Constant(None) for end in (node.lower, node.upper, node.step))
        )

    def visit_Tuple(self, node: ast.Tuple) -> Value:
        items = tuple(self.spread(node.elts))
        return Code(self.code(items)) if any(map(_is_starred, items)) else items

    def visit_List(self, node: ast.List) -> Value:
        items = self.spread(node.elts)
        if any(map(_is_starred, items)):
            return Code(ast.List(list(map(self.code, items)), ast.Load()))
        return containers.new_list(self, items, node)

    def visit_Set(self, node: ast.Set) -> Value:
        items = self.spread(node.elts)
        return frozenset(items) if all(map(is_small, items)) else Code(ast.Set(list(map(self.code, items))))

    def visit_Dict(self, node: ast.Dict) -> Value:
        items: dict[Value, Value] = {}
        for key, value in zip(node.keys, node.values, strict=True):
            if key is None:
                items |= self._keywords_in(self.visit(value))
            else:
                items |= {self.constant(self.visit(key), "a key"): self.settled(self.visit(value))}
        return containers.new_dict(self, items, node)

    def _keywords_in(self, value: Value) -> dict[Value, Value]:
        if (table := containers.mapping(self, self.usable(value))) is None:
            raise Stuck("the compilers must know the keywords that ** gives. Write them out")
        return table

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Value:
        texts = [self.visit(part) for part in node.values]
        return "".join(texts) if all(isinstance(x, str) for x in texts) else unusable(operators.TEXT, node)

    def visit_FormattedValue(self, node: ast.FormattedValue) -> Value:
        """Nothing is computed for it, since compiled code cannot use such text."""
        undo, length = self.checkpoint(), len(self.block)
        with contextlib.suppress(Stuck):
            value, spec = self.visit_all([node.value, node.format_spec or ast.Constant("")])
            if len(self.block) == length and is_small((value, spec)):
                return format({-1: lambda x: x, ord("s"): str}.get(node.conversion, repr)(value), spec)
        undo()
        return None

    def visit_BinOp(self, node: ast.BinOp) -> Value:
        return operators.binary(self, node.op, *self.visit_all([node.left, node.right]))

    def visit_UnaryOp(self, node: ast.UnaryOp) -> Value:
        is_not = isinstance(node.op, ast.Not)
        return self.decide(node) if is_not else operators.unary(self, node.op, self.visit(node.operand))

    def visit_Compare(self, node: ast.Compare) -> Value:
        def from_on(left: Value, at: int) -> Value:
            is_last = at == len(node.ops) - 1
            visit = partial(self.visit, node.comparators[at])
            left, right = self.after([left], visit if is_last else lambda: self._repeatable(visit()))
            holds = operators.compare(self, node.ops[at], left, right)
            if is_last:
                return holds
            return operators.both(self, operators.truth(self, holds), partial(from_on, right, at + 1))

        return from_on(self.visit(node.left), 0)

    def visit_BoolOp(self, node: ast.BoolOp, start: int = 0) -> Value:
        first = self.visit(node.values[start])
        if start == len(node.values) - 1:
            return first
        first = self._repeatable(first)
        arms = (lambda: first, partial(self.visit_BoolOp, node, start + 1))
        return flow.choose(
            self, operators.truth(self, first), *(arms if isinstance(node.op, ast.Or) else arms[::-1])
        )

    def visit_IfExp(self, node: ast.IfExp) -> Value:
        arms = (partial(self.visit, arm) for arm in (node.body, node.orelse))
        return flow.choose(self, self.decide(node.test), *arms)

    def visit_Call(self, node: ast.Call) -> Value:
        if libraries.only_reports(function := self.visit(node.func)):
            self.notes["logging and warnings are left out"] = None
            return None
        owner = [function]
        if isinstance(function, Code) and isinstance(function.node, ast.Attribute):
            owner = [Code(function.node.value)]  # a back end cannot keep a method in a variable
        first, *args = self.spread(node.args, owner)
        values = self.visit_all((each.value for each in node.keywords), [first, *args])
        if owner[0] is not function:
            method = ast.Attribute(values[0].node, function.node.attr, ast.Load())
            values[0] = Code(method, function.is_numeric, is_array=function.is_array)
        keywords: dict[str, Value] = {}
        for keyword, value in zip(node.keywords, values[len(args) + 1 :], strict=True):
            keywords |= {keyword.arg: value} if keyword.arg else self._keywords_in(value)
        return self.call(*values[: len(args) + 1], **keywords)

    def visit_Lambda(self, node: ast.Lambda) -> Value:
        return calls.closure_of(self, self.derived(node, partial(definition_of_lambda, node)))

    def visit_ListComp(self, node: ast.ListComp | ast.DictComp | ast.GeneratorExp) -> Value:
        statements = self.derived(node, partial(_filling, node))
        undo, site = self.checkpoint(), self.site(statements[0].value)
        while True:
            source = self.visit(node.generators[0].iter)  # outside, where its names may mean something else
            frame = calls.new_frame(self, self.frame.scope, names.local(node) | {_ITEMS}, self.frame)
            self.waiting[node] = source
            try:
                with self.inside(frame):
                    self.execute(statements)
            except NeededAtRunTime as needed:
                if needed.site != site or site in self.at_run_time:
                    raise
                self.at_run_time.add(site)
                undo()
                continue
            result = self.heap[frame][_ITEMS]
            if not frame.is_captured:
                del self.heap[frame]
            return result

    def visit__Waiting(self, node: _Waiting) -> Value:
        return self.waiting.pop(node.comprehension)

    def visit_DictComp(self, node: ast.DictComp) -> Value:
        return self.visit_ListComp(node)

    def visit_GeneratorExp(self, node: ast.GeneratorExp) -> Value:
        """A list if that can hold its items."""
        undo = self.checkpoint()
        try:
            return self.visit_ListComp(node)
        except (NeededAtRunTime, NeedsUnrolling):
            raise
        except Stuck:
            undo()
        body = definition("", [as_loops(node.generators, ast.Expr(ast.Yield(node.elt)))], node)
        frame = calls.new_frame(self, self.frame.scope, names.local(node), calls.closure_of(self, body).frame)
        frame.definition = body
        return Started(frame)


def _is_starred(value: Value) -> bool:
    return isinstance(value, Code) and isinstance(value.node, ast.Starred)


def _filling(node: Comprehension) -> list[ast.stmt]:
    first, loops = filling(node, _ITEMS)
    vars(loops)["iter"] = waiting = ast.copy_location(_Waiting(), node)
    waiting.comprehension = node
    vars(vars(first)["value"])["comprehension"] = True
    for each in names.in_scope(loops):
        if isinstance(each, ast.stmt):
            vars(each).update(written_as=node, comprehension=True)
    return [first, loops]
