"""Compiles the lightest translation that the compiler accepts."""

import ast
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pybench.runners.adapter import Request
from pybench.runners.failures import Unsupported
from pybench.runners.rewrites.target import Target
from pybench.runners.rewrites.translation import Translation, translate

Result = TypeVar("Result")


def compile_translated(request: Request, target: Target, compile_: Callable[[Translation], Result]) -> Result:
    """No list of a compiler's gaps is complete, so a refusal is answered by rewriting all that we can."""
    light = translate(request, target)
    source = ast.unparse(light.module)
    try:
        return compile_(light)
    except Unsupported as refusal:
        thorough = translate(request, replace(target, thorough=True))
        if ast.unparse(thorough.module) == source:
            raise
        place = str(refusal).partition(": ")[0]
        note = f"second attempt, with array forms as loops, after the compiler refused {place}"
        return compile_(replace(thorough, notes=(note, *thorough.notes)))
