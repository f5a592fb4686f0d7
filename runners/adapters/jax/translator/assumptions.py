"""What compiled code has to assume about the data. A call that breaks one is unsupported, not wrong."""

from typing import Any

import jax.numpy as jnp

from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.tracing import Restart, current
from pybench.runners.adapters.jax.translator.values import new_array, wrap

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
