"""Checks a variant's options, and applies its passes."""

import difflib
import traceback
from collections.abc import Callable, Mapping
from typing import Any

from pybench.runners.adapter import Request
from pybench.runners.adapters.reporting import WARNING, first_line
from pybench.runners.failures import Failure

_SPELLINGS = {bool: "true or false", list: 'a list, such as ["-O2"]'}


def check_options(framework: str, given: Mapping[str, object], known: Mapping[str, type]) -> None:
    """`known` gives the type of each option; `object` leaves the value to the framework."""
    for name, value in given.items():
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise Failure(
                f"{framework}: there is no option {name!r}. Did you mean {nearest!r}? "
                f"The options are {', '.join(sorted(known))}."
            )
        if not isinstance(list(value) if isinstance(value, tuple) else value, known[name]):
            raise Failure(f"{framework}: option {name} is {value!r}. Make it {_SPELLINGS[known[name]]}.")


def refuse_passes(framework: str, request: Request) -> None:
    if request.passes:
        raise Failure(
            f"{framework}: passes rewrite StableHLO or an SDFG, and {framework} has neither. "
            "Remove `passes` from this variant, or give it a hand port with `source`."
        )


def apply_passes(
    framework: str, request: Request, program: Any, verify: Callable[[], object], text: Callable[[Any], str]
) -> list[str]:
    """Each changes `program` in place, and gets a note."""
    notes = []
    for change in request.passes:
        name, before = getattr(change, "__name__", type(change).__name__), text(program)
        try:
            change(program)
            verify()
        except Exception as error:
            cause = f"{type(error).__name__}: {first_line(error)}"
            message = f"{framework}: the pass {name} failed ({cause}). Mend it, or take it out of the variant"
            raise Failure(message, traceback.format_exc()) from error
        is_idle = text(program) == before
        notes.append(f"{WARNING}the pass {name} changed nothing" if is_idle else f"pass {name} applied")
    return notes
