"""Checks a variant's options."""

import difflib
from collections.abc import Mapping

from pybench.runners.adapter import Request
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
