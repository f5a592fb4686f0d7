"""The options that a `dace:` variant may set."""

import difflib
from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pybench.runners.failures import Failure


@dataclass(frozen=True)
class Options:
    auto_optimize: bool = True
    jit: bool = False
    """Call through a `dace.program` object, and pay for its dispatch."""
    fastmath: bool = False
    translate: bool = True
    """False hands the source to DaCe's own Python front end, as a hand port's is."""


def parse_options(given: Mapping[str, Any]) -> Options:
    known = [field.name for field in fields(Options)]
    for name, value in given.items():
        if name not in known:
            nearest = difflib.get_close_matches(name, known, n=1, cutoff=0)[0]
            raise Failure(f"dace: no option {name!r}. Did you mean {nearest!r}? Known: {', '.join(known)}")
        if not isinstance(value, bool):
            raise Failure(f"dace: the option {name} is {value!r}. Set it to true or false")
    return Options(**given)
