"""Condenses Pythran's errors, and pages of C++ templates, into the user's line and one cause."""

import re

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import TRY_REWRITES
from pybench.runners.adapters.source.listing import SIMPLER_CALLS, Listing
from pybench.runners.failures import Unsupported

_SEE_LOG = "The log has its whole message"


def of_pythran(error: Exception, log: str, listing: Listing, request: Request) -> Unsupported:
    message = str(error.args[0] if error.args else type(error).__name__).partition("\n")[0][:120]
    if missing := re.search(r"(?:[Aa]ttribute|identifier) '(\w+)'", message):
        cause, advice = f"Pythran has no {missing[1]}", SIMPLER_CALLS
    elif not isinstance(error, SyntaxError):
        cause, advice = f"Pythran fails on it with a {type(error).__name__} of its own", _SEE_LOG
    else:
        cause, advice = f"Pythran refuses it ({message.rstrip('.')})", "Write it without that"
    reason = _reason(request, cause, advice)
    return listing.unsupported(request.program, getattr(error, "lineno", None), reason, log)


def of_cxx(output: str, file: str, cpp: str, listing: Listing, request: Request) -> Unsupported:
    advice = "Keep one type in each variable, or write this with loops over elements"
    reason = _reason(request, "Pythran's C++ does not compile for these types", advice)
    cpp_lines, lines = cpp.splitlines(), [line.strip() for line in listing.text.splitlines()]
    numbers = re.findall(rf"{re.escape(file)}:(\d+)", output)
    line = next(filter(None, (_source_line(cpp_lines[: int(number)], lines) for number in numbers)), None)
    return listing.unsupported(request.program, line, reason, output)


def _reason(request: Request, cause: str, advice: str) -> str:
    return f"{cause}. {TRY_REWRITES if request.unaided else advice}"


def _source_line(cpp_lines: list[str], lines: list[str]) -> int | None:
    """The line behind the last of `cpp_lines`."""
    if cpp_lines[-1].lstrip().startswith(("typedef", "struct __type")):
        return _line_of_type(cpp_lines, lines)
    for text in reversed(cpp_lines):
        quoted = text.strip().removeprefix("//").strip()
        if text.lstrip().startswith("//") and quoted in lines:
            return None if quoted.startswith("def ") else lines.index(quoted) + 1
    return None


def _line_of_type(cpp_lines: list[str], lines: list[str]) -> int | None:
    """Types are declared ahead of all statements, so only the function that one calls shows its place."""
    alias = re.search(r"__type\d+\b", cpp_lines[-1])
    declared = (text for text in reversed(cpp_lines) if alias and text.endswith(f" {alias[0]};"))
    called = re.search(r"functor::(\w+?)_?\b", f"{cpp_lines[-1]} {next(declared, '')}")
    places = (number for number, line in enumerate(lines, 1) if called and f"{called[1]}(" in line)
    return next(places, None)
