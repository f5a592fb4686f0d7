"""Condenses a Numba error, often a page long, into the user's line and one cause."""

import re
from collections.abc import Sequence
from pathlib import Path
from types import FunctionType

from pybench.runners.adapter import Request
from pybench.runners.adapters.as_written import place_of
from pybench.runners.adapters.reporting import TRY_REWRITES
from pybench.runners.adapters.source.listing import SIMPLER_CALLS, Listing
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.failures import Unsupported

FILE = "<translated kernel>"
"""The file name under which a translation is compiled."""

_ONLY_DATA = "Use arrays, numbers and tuples of them"
_CAUSES = (
    (r"Use of unsupported NumPy function '(?:numpy\.)?([\w.]+)'", "Numba has no np.{0}", SIMPLER_CALLS),
    (r"Untyped global name '(\w+)'", "Numba cannot compile {0}", "Use NumPy, math and plain functions"),
    (r"Cannot determine Numba type of (.+)", "Numba cannot take a value of type {0}", _ONLY_DATA),
    (r"Unsupported array (?:d?type): (.+?)\.?$", "Numba cannot take an array of type {0}", _ONLY_DATA),
    (r"\A(float16|float128|complex256)\Z", "Numba has no {0}", "Use float32 or float64"),
    (r"Unknown attribute '(\w+)' of type (.+)", "Numba has no .{0} for this {1}", SIMPLER_CALLS),
    (
        r"Cannot unify (.+?) and (.+?) for '(\w+)",
        "{2} holds both {0} and {1}, and Numba needs one type",
        "Use a variable for each",
    ),
    (r"Can't unify return type", "the returns differ in type", "Return the same types on every path"),
    (r"cannot type infer runaway recursion", "the recursion has no typed end", "Return its base case first"),
    (r"found for signature:\s+>>> getitem\((.+)\)$", "Numba has no indexing with ({0})", "Index in a loop"),
    (r"found for signature:\s+>>> setitem\((.+)\)$", "Numba has no assignment with ({0})", "Write in a loop"),
    (r"found for signature:\s+>>> (.+)", "Numba has no {0}", SIMPLER_CALLS),
    (r"^(?!Failed in|During:)\s*(\S.*?)\.?$", "Numba refuses it ({0})", "The log has its whole message"),
)
_PLAIN_WORDS = (
    (r"\x1b\[[\d;]*m|<iv=.*?>| object at 0x[\da-f]+| at 0x[\da-f]+", ""),
    (r"type\(CPUDispatcher\(<function (?:\S+\.)?(\S+)>\)\)", r"the function \1"),
    (r"Function\(<(?:built-in function|function|ufunc|class) '?(?:\S+\.)?(\w+)'?>\)", r"\1"),
    (r"Module\(<module .*?>\)", "module"),
    (r"<class '(?:\S+\.)?(\w+)'>", r"\1"),
    (r"(?:readonly |unaligned )*array\((\w+), (\d+)d, \w\)", r"\2-D \1 array"),
    (r"Literal\[\w+\]\((.*?)\)", r"\1"),
    (r"\b(?:Named|StarArg)?(?:Uni)?Tuple\b", "tuple"),
    (r"\bslice<[\w:]+>", "slice"),
    (r"\breflected |CPUDispatcher", ""),
    (r"\bunicode_type\b", "str"),
    (r"\bnone\b", "None"),
)


def of_translation(error: Exception, listing: Listing, program: Program) -> Unsupported:
    _, line = _place_in(str(error), [FILE])
    return listing.unsupported(program, line, ". ".join(_cause(error)), _log(error))


def of_written(error: Exception, request: Request, functions: Sequence[FunctionType]) -> Unsupported:
    file, line = _place_in(str(error), [Path(each.__code__.co_filename).name for each in functions])
    place = f"{file}:{line}" if line else place_of(request.function)
    cause, advice = _cause(error)
    advice = TRY_REWRITES if request.unaided else advice
    return Unsupported(f"{place}: {cause}. {advice}", _log(error))


def _log(error: Exception) -> str:
    return re.sub(r"\x1b\[[\d;]*m", "", str(error)).strip() or type(error).__name__


def _place_in(text: str, files: Sequence[str]) -> tuple[str, int | None]:
    """Numba names the innermost place first."""
    found = re.search(rf'({"|".join(map(re.escape, files))})(?:", line | \()(\d+)', text)
    return (found[1], int(found[2])) if found else ("", None)


def _cause(error: Exception) -> tuple[str, str]:
    """What Numba lacks, without the names of its own types, and the next step."""
    text = _log(error)
    for pattern, words in _PLAIN_WORDS:
        text = re.sub(pattern, words, text)
    for pattern, cause, advice in _CAUSES:
        if found := re.search(pattern, text, re.MULTILINE):
            return cause.format(*(part[:120] for part in found.groups())), advice
    return "Numba refuses it", _CAUSES[-1][2]
