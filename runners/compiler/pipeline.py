"""From a kernel to the program that the back ends translate. Read this first."""

from collections.abc import Callable
from typing import Any

from pybench.runners.compiler.frontend.closure import collect
from pybench.runners.compiler.frontend.program import Program

PASSES: tuple[Callable[[Program], Program], ...] = ()


def program_of(function: Callable[..., Any]) -> Program:
    """The kernel with all that it reaches, after every pass."""
    return simplified(collect(function))


def simplified(program: Program) -> Program:
    for rewrite in PASSES:
        program = rewrite(program)
    return program
