"""The kernel's own functions: their variables, their parameters, and comprehensions as functions."""

import ast
import builtins
import inspect
from dataclasses import dataclass, field
from typing import Any

from pybench.runners.adapters.jax.translator.control.slots import Undefined
from pybench.runners.adapters.jax.translator.liveness import Code
from pybench.runners.adapters.jax.translator.tracing import NeedsConstant, Untranslatable

_ITEMS = "<items>"
FIRST_ITERABLE = "iterable_"


@dataclass(eq=False)
class Frame:
    variables: dict[str, Any]
    parent: "Frame | None" = None
    code: Code = field(init=False)

    def bind(self, name: str, value: Any) -> None:
        self.variables[name] = value
        self.variables.pop(none_flag(name), None)

    def is_none(self, name: str) -> Any:
        """Traced, if the data decide it."""
        if name not in self.variables and self.parent:
            return self.parent.is_none(name)
        return self.variables.get(none_flag(name), self.variables.get(name, False) is None)

    def look_up(self, name: str) -> Any:
        if name not in self.variables:
            if self.parent:
                return self.parent.look_up(name)
            if not hasattr(builtins, name):
                raise Untranslatable(f"{name} has no value here. Give it one first")
            return getattr(builtins, name)
        value = self.variables[name]
        if isinstance(value, Undefined):
            raise unreadable(value, name)
        return value


def none_flag(name: str) -> str:
    """The hidden variable that tells whether `name` is None, where paths with and without a value meet."""
    return f"<{name} is None>"


def unreadable(value: Undefined, name: str) -> NeedsConstant:
    if value.is_clash:
        reason = f"{name} changes its shape or kind between paths or iterations. Keep it the same throughout"
    else:
        reason = f"{name} may have no value here. Give it one before the loop or branch"
    return NeedsConstant(value.origins, reason)


@dataclass(frozen=True, eq=False)
class Function:
    definition: ast.FunctionDef
    enclosing: Frame
    defaults: dict[str, Any]

    def bind(self, args: list[Any], keywords: dict[str, Any]) -> dict[str, Any]:
        spec, kinds = self.definition.args, inspect.Parameter
        groups = {
            kinds.POSITIONAL_ONLY: spec.posonlyargs,
            kinds.POSITIONAL_OR_KEYWORD: spec.args,
            kinds.VAR_POSITIONAL: [spec.vararg] if spec.vararg else [],
            kinds.KEYWORD_ONLY: spec.kwonlyargs,
            kinds.VAR_KEYWORD: [spec.kwarg] if spec.kwarg else [],
        }
        parameters = [
            inspect.Parameter(arg.arg, kind, default=self.defaults.get(arg.arg, kinds.empty))
            for kind, group in groups.items()
            for arg in group
        ]
        bound = inspect.Signature(parameters).bind(*args, **keywords)
        bound.apply_defaults()
        return dict(bound.arguments)


def default_expressions(spec: ast.arguments) -> dict[str, ast.expr]:
    positional = [*spec.posonlyargs, *spec.args]
    pairs = [
        *zip(positional[len(positional) - len(spec.defaults) :], spec.defaults, strict=True),
        *zip(spec.kwonlyargs, spec.kw_defaults, strict=True),
    ]
    return {arg.arg: default for arg, default in pairs if default}


def as_definition(node: ast.Lambda | ast.ListComp | ast.GeneratorExp | ast.DictComp) -> ast.FunctionDef:
    """A comprehension becomes a loop that fills a container, so it compiles as any other loop does."""
    definition = ast.parse(f"def anonymous({FIRST_ITERABLE}): pass").body[0]
    assert isinstance(definition, ast.FunctionDef)
    for part in ast.walk(definition):
        ast.copy_location(part, node)
    if isinstance(node, ast.Lambda):
        definition.args, definition.body = node.args, [ast.Return(node.body)]
        return ast.fix_missing_locations(definition)
    items = ast.Name(_ITEMS, ast.Load())
    empty: ast.expr
    statement: ast.stmt
    if isinstance(node, ast.DictComp):
        empty, statement = (
            ast.Dict([], []),
            ast.Assign([ast.Subscript(items, node.key, ast.Store())], node.value),
        )
    else:
        add = ast.Call(ast.Attribute(items, "append", ast.Load()), [node.elt], [])
        add.__dict__["written_as"] = node
        empty, statement = ast.List([], ast.Load()), ast.Expr(add)
    for clause in reversed(node.generators):
        for condition in reversed(clause.ifs):
            statement = ast.If(condition, [statement], [])
        iterable = ast.Name(FIRST_ITERABLE, ast.Load()) if clause is node.generators[0] else clause.iter
        statement = ast.For(clause.target, iterable, [statement], [])
    definition.body = [ast.Assign([ast.Name(_ITEMS, ast.Store())], empty), statement, ast.Return(items)]
    return ast.fix_missing_locations(definition)
