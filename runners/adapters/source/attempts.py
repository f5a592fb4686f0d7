"""Compiles the lightest translation that the compiler accepts."""

import ast
import contextlib
from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import WARNING
from pybench.runners.adapters.source.inference.random_numbers import OtherRandomNumbers
from pybench.runners.adapters.source.target import Target
from pybench.runners.adapters.source.translation import Translation, translate, untranslated
from pybench.runners.failures import Unsupported
from pybench.runners.registry import OWN_LIMIT

Result = TypeVar("Result")

_NO_REWRITE = ("compiled as written", "no prange", "no loop is provably independent", OWN_LIMIT)


def compile_translated(request: Request, target: Target, compile_: Callable[[Translation], Result]) -> Result:
    try:
        return _compile_rewritten(request, target, compile_)
    except Unsupported as refusal:
        # Numba has dicts, sets and `try`, which the rewrites lack. Pythran is spared this: what the
        # rewrites refuse for it, it would compile wrongly.
        if target.numba and not isinstance(refusal, OtherRandomNumbers):
            plain = untranslated(request)
            notes = (f"compiled as written, since the rewrites fail at {_place(refusal)}",)
            with contextlib.suppress(Unsupported):
                return compile_(replace(plain, notes=notes, parallel_functions=frozenset([plain.entry.name])))
        raise


def _compile_rewritten(request: Request, target: Target, compile_: Callable[[Translation], Result]) -> Result:
    """No list of a compiler's gaps is complete, so a refusal is answered by rewriting all that we can."""
    light = translate(request, target)
    source = ast.unparse(light.module)
    try:
        return compile_(light)
    except Unsupported as refusal:
        thorough = translate(request, replace(target, thorough=True))
        if ast.unparse(thorough.module) == source:
            raise
        note = f"second attempt, with array forms as loops, after the compiler refused {_place(refusal)}"
        return compile_(replace(thorough, notes=(note, *thorough.notes)))


def has_rewrites(translation: Translation) -> bool:
    """Every rewrite leaves a note, and a few notes say that none was made."""
    return any(not note.removeprefix(WARNING).startswith(_NO_REWRITE) for note in translation.notes)


def _place(refusal: Unsupported) -> str:
    return str(refusal).partition(": ")[0]
