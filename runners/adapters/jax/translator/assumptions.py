"""What compiled code has to assume about the data. A call that breaks one is unsupported, not wrong."""

from typing import Any

from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.tracing import Restart, current
from pybench.runners.adapters.jax.translator.values import wrap


def assume(condition: Any, failure: str) -> None:
    trace = current()
    if failure not in trace.assumptions:  # its flag must be older than every loop and branch
        trace.decisions.assumptions.append(failure)
        raise Restart
    flag = trace.assumptions[failure]
    assign(flag, wrap(flag.read() | ~condition))
