"""Collects a kernel with the helpers and constants that it reaches, in any file."""

import ast
import builtins
import cmath
import functools
import importlib
import itertools
import math
import sys
from collections.abc import Callable
from types import CodeType, FunctionType, ModuleType
from typing import Any

import numpy as np

from pybench.runners.compiler.analyses.names import local
from pybench.runners.compiler.frontend import standard_library
from pybench.runners.compiler.frontend.program import LINES_PER_FILE, MODULES, Program, unsupported
from pybench.runners.compiler.frontend.source import definition_of, drop_needless_passes
from pybench.runners.compiler.library.names import name_of
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.trees import is_record
from pybench.runners.failures import Unsupported
from pybench.runners.worker.user_imports import is_user_code

_LOOP_TOOLS = (itertools.product, itertools.combinations, itertools.count)
_MISSING = object()
_PROGRAM = "__pybench_program__"


@room_to_recurse()
def collect(function: Callable[..., Any]) -> Program:
    """The source as it was written, with its names resolved. `pipeline.program_of` goes on from here."""
    if not isinstance(function, FunctionType):
        raise Unsupported(
            f"the kernel is a {type(function).__name__}. Write it as a plain function, with def"
        )
    if isinstance(own := getattr(function, _PROGRAM, None), Program):
        return own
    collector = Collector([])
    collector.add_function(function)
    return collector.program(collector.functions.pop())


@room_to_recurse()
def function_of(program: Program) -> FunctionType:
    """The reverse of `collect`."""
    namespace: dict[str, Any] = {**MODULES, **program.constants, "__name__": __name__}
    exec(compile(program.module(), program.files[0], "exec"), namespace)
    function: FunctionType = namespace[program.entry]
    setattr(function, _PROGRAM, program)
    return function


class Collector:
    def __init__(self, files: list[str]) -> None:
        self.functions: list[ast.FunctionDef] = []
        self.constants: dict[str, Any] = {}
        self.files = files
        self.notes: set[str] = set()
        self.taken = set(MODULES)
        self._names: dict[int, str] = {}

    def program(self, entry: ast.FunctionDef) -> Program:
        for helper in (*self.functions, entry):
            _rename_hiding_locals(helper, self.taken)
        functions, notes = (*self.functions, entry), tuple(sorted(self.notes))
        return Program(entry.name, functions, self.constants, tuple(self.files), notes)

    def read(self, function: FunctionType) -> ast.FunctionDef:
        """With line numbers that tell its file too."""
        definition, file = definition_of(function), function.__code__.co_filename
        if file not in self.files:
            self.files.append(file)
        return ast.increment_lineno(definition, self.files.index(file) * LINES_PER_FILE)

    def add_function(self, function: FunctionType, place: ast.AST | None = None) -> str:
        """`place` is for one of our own: messages then cite the user's line, not ours."""
        if id(function) in self._names:
            return self._names[id(function)]
        definition = definition_of(function) if place else self.read(function)
        definition.name = self._name(function, definition.name)
        if place:
            for part in ast.walk(definition):
                ast.copy_location(part, place)
        _Resolver(self, function).resolve(definition)
        self.functions.append(ast.fix_missing_locations(definition))
        return definition.name

    def expression_for(self, value: Any, node: ast.AST) -> ast.expr:
        """How the flat module refers to `value`, which the user's code reaches as `node`."""
        expression: ast.expr
        if isinstance(plain := standard_library.written_out(value), FunctionType):
            self.notes.add(f"{value.__name__} written as a plain function")
            expression = _global_name(self.add_function(plain, node))
        elif (text := _literal(value) or library_name(value)) is not None:
            expression = ast.parse(text, mode="eval").body
        elif isinstance(value, FunctionType) and is_helper(value):
            expression = _global_name(self.add_function(value))
        elif _is_data(value):
            name = self._name(value, getattr(node, "attr", getattr(node, "id", "constant")))
            self.constants[name] = value
            expression = _global_name(name)
        else:
            kind = "class" if isinstance(value, type) else type(value).__name__
            home = str(getattr(value, "__module__", None) or "")
            is_named = home and not is_user_code(getattr(sys.modules.get(home), "__file__", None) or "")
            raise unsupported(
                tuple(self.files),
                node,
                f"this is a {kind}{f' from {home}' if is_named else ''} that the compilers cannot read. "
                "Use NumPy, math, plain functions, and constants that are numbers or arrays",
            )
        for part in ast.walk(expression):
            ast.copy_location(part, node)
            if isinstance(part, ast.Name):
                part.__dict__["is_global"] = True
        return expression

    def _name(self, value: object, wish: str) -> str:
        if id(value) not in self._names:
            name = wish
            while name in self.taken or hasattr(builtins, name):
                name += "_"
            self.taken.add(name)
            self._names[id(value)] = name
        return self._names[id(value)]


class _Resolver(ast.NodeTransformer):
    """Replaces each name that one function takes from outside itself by what it stands for."""

    def __init__(self, collector: Collector, function: FunctionType) -> None:
        self.collector = collector
        self.function = function
        self.outside = dict(function.__globals__)
        for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
            self.outside[name] = cell.cell_contents
        self.scopes: list[set[str]] = []

    def resolve(self, definition: ast.FunctionDef) -> None:
        # Defaults were evaluated when the function was defined, perhaps from names that have changed since.
        arguments, named_defaults = definition.args, self.function.__kwdefaults__ or {}
        arguments.defaults = [
            self.collector.expression_for(value, node)
            for value, node in zip(self.function.__defaults__ or (), arguments.defaults, strict=True)
        ]
        arguments.kw_defaults = [
            node and self.collector.expression_for(named_defaults[arg.arg], node)
            for arg, node in zip(arguments.kwonlyargs, arguments.kw_defaults, strict=True)
        ]
        self.scopes.append(_local_names(self.function.__code__) | local(definition))
        self.scopes[0] -= _imported_names(definition) | _comprehension_only_names(definition)
        body = ast.Module(definition.body, [])
        self.generic_visit(body)
        definition.body = body.body
        for node in ast.walk(definition):
            drop_needless_passes(node)

    def _visit_scope(self, node: ast.AST) -> ast.AST:
        self.scopes.append(set(local(node)))
        self.generic_visit(node)
        self.scopes.pop()
        return node

    visit_FunctionDef = visit_Lambda = _visit_scope
    visit_ListComp = visit_SetComp = visit_DictComp = visit_GeneratorExp = _visit_scope

    def visit_Call(self, node: ast.Call) -> ast.AST:
        """A call of a `functools.partial` is one of its function."""
        bound = self._value_of(node.func)
        if type(bound) is not functools.partial or any(keyword.arg is None for keyword in node.keywords):
            return self.generic_visit(node)
        spell, given = self.collector.expression_for, {keyword.arg for keyword in node.keywords}
        args = [*(spell(value, node.func) for value in bound.args), *map(self.visit, node.args)]
        kept = [ast.keyword(k, spell(v, node.func)) for k, v in bound.keywords.items() if k not in given]
        call = ast.Call(spell(bound.func, node.func), args, [*kept, *map(self.visit, node.keywords)])
        return ast.copy_location(call, node)

    def visit_Global(self, node: ast.Global) -> ast.AST:
        for name in set(node.names) & self.scopes[-1]:
            reason = f"compiled code cannot assign to the global {name}. Pass it in and return it"
            raise unsupported(tuple(self.collector.files), node, reason)
        return ast.copy_location(ast.Pass(), node)

    def visit_Import(self, node: ast.Import) -> ast.AST:
        for alias in node.names:
            module, top = importlib.import_module(alias.name), alias.name.partition(".")[0]
            self.outside[alias.asname or top] = module if alias.asname else importlib.import_module(top)
        return ast.copy_location(ast.Pass(), node)

    def visit_ImportFrom(self, node: ast.ImportFrom) -> ast.AST:
        names = [alias.name for alias in node.names]
        module = __import__(node.module or "", self.function.__globals__, None, names, node.level)
        self.outside.update({alias.asname or alias.name: getattr(module, alias.name) for alias in node.names})
        return ast.copy_location(ast.Pass(), node)

    def visit_Name(self, node: ast.Name) -> ast.AST:
        value = self._value_of(node)
        return node if value is _MISSING else self.collector.expression_for(value, node)

    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        value = self._value_of(node)
        return self.generic_visit(node) if value is _MISSING else self.collector.expression_for(value, node)

    def _value_of(self, node: ast.expr) -> Any:
        """The value of an outside name, or of an attribute of a user's module or settings object."""
        if isinstance(node, ast.Name) and not any(node.id in scope for scope in self.scopes):
            return self.outside.get(node.id, _MISSING)
        if isinstance(node, ast.Attribute) and isinstance(node.ctx, ast.Load):
            owner = self._value_of(node.value)
            is_namespace = not (_literal(owner) or library_name(owner) or _is_data(owner))
            if isinstance(owner, ModuleType) and standard_library.written_out(vars(owner).get(node.attr)):
                is_namespace = True
            is_computed = isinstance(getattr(type(owner), node.attr, None), property) and is_record(owner)
            if owner is not _MISSING and is_namespace and not is_computed:
                return getattr(owner, node.attr, _MISSING)
        return _MISSING


def _global_name(name: str) -> ast.Name:
    return ast.Name(name, ast.Load())


def is_helper(function: FunctionType) -> bool:
    """The user's own function, even where their project is installed like a library."""
    top = (function.__module__ or "").partition(".")[0]
    file = function.__code__.co_filename
    is_library = top in ("numpy", "scipy", "jax", "numba", "dace", "pandas") or "site-packages" not in file
    return is_user_code(file) or not is_library


def _literal(value: Any) -> str | None:
    if type(value) is float and not math.isfinite(value):
        return "np.nan" if math.isnan(value) else "np.inf" if value > 0 else "-np.inf"
    if type(value) is complex:
        return repr(value) if cmath.isfinite(value) else None
    if value is None or value is ... or type(value) in (bool, int, float, str):
        return "..." if value is ... else repr(value)
    if type(value) is tuple or (isinstance(value, tuple) and not hasattr(value, "_fields")):
        items = [_literal(item) for item in value]
        return None if None in items else "(" + "".join(f"{item}, " for item in items) + ")"
    if isinstance(value, slice | range):
        return repr(value) if _literal((value.start, value.stop, value.step)) else None
    return None


def library_name(value: Any) -> str | None:
    """`np.linalg.norm` for that function, under whatever name it was imported."""
    if isinstance(value, np.dtype) and value.isbuiltin:
        value = value.type
    if isinstance(value, ModuleType):
        top, dot, rest = value.__name__.partition(".")
        prefix = "np" if top == "numpy" else top
        return prefix + dot + rest if prefix in ("np", "math", "cmath") else None
    name = getattr(value, "__name__", None)
    if not isinstance(name, str):
        return None
    if getattr(builtins, name, None) is value:
        return name
    for prefix, module in MODULES.items():
        if getattr(module, name, None) is value and (module is not itertools or value in _LOOP_TOOLS):
            return f"{prefix}.{name}"
    for submodule in ("linalg", "fft", "lib.stride_tricks", "random"):
        if getattr(importlib.import_module(f"numpy.{submodule}"), name, None) is value:
            return f"np.{submodule}.{name}"
    return found if (found := name_of(value)).startswith("scipy.") else None


def _is_data(value: Any) -> bool:
    if isinstance(value, dict):
        value = list(value.items())
    if isinstance(value, tuple | list) and not hasattr(value, "_fields"):
        return all(_literal(item) or _is_data(item) for item in value)
    return isinstance(value, np.generic | complex) or (
        type(value) is np.ndarray and not value.dtype.hasobject
    )


def _local_names(code: CodeType) -> set[str]:
    return {*code.co_varnames, *code.co_cellvars}


def _imported_names(definition: ast.FunctionDef) -> set[str]:
    aliases = [node for node in ast.walk(definition) if isinstance(node, ast.alias)]
    return {alias.asname or alias.name.partition(".")[0] for alias in aliases}


def _comprehension_only_names(definition: ast.FunctionDef) -> set[str]:
    """From Python 3.12 on, a function's code lists its comprehensions' variables among its own."""
    targets = [node.target for node in ast.walk(definition) if isinstance(node, ast.comprehension)]
    names = {node.id for target in targets for node in ast.walk(target) if isinstance(node, ast.Name)}
    return names - local(definition)


def _rename_hiding_locals(definition: ast.FunctionDef, global_names: set[str]) -> None:
    """Flattening turns `helpers.scale` into `scale`, which a local variable of that name would hide."""
    nodes = [node for node in ast.walk(definition) if node is not definition]
    reached = {node.id for node in nodes if isinstance(node, ast.Name) and "is_global" in node.__dict__}
    spellings = {ast.Name: "id", ast.arg: "arg", ast.FunctionDef: "name"}
    own = [(node, spellings[type(node)]) for node in nodes if type(node) in spellings]
    own = [(node, field) for node, field in own if "is_global" not in node.__dict__]
    used = {getattr(node, field) for node, field in own} | global_names
    for node, field in own:
        name = getattr(node, field)
        if name in global_names and (name in reached or name in MODULES):
            while name in used:
                name += "_"
            setattr(node, field, name)
