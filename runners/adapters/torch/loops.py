"""Finds the loops that Dynamo cannot take whole, by watching one call in NumPy.

Dynamo has no loops: it unrolls each, at about a tenth of a second of build time for every line that runs.
"""

import ast
import contextlib
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace

from pybench.runners.adapters.line_counter import LineCounter, TooManyLines
from pybench.runners.compiler.analyses.exits import leaves_loop
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.compiler.syntax import placed, template
from pybench.runners.measure.arguments import Arguments

_MOST_UNROLLED_LINES = 100
_MOST_LINES = 1_500_000  # a compiled body takes some 50 µs to enter, so this is about half a minute a call
_FILE = "<watched>"
IN_PYTHON = "in_python"

Loop = ast.For | ast.While


def loops_of(module: ast.Module) -> list[Loop]:
    return [node for node in ast.walk(module) if isinstance(node, Loop)]


def with_marks(program: Program, places: list[int]) -> Program:
    """The loops at these places carry the mark `IN_PYTHON`."""
    functions = program.copied_functions()
    loops = loops_of(ast.Module(list(functions), []))
    for place in places:
        setattr(loops[place], IN_PYTHON, True)
    return replace(program, functions=tuple(functions))


def python_loops(program: Program, args: Arguments) -> list[int]:
    """The places, in `loops_of`, of those that are long, or whose end may depend on the data."""
    loops, counter = loops_of(module := program.module()), LineCounter(_MOST_LINES, _FILE.__eq__)
    longest, running = Counter[int](), list[int]()

    @contextlib.contextmanager
    def watch(place: int) -> Iterator[None]:
        before = counter.lines
        running.append(place)
        yield
        longest[running.pop()] = max(longest[place], counter.lines - before)

    class Watching(ast.NodeTransformer):
        def visit(self, node: ast.AST) -> ast.AST:
            if not isinstance(self.generic_visit(node), Loop):
                return node
            assert isinstance(node, Loop)
            return placed(ast.With([ast.withitem(template(f"__watch({loops.index(node)})"))], [node]), node)

    open_ended = {at for at, loop in enumerate(loops) if _is_open_ended(loop)}
    namespace = {**MODULES, **program.constants, "__watch": watch}
    exec(compile(ast.unparse(Watching().visit(module)), _FILE, "exec"), namespace)
    try:
        counter.run(namespace[program.entry], args)
    except Exception as error:  # a Generator, for one, has become an array
        cause = "it runs too many lines" if isinstance(error, TooManyLines) else f"it raises {error!r}"
        place = loops[running[0]] if running else module.body[-1]
        raise program.unsupported(place, f"{cause} in the form that Dynamo would get. Use numba") from None
    return [at for at, lines in longest.items() if lines > _MOST_UNROLLED_LINES or at in open_ended]


def _is_open_ended(loop: Loop) -> bool:
    returns = any(isinstance(node, ast.Return) for node in ast.walk(loop))
    return returns or isinstance(loop, ast.While) or leaves_loop(loop.body, ast.Break | ast.Continue)
