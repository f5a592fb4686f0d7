"""Completes the evaluation: finds the rule for each node and each callee, and writes values as code."""

import ast
import contextlib
import functools
import inspect
from collections import ChainMap
from collections.abc import Hashable, Iterator, Sequence
from dataclasses import replace
from enum import Enum
from types import FunctionType, MethodType

from pybench.runners.compiler.frontend.closure import Collector, collect, library_name
from pybench.runners.compiler.frontend.standard_library import written_out
from pybench.runners.compiler.objects import (
    attributes,
    built_ins,  # noqa: F401 - it registers its rules
    calls,
    collecting,
    containers,
    flow,
    libraries,
    rules,
)
from pybench.runners.compiler.objects.classes import is_generated, is_ours, is_readable, special
from pybench.runners.compiler.objects.needs import needs_evaluation
from pybench.runners.compiler.objects.statements import Statements
from pybench.runners.compiler.objects.values import (
    UNSET,
    Closure,
    Code,
    Instance,
    Intrinsic,
    Partial,
    Scope,
    Slice,
    Started,
    Stuck,
    Value,
    is_tuple,
    parts_of,
)
from pybench.runners.compiler.syntax import as_written, changed, template
from pybench.runners.failures import Unsupported

_MOST_STEPS = 150_000  # some seconds of evaluation, and more code than a compiler takes in minutes
_CACHED = type(functools.cache(len))


class Sources:
    """What the attempts at one kernel share, so that they meet the very same nodes."""

    def __init__(self) -> None:
        self.files: list[str] = []
        self.definitions: dict[FunctionType, ast.FunctionDef] = {}
        self.plain: dict[FunctionType, bool] = {}

    def definition(self, function: FunctionType) -> ast.FunctionDef:
        if function not in self.definitions:
            self.definitions[function] = Collector([] if is_ours(function) else self.files).read(function)
        return self.definitions[function]

    def is_plain(self, function: FunctionType) -> bool:
        """A back end can take it as it is, and what it returns holds no more than numbers and arrays."""
        if function not in self.plain:
            self.plain[function] = False
            with contextlib.suppress(Unsupported, ImportError):
                program = collect(function)
                nodes = [node for each in program.functions for node in ast.walk(each)]
                returned = [x.value for x in nodes if isinstance(x, ast.Return)]
                has_dict = any(isinstance(x, ast.Dict | ast.DictComp) for x in nodes)
                has_symbol = any(isinstance(getattr(x, "value", x), str | ast.Lambda) for x in returned)
                self.plain[function] = not (needs_evaluation(program) or has_dict or has_symbol)
        return self.plain[function]


class Evaluator(Statements):
    def __init__(self, sources: Sources, at_run_time: set[Hashable], place: ast.AST) -> None:
        super().__init__(Collector(sources.files), at_run_time, place)
        self._sources, self._steps = sources, 0

    @contextlib.contextmanager
    def _at(self, node: ast.expr | ast.stmt) -> Iterator[None]:
        before, self._steps = (self.place, self.statement), self._steps + 1
        if not self.frame.scope.is_library and hasattr(node, "lineno"):
            self.place = as_written(node)
            self.statement = self.place if isinstance(node, ast.stmt) else self.statement
        try:
            if self._steps > _MOST_STEPS:
                raise Stuck("written out for each object, this is too much code. Keep the fields in arrays")
            yield
        except Stuck as stuck:
            stuck.node = stuck.node or self.place
            raise
        finally:
            self.place, self.statement = before

    def visit(self, node: ast.expr | ast.stmt) -> Value:
        with self._at(node):
            if (rule := getattr(self, f"visit_{type(node).__name__}", None)) is None:
                is_class = isinstance(node, ast.ClassDef)
                advice = "Define it outside the function" if is_class else "Use arrays, if, for and while"
                raise Stuck(f"this cannot be compiled. {advice}")
            value = rule(node)
            if isinstance(value, Code) and not value.name and not hasattr(value.node, "lineno"):
                placed = ast.copy_location(changed(value.node, written_as=self.place), self.place)
                return replace(value, node=placed)
            return value

    def execute(self, statements: Sequence[ast.stmt]) -> None:
        for statement in statements:
            self.visit(statement)

    def call(self, function: Value, /, *args: Value, **keywords: Value) -> Value:
        function = self.usable(function)
        if isinstance(function, Code) and function.options:
            args, keywords = self.settled(args), {key: self.settled(x, key) for key, x in keywords.items()}
            return flow.for_each_option(self, function, lambda each: self.call(each, *args, **keywords))
        if isinstance(function, Intrinsic):
            return function.function(self, *args, **keywords)
        if isinstance(function, Partial):
            return self.call(function.function, *function.args, *args, **dict(function.keywords) | keywords)
        if isinstance(function, functools.partial):
            return self.call(function.func, *function.args, *args, **function.keywords | keywords)
        if isinstance(function, MethodType) and is_readable(inspect.unwrap(function.__func__)):
            return self.call(function.__func__, function.__self__, *args, **keywords)
        if isinstance(function, Closure):
            own = calls.own_names(function.definition)
            frame = calls.new_frame(self, function.frame.scope, own, function.frame)
            return calls.inline(
                self, function.definition, frame, dict(function.defaults), list(args), keywords
            )
        if rule := rules.rule_for(function):
            if (result := rule(self, *args, **keywords)) is not UNSET:
                return result
        elif (result := self._call_users(function, list(args), keywords)) is not UNSET:
            return result
        return libraries.call(self, function, list(args), keywords)

    def _call_users(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        given = (*args, *keywords.values())
        if isinstance(function, type):
            return calls.construct(self, function, args, keywords)
        if isinstance(function, _CACHED):
            return self._call_cached(function, args, keywords)
        if not isinstance(function, FunctionType):
            method = special(function, "__call__")
            function = None if self.is_data(given) else written_out(function)
            return self.call(method or function, *args, **keywords) if method or function else UNSET
        if is_generated(function) and function.__name__ == "__init__":
            return calls.initialise(self, function, args[0], args[1:], keywords)
        if function.__name__ in ("_replace", "_asdict", "_make") and not is_readable(function):
            return collecting.call_on_named_tuple(self, function, *args, **keywords)
        if function.__code__.co_filename == contextlib.__file__ and hasattr(function, "__wrapped__"):
            return self.call(function.__wrapped__, *args, **keywords)
        if hasattr(function, "dispatch") and hasattr(function, "registry"):  # `singledispatch`
            return self.call(
                function.dispatch(self.constant(self.call(type, args[0]), "this type")), *args, **keywords
            )
        if not is_readable(function):
            return UNSET
        leaves = list(parts_of(given))
        is_simple = self.is_data(given) and not any(
            isinstance(x, Instance) or getattr(x, "name", "") in self.whole_lists for x in leaves
        )
        if is_simple and not is_ours(function) and self._sources.is_plain(function):
            return UNSET
        return self.inlined(function, args, keywords)

    def _call_cached(self, function: Value, args: list[Value], keywords: dict[str, Value]) -> Value:
        """NumPy's later calls find the result in the cache, so it is a constant."""
        given = [*args, *keywords.values()]
        loops = any(not isinstance(need, tuple) for x in given for need in getattr(x, "needs", ()))
        known = UNSET if loops else self.known(tuple(given))
        if known is UNSET:
            self.notes[f"{function.__name__} is computed in every call, without its cache"] = None
            return self.call(function.__wrapped__, *args, **keywords)
        self.notes[f"{function.__name__} is cached, so its result is a constant"] = None
        result = function(*known[: len(args)], **dict(zip(keywords, known[len(args) :], strict=True)))
        return attributes.as_global(self, result)

    def inlined(self, function: FunctionType, args: list[Value], keywords: dict[str, Value]) -> Value:
        node, cells = self._sources.definition(function), {}
        for variable, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # it is empty
                cells[variable] = cell.cell_contents
        if any(isinstance(x, ast.Nonlocal) for x in node.body):
            raise Stuck(
                "compiled code cannot change a closure that was made outside it. Keep the state in an object"
            )
        scope = Scope(ChainMap(cells, function.__globals__), function, is_ours(function))
        positional = [each.arg for each in (*node.args.posonlyargs, *node.args.args)]
        defaults = dict(zip(positional[::-1], (function.__defaults__ or ())[::-1], strict=False))
        frame = calls.new_frame(self, scope, calls.own_names(node))
        return calls.inline(self, node, frame, defaults | (function.__kwdefaults__ or {}), args, keywords)

    def code(self, value: Value) -> ast.expr:
        value = self.usable(value)
        if isinstance(value, Code):
            return flow.for_each_option(self, value, self._as_number).node if value.options else value.node
        if isinstance(value, Enum) and isinstance(value, int | float | str):
            return self.code(value.value)
        if isinstance(value, Slice):
            return template("slice(_0, _1, _2)", *map(self.code, value))
        if (items := containers.sequence(self, value)) is not None and not (
            type(value) is list and self.is_data(value)
        ):
            display = ast.Tuple if is_tuple(value) else ast.List
            return display(list(map(self.code, items)), ast.Load())
        if isinstance(value, Instance) and value.kind is dict:
            fields = self.fields(value)
            return ast.Dict(list(map(self.code, fields)), list(map(self.code, fields.values())))
        is_function = isinstance(value, Closure | Partial | MethodType | functools.partial) or special(
            value, "__call__"
        )
        if (is_function and id(value) not in self.spellings and not library_name(value)) or (
            is_readable(value) and not self._sources.is_plain(value)
        ):
            return calls.as_nested_function(self, value)
        if isinstance(value, Instance | Started | Enum):
            raise Stuck(_advice_for(value))
        if id(value) in self.spellings and not library_name(value) and not written_out(value):
            return self.spellings[id(value)][1]
        try:
            return self.collector.expression_for(value, self.place)
        except Unsupported as refusal:
            raise Stuck(str(refusal).partition("`: ")[2]) from refusal

    def _as_number(self, symbol: Value) -> Code:
        if not isinstance(symbol, int | float):
            raise Stuck(
                "the data decide this text or option, and NumPy needs it when compiling. Use if and else"
            )
        return Code(self.code(symbol), True)


def _advice_for(value: Value) -> str:
    kind = value.kind if isinstance(value, Instance) else type(value)
    if getattr(kind, "stands_for", None) is not None and kind.__name__ != "Rows":
        return "compiled code can only take this array apart, by its fields or in products. Use those"
    what = (
        "a generator"
        if isinstance(value, Started)
        else "a list of objects"
        if kind.__name__ == "Rows"
        else f"a {kind.__name__}"
    )
    return f"{what} cannot go where compiled code needs numbers and arrays. Pass its fields"
