"""The options that a `dace:` variant may set."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any

from pybench.runners.adapters.variants import check_options


@dataclass(frozen=True)
class Options:
    auto_optimize: bool = True
    jit: bool = False
    """Call through a `dace.program` object, and pay for its dispatch."""
    fastmath: bool = False
    translate: bool = True
    """False hands the source to DaCe's own Python front end, as a hand port's is."""
    unaided: bool = False
    """As that, and with DaCe's own flags and headers. `auto_optimize` is then off by default, as in DaCe."""


def parse_options(given: Mapping[str, Any]) -> Options:
    check_options("dace", given, {field.name: bool for field in fields(Options)})
    defaults = {"auto_optimize": False} if given.get("unaided") else {}
    return Options(**defaults | dict(given))
