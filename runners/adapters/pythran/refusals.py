"""Condenses Pythran's errors, and pages of C++ templates, into the user's line and one cause."""

import re

from pybench.runners.adapters.pythran import cxx
from pybench.runners.adapters.source.listing import Listing
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.failures import Unsupported

_IN_LOOPS = "Say it with simpler NumPy calls, or with loops over elements"


def of_pythran(error: Exception, log: str, listing: Listing, program: Program) -> Unsupported:
    message = str(error.args[0] if error.args else type(error).__name__).partition("\n")[0][:120]
    if missing := re.search(r"(?:[Aa]ttribute|identifier) '(\w+)'", message):
        reason = f"Pythran has no {missing[1]}. {_IN_LOOPS}"
    elif not isinstance(error, SyntaxError):
        reason = f"Pythran fails on it with a {type(error).__name__} of its own. {_IN_LOOPS}"
    else:
        reason = f"Pythran refuses it ({message.rstrip('.')}). {_IN_LOOPS}"
    return listing.unsupported(program, getattr(error, "lineno", None), reason, log)


def of_cxx(output: str, cpp: str, listing: Listing, program: Program) -> Unsupported:
    reason = (
        f"Pythran's C++ does not compile for these types. {_IN_LOOPS}, and keep one type in each variable"
    )
    cpp_lines, lines = cpp.splitlines(), [line.strip() for line in listing.text.splitlines()]
    for number in re.findall(rf"{re.escape(cxx.SOURCE)}:(\d+)", output):
        if line := _source_line(cpp_lines[: int(number)], lines):
            return listing.unsupported(program, line, reason, output)
    return listing.unsupported(program, None, reason, output)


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
