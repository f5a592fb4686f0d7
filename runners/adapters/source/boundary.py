"""The inside of the calling convention: rebuilds arguments and constants from the flat list."""

import ast
from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.convention import is_fixed, is_passed_whole, is_table, leaves
from pybench.runners.adapters.source.nodes import template, typed
from pybench.runners.compiler.analyses.binding import defaults_of, positional_names
from pybench.runners.compiler.analyses.names import read as free_names
from pybench.runners.compiler.analyses.value_types import Group, Type, map_roots, type_of_value
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.trees import IsLeaf, Structure, map_leaves
from pybench.runners.measure.arguments import Arguments, overlapping_groups


def constant_expressions(program: Program) -> tuple[dict[str, ast.expr], list[str]]:
    """An expression for each constant, and the names of the arrays in them, in the order they are passed."""
    arrays: list[str] = []

    def leaf(name: str, value: Any) -> ast.expr:
        if not is_table(value):
            return nodes.constant(value)
        arrays.append(f"{name}_table{len(arrays) or ''}")
        found = type_of_value(np.array(value, order="C"), exact=False)
        return typed(nodes.name(arrays[-1]), map_roots(found, lambda _: {name}))

    return _rebuilt(program.constants, leaf, is_table), arrays


def flatten_entry(entry: ast.FunctionDef, args: Arguments) -> dict[str, Type]:
    """Makes `entry` take the flat list, and gives the type of each new parameter."""
    signature, names, prologue = entry.args, list[str](), list[ast.stmt]()
    positional = positional_names(signature)
    given: dict[str, Any] = dict(zip(positional, args, strict=False))
    if signature.vararg:
        given[signature.vararg.arg] = args[len(positional) :]

    if signature.kwarg:
        given[signature.kwarg.arg] = {}

    def leaf(name: str, value: Any) -> ast.expr:
        if is_fixed(value):
            return nodes.constant(value)
        is_part = value is not given[name]
        names.append(f"{name}_part{len(names)}" if is_part else name)
        is_0d = isinstance(value, np.ndarray) and value.ndim == 0
        if is_0d and not is_part:
            _ZeroDimensional(name).visit(entry)
        return template(f"{names[-1]}[0]" if is_0d and is_part else names[-1])

    values = _rebuilt(given, leaf, is_passed_whole)
    for name, value in (defaults_of(signature) | values).items():
        if nodes.dotted(value) != name:
            prologue.append(ast.copy_location(ast.Assign([ast.Name(name, ast.Store())], value), entry))
    entry.body[:0] = prologue
    entry.args = ast.arguments([], [ast.arg(name) for name in names], None, [], [], None, [])
    return dict(zip(names, _types(tuple(leaves(args))), strict=True))


def result_structure(result: Type) -> Structure:
    kinds = {"tuple": tuple, "list": list, "dict": dict}
    if not isinstance(result, Group) or result.kind not in kinds:
        return Structure()
    return Structure(kinds[result.kind], result.keys, tuple(map(result_structure, result.items)))


def _types(values: Arguments) -> Iterator[Type]:
    roots = {place: f"argument {group[0]}" for group in overlapping_groups(values) for place in group}
    for place, value in enumerate(values):
        yield map_roots(type_of_value(value, exact=False), lambda _, place=place: {roots.get(place, "")})  # type: ignore[misc]


def _rebuilt(
    values: Mapping[str, Any], leaf: Callable[[str, Any], ast.expr], is_leaf: IsLeaf
) -> dict[str, ast.expr]:
    return {name: map_leaves(partial(leaf, name), value, is_leaf, _display) for name, value in values.items()}


def _display(structure: Structure, items: list[ast.expr]) -> ast.expr:
    if structure.kind is dict:
        return ast.Dict([ast.Constant(key) for key in structure.keys], items)
    return ast.List(items, ast.Load()) if structure.kind is list else ast.Tuple(items, ast.Load())


class _ZeroDimensional(ast.NodeTransformer):
    """A 0-d array arrives with one axis, so each mention of it becomes its one element."""

    def __init__(self, name: str) -> None:
        self.name = name

    def visit_Name(self, node: ast.Name) -> ast.expr:
        return self._element(ast.Load()) if node.id == self.name and isinstance(node.ctx, ast.Load) else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.AST:
        return self._element(node.ctx) if nodes.dotted(node.value) == self.name else self.generic_visit(node)

    def visit_AugAssign(self, node: ast.AugAssign) -> ast.AST:
        self.generic_visit(node)
        if nodes.dotted(node.target) == self.name:
            node.target = self._element(ast.Store())
        return node

    def _element(self, context: ast.expr_context) -> ast.Subscript:
        return ast.Subscript(nodes.name(self.name), ast.Constant(0), context)


def pass_constants(functions: list[ast.FunctionDef], arrays: list[str]) -> None:
    """Hands the constant arrays from the kernel, which is last and takes them all, down to its helpers."""
    needs: dict[str, list[str]] = {}
    for function in functions:
        read = free_names(function)
        read = read.union(*(needs.get(name, ()) for name in read))
        needs[function.name] = [name for name in arrays if name in read or function is functions[-1]]
        function.args.args += [ast.arg(name) for name in needs[function.name]]
        for call in (node for node in ast.walk(function) if isinstance(node, ast.Call)):
            call.args = call.args + [nodes.name(name) for name in needs.get(nodes.dotted(call.func), ())]
