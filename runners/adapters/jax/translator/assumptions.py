"""What compiled code has to assume about the data. A call that breaks one is unsupported, not wrong."""

from typing import Any

import jax.numpy as jnp

from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.tracing import DATA, Restart, current
from pybench.runners.adapters.jax.translator.values import Scalar, new_array, wrap

ROOM = 2**16
"""How many items are set aside for what may grow without a known limit."""


def assume(condition: Any, failure: str) -> None:
    trace = current()
    key = (trace.statement, failure)
    if key not in trace.assumptions:  # its flag must be older than every loop and branch
        trace.decisions.assumptions.append(key)
        if trace.regions:
            raise Restart
        trace.assumptions[key] = new_array(jnp.asarray(False))
    flag = trace.assumptions[key]
    assign(flag, wrap(flag.read() | jnp.logical_not(condition)))


def unless_broken(goes_on: Any) -> Any:
    """In a checked build a loop ends once an assumption is broken: only a `raise` might have ended it."""
    trace = current()
    if not (trace.decisions.checked and trace.assumptions) or goes_on is False:
        return goes_on
    broken = jnp.any(jnp.stack([flag.read() for flag in trace.assumptions.values()]))
    return Scalar(jnp.logical_and(getattr(goes_on, "data", goes_on), ~broken), True, DATA)
