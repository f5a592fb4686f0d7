"""Condenses a Numba error, often a page long, into the user's line and one cause."""

import re
from pathlib import Path
from types import FunctionType

from pybench.runners.adapters.source.listing import Listing
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.failures import Unsupported

FILE = "<translated kernel>"
"""The file name under which a translation is compiled."""

_IN_LOOPS = "Say it with simpler NumPy calls, or with loops over elements"
_CAUSES = (
    (r"Use of unsupported NumPy function '(?:numpy\.)?([\w.]+)'", "Numba has no np.{0}. " + _IN_LOOPS),
    (r"Unknown attribute '(\w+)' of type (\w+)", "Numba has no .{0} for this {1}. " + _IN_LOOPS),
    (r"Untyped global name '(\w+)'", "Numba cannot compile {0}. " + _IN_LOOPS),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        "{2} holds both {0} and {1}, and Numba needs one type. Use a variable for each",
    ),
    (r"Can't unify return type", "the returns differ in type. Return the same types on every path"),
    (
        r"No implementation of function .*? found for signature:\s+>>> (.+)",
        "Numba has no {0}. " + _IN_LOOPS,
    ),
    (r"(?m)^(?!Failed in|During:)\s*(\S.*?)\.?$", "Numba refuses it ({0}). " + _IN_LOOPS),
)


def of_translation(error: Exception, listing: Listing, program: Program) -> Unsupported:
    text = _plain(error)
    return listing.unsupported(program, _line_in(text, FILE), _cause(text), text)


def of_hand_port(error: Exception, function: FunctionType) -> Unsupported:
    text, code = _plain(error), function.__code__
    name = Path(code.co_filename).name
    return Unsupported(f"{name}:{_line_in(text, name) or code.co_firstlineno}: {_cause(text)}", text)


def _plain(error: Exception) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip() or type(error).__name__


def _line_in(text: str, file: str) -> int | None:
    """Numba names the innermost place first."""
    found = re.search(rf'{re.escape(file)}(?:", line | \()(\d+)', text)
    return int(found[1]) if found else None


def _cause(text: str) -> str:
    for pattern, advice in _CAUSES:
        if found := re.search(pattern, text):
            return advice.format(*(part[:120] for part in found.groups()))
    return f"Numba refuses it. {_IN_LOOPS}"
