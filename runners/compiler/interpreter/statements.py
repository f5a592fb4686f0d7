"""Executes calls, and the statements that neither branch nor repeat. A back end compiles those that do."""

import ast
from abc import abstractmethod
from collections.abc import Callable, Hashable
from dataclasses import replace
from typing import TypeAlias

from pybench.runners.compiler import syntax
from pybench.runners.compiler.analyses import liveness
from pybench.runners.compiler.analyses.binding import Mismatch, bind, unpacked
from pybench.runners.compiler.interpreter import iterators
from pybench.runners.compiler.interpreter.expressions import Evaluator
from pybench.runners.compiler.interpreter.frames import Bound, Frame, Function, Value
from pybench.runners.compiler.library import conditions, lookup
from pybench.runners.compiler.passes.index_checks import condition_of
from pybench.runners.compiler.passes.jumps import without_jumps
from pybench.runners.compiler.passes.long_chains import without_long_chains

Definitions: TypeAlias = dict[Hashable, ast.FunctionDef]
"""The functions that are ready to run. Attempts that share them meet the very same nodes again."""

_ITEMS = "<items>"


class Interpreter(Evaluator):
    def __init__(self, top: Frame, definitions: Definitions) -> None:
        super().__init__(top)
        self._definitions = definitions

    @abstractmethod
    def raised(self) -> None:
        """The user's code raises on this path."""

    @abstractmethod
    def asserted(self, test: ast.expr) -> None:
        """One of the user's assertions."""

    @abstractmethod
    def result_of(self, frame: Frame) -> Value:
        """What a finished call returns."""

    def execute(self, statements: list[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def call(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        if isinstance(function, Function):
            return self.inline(function, self._arguments(function, args, keywords))
        if isinstance(function, Bound):
            return self.call(function.function, [*function.args, *args], keywords)
        rule = iterators.rule_for(function)
        return rule(self, *args, **keywords) if rule else self.call_library(function, args, keywords)

    def inline(self, function: Function, variables: dict[str, Value]) -> Value:
        definition = self._ready(function.definition, lambda: self.adapted(function))
        return self._run(definition, Frame(variables, function.enclosing, function.enclosing.is_library))

    def adapted(self, function: Function) -> ast.FunctionDef:
        """Its definition, after any rewrite of the back end's own."""
        return function.definition

    def bind(self, target: ast.expr, value: Value) -> None:
        match target:
            case ast.Name(variable):
                self.assign(variable, value)
            case ast.Subscript(owner, key):
                self.set_item(self.visit(owner), self.visit(key), value)
            case ast.Attribute():
                self.set_attribute(target, value)
            case ast.Tuple(parts) | ast.List(parts):
                try:
                    pairs = unpacked(parts, list(map(self.held, self.items_of(value))), self.new_list)
                except Mismatch as mismatch:
                    raise self.refusal(str(mismatch)) from None
                for part, item in pairs:
                    self.bind(part, item)

    def _arguments(
        self, function: Function, args: list[Value], keywords: dict[str, Value]
    ) -> dict[str, Value]:
        definition, defaults = function.definition, function.defaults
        if defaults is None:
            with self.inside(function.enclosing):
                defaults = self.function_of(definition).defaults or {}
        try:
            return bind(definition.args, args, keywords, defaults.__getitem__, tuple, self.new_dict)
        except Mismatch as mismatch:
            reason = f"{definition.name} cannot be compiled with {mismatch}. Use a simpler form"
            raise self.refusal(reason) from None

    def _ready(self, key: Hashable, written: Callable[[], ast.FunctionDef]) -> ast.FunctionDef:
        if key not in self._definitions:
            self._definitions[key] = without_jumps(without_long_chains(written()))
            liveness.annotate(self._definitions[key].body)
        return self._definitions[key]

    def _run(self, definition: ast.FunctionDef, frame: Frame) -> Value:
        with self.inside(frame := replace(frame, definition=definition, depth=self.depth)):
            self.execute(definition.body[:-1])
        return self.result_of(frame)

    def visit_Call(self, node: ast.Call) -> Value:
        if not (condition := condition_of(node)):
            return super().visit_Call(node)
        args = self.visit_all(node.args)
        holds = self.call(lookup.interpreted(getattr(conditions, condition)), args, {})
        self.require(self.truth(holds), "NumPy would raise here. Check the inputs")
        return args[0]

    def visit_Lambda(self, node: ast.Lambda) -> Value:
        if (node, ast.Lambda) not in self._definitions:
            self._definitions[node, ast.Lambda] = syntax.definition_of_lambda(node)
        return self.function_of(self._definitions[node, ast.Lambda])

    def visit_ListComp(self, node: syntax.Comprehension) -> Value:
        """As a function of its own whose loops fill a container, so it compiles as any other loop does."""

        def as_function() -> ast.FunctionDef:
            return syntax.definition(
                "", [*syntax.filling(node, _ITEMS), ast.Return(syntax.name(_ITEMS))], node
            )

        return self._run(self._ready(node, as_function), Frame({}, self.frame, self.frame.is_library))

    def visit_DictComp(self, node: ast.DictComp) -> Value:
        return Interpreter.visit_ListComp(self, node)

    def visit_Pass(self, node: ast.Pass) -> None:
        pass

    def visit_Expr(self, node: ast.Expr) -> None:
        self.visit(node.value)

    def visit_FunctionDef(self, node: ast.FunctionDef) -> None:
        self.frame.variables[node.name] = self.function_of(node)

    def visit_Assign(self, node: ast.Assign) -> None:
        value = self.visit(node.value)
        (value,) = (
            [self.held(value)] if len(node.targets) > 1 else self.before_evaluating(node.targets[0], [value])
        )
        for target in node.targets:
            self.bind(target, value)

    def visit_Raise(self, node: ast.Raise) -> None:
        """In the library it declines a form."""
        if self.frame.is_library and isinstance(node.exc, ast.Call):
            raise self.refusal(self.visit(node.exc.args[0]))
        self.raised()

    def visit_Assert(self, node: ast.Assert) -> None:
        if self.frame.is_library and node.msg:
            self.require(self.decide(node.test), self.visit(node.msg))
        else:
            self.asserted(node.test)
