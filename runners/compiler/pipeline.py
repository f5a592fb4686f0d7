"""From a kernel to the program that the back ends translate. Read this first.

    kernel -- frontend/ -> Program -- PASSES -> Program -+- adapters/source/ -> Python for Numba and Pythran
                                                         +- interpreter/ -----> JAX's trace, DaCe's graph

A back end may count on what the passes leave. Three more are applied on request, to one function:
`long_chains.py` and then `jumps.py` by the interpreter, and `container_copies.py` by DaCe's lowering.
"""

import ast
from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import Any

from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.passes.boolean_values import BooleanValues
from pybench.runners.compiler.passes.call_checks import CallChecks
from pybench.runners.compiler.passes.chained_comparisons import ChainedComparisons
from pybench.runners.compiler.passes.generators import Generators
from pybench.runners.compiler.passes.implicit_returns import ImplicitReturns
from pybench.runners.compiler.passes.index_checks import IndexChecks
from pybench.runners.compiler.passes.inert_statements import InertStatements
from pybench.runners.compiler.passes.integer_checks import mark_integer_checks
from pybench.runners.compiler.passes.itertools_loops import ItertoolsLoops
from pybench.runners.compiler.passes.long_expressions import LongExpressions
from pybench.runners.compiler.passes.loop_checks import LoopChecks
from pybench.runners.compiler.passes.named_expressions import NamedExpressions
from pybench.runners.compiler.passes.random_draws import RandomDraws
from pybench.runners.compiler.recursion import room_to_recurse

PASSES: tuple[Callable[[Program], Program], ...] = (
    InertStatements.apply,  # no `with np.errstate`, no `del name`
    ItertoolsLoops.apply,  # no itertools
    ImplicitReturns.apply,  # a None that can be noticed is returned in so many words
    Generators.apply,  # no generator expression, `map` or `filter`
    ChainedComparisons.apply,  # a comparison has two sides
    BooleanValues.apply,  # `and` and `or` stand only in tests
    RandomDraws.apply,  # no two random draws share a statement
    LongExpressions.apply,  # no expression is very deep
    NamedExpressions.apply,  # no `:=`, which the four before it write
)

CHECKS: tuple[Callable[[Program], Program], ...] = (
    CallChecks.apply,  # `raise`, `assert` and the functions that raise
    IndexChecks.apply,
    NamedExpressions.apply,
    LoopChecks.apply,
)
"""For `compile` and `export`. A benchmark needs none, since NumPy has run on the very same inputs."""


def program_of(function: Callable[..., Any]) -> Program:
    """The kernel with all that it reaches, after every pass."""
    with room_to_recurse():
        return mark_integer_checks(_simplified(collect(function)))


@room_to_recurse()
def with_checks(program: Program) -> Program:
    """A program that stops, before it reads or writes out of bounds, wherever NumPy would raise."""
    program = replace(program, checked=True)
    for rewrite in CHECKS:
        program = rewrite(program)
    return program


def simplified_functions(functions: Iterable[ast.FunctionDef]) -> tuple[ast.FunctionDef, ...]:
    """The library's definitions after the same passes. Their integers are sizes, which need no check."""
    return _simplified(Program("", tuple(functions), {}, ("library",))).functions


def _simplified(program: Program) -> Program:
    for rewrite in PASSES:
        program = rewrite(program)
    return program
