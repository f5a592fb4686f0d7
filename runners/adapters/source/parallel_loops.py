"""Marks the outermost independent loops: with `prange` for Numba, with an OpenMP directive for Pythran."""

import ast
from dataclasses import dataclass, field

from pybench.runners.adapters.source import independence, nodes
from pybench.runners.adapters.source.changing_lengths import SAME_ARRAY, same_array, with_lengths_read_again
from pybench.runners.adapters.source.nodes import template, type_of
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.binding import positional_names
from pybench.runners.compiler.analyses.value_types import Series

_FEWEST_ITERATIONS = 8


@dataclass
class ParallelLoops:
    target: Target
    lines: list[int] = field(default_factory=list)
    functions: set[str] = field(default_factory=set)
    """Those that never run inside a parallel loop, and so may start threads themselves."""
    _depths: dict[str, int] = field(default_factory=dict)
    _inside_parallel: set[str] = field(default_factory=set)

    def mark(self, functions: list[ast.FunctionDef]) -> None:
        """`functions` have helpers before their callers."""
        _flag_opaque_calls(functions)
        for function in reversed(functions):
            if function.name in self._inside_parallel or function.name in _called(function):
                self._inside_parallel |= _called(function)
                continue
            liveness.annotate(function.body)
            self.functions.add(function.name)
            function.body = self._block(function.body, self._depths.get(function.name, 0), frozenset())
            if self.target.numba:
                function.body = with_lengths_read_again(
                    function.body, frozenset(positional_names(function.args))
                )
        if any(SAME_ARRAY in _called(function) for function in functions):
            functions.insert(0, same_array(functions[-1]))

    def _block(self, statements: list[ast.stmt], depth: int, counters: frozenset[str]) -> list[ast.stmt]:
        """`depth` counts the serial loops around these statements, in this function and its callers."""
        result: list[ast.stmt] = []
        for node in statements:
            if isinstance(node, ast.For) and _is_worth_threads(node, depth):
                reductions = independence.reductions_if_independent(node, counters)
                if reductions is not None:
                    result += self._in_parallel(node, reductions)
                    continue
            for name in _called(node):
                self._depths[name] = max(self._depths.get(name, 0), depth)
            if isinstance(node, ast.For | ast.While | ast.If):
                inner = counters
                if isinstance(node, ast.For) and independence.counts_upwards(node, counters):
                    inner |= {nodes.dotted(node.target)} - names.assigned(*node.body)
                node.body = self._block(node.body, depth + (not isinstance(node, ast.If)), inner)
                node.orelse = self._block(node.orelse, depth, counters)
            result.append(node)
        return result

    def _in_parallel(self, loop: ast.For, reductions: dict[str, str]) -> list[ast.stmt]:
        self.lines.append(loop.lineno)
        self._inside_parallel |= _called(loop)
        _rename_private_variables(loop, f"_in{len(self.lines)}")
        _Accumulations(reductions).visit(loop)
        if self.target.pythran:
            clauses = "".join(f" reduction({operator}:{name})" for name, operator in reductions.items())
            directive = ast.copy_location(ast.Expr(ast.Constant(f"omp parallel for{clauses}")), loop)
            return [directive, nodes.marked(loop, "parallel")]
        # The counter of a prange is unsigned, and Numba adds that to a signed integer as floats.
        unsigned = f"{nodes.dotted(loop.target)}_unsigned"
        loop.body.insert(
            0, ast.copy_location(ast.Assign([loop.target], template(f"np.int64({unsigned})")), loop)
        )
        loop.target, loop.iter = (
            ast.Name(unsigned, ast.Store()),
            nodes.changed(loop.iter, func=nodes.name("prange")),
        )
        return [loop]


def _is_worth_threads(loop: ast.For, depth: int) -> bool:
    """Starting threads costs microseconds, which a short innermost loop would pay again and again."""
    found = type_of(loop.iter)
    if isinstance(found, Series) and found.values is not None and len(found.values) < _FEWEST_ITERATIONS:
        return False
    inside = [node for statement in loop.body for node in ast.walk(statement)]
    has_loops = any(isinstance(node, ast.For | ast.While) for node in inside)
    return depth <= 1 or (depth == 2 and has_loops)


def _called(tree: ast.AST) -> set[str]:
    return {nodes.dotted(node.func) for node in ast.walk(tree) if isinstance(node, ast.Call)}


def _flag_opaque_calls(functions: list[ast.FunctionDef]) -> None:
    opaque: set[str] = set()
    for function in functions:
        for node in ast.walk(function):
            if isinstance(node, ast.Call) and nodes.dotted(node.func) in opaque:
                node.__dict__["opaque"] = True
        if independence.has_opaque_effects(function):
            opaque.add(function.name)


def _rename_private_variables(loop: ast.For, suffix: str) -> None:
    """Both compilers give each thread its own copy of a variable only if it appears in no other place."""
    private = names.assigned(loop) - liveness.live_at_head(loop)
    for node in (node for part in (loop.target, *loop.body) for node in ast.walk(part)):
        if isinstance(node, ast.Name) and node.id in private:
            node.id += suffix


class _Accumulations(ast.NodeTransformer):
    """Spells `total = total + term` as `total += term`, the form that Numba recognises."""

    def __init__(self, reductions: dict[str, str]) -> None:
        self.reductions = reductions

    def visit_Assign(self, node: ast.Assign) -> ast.stmt:
        value, target = independence.accumulation(node), node.targets[0]
        if value and isinstance(target, ast.Name) and target.id in self.reductions:
            return ast.copy_location(ast.AugAssign(target, value.op, value.right), node)
        return node
