"""Finds the operations at which XLA on a CPU is far behind NumPy, however they are written.

`benchmarks/own_limits.py` shows each beside a port by hand.
"""

from jax.extend.core import Jaxpr

from pybench.runners.adapters.jax.replay import equations_in, size_of
from pybench.runners.registry import OWN_LIMIT

SMALLEST = 2**16  # elements; work on fewer takes well under a millisecond
_EXPANSION = 8

STRIDED_FILL = (
    f"{OWN_LIMIT}XLA checks the bounds of each write to a slice with a computed step, as NumPy does not"
)
CHANGING_PRODUCT = f"{OWN_LIMIT}XLA has no library product for a slice whose size changes, as NumPy has"
_SORT = "XLA sorts several times slower than NumPy, and sorts everything to find a median or a percentile"
_SYMMETRIC = "XLA computes both halves of a matrix's product with its transpose, where NumPy computes one"
_GATHER = "XLA stores all the gathered slices before it adds them up. Sum over a loop instead"


def notes_on(jaxpr: Jaxpr) -> list[str]:
    large = [
        x for x in equations_in(jaxpr) if max(map(size_of, (*x.invars, *x.outvars)), default=0) >= SMALLEST
    ]
    summed = {size_of(x.invars[0]) for x in large if x.primitive.name == "reduce_sum"}
    found = []
    for equation in large:
        name, inputs = equation.primitive.name, equation.invars
        if name == "sort":
            found.append(_SORT)
        elif name == "dot_general" and inputs[0] is inputs[1] and size_of(equation.outvars[0]) > 1:
            found.append(_SYMMETRIC)
        elif name == "gather" and (size := size_of(equation.outvars[0])) in summed:
            found += [_GATHER] * (size >= _EXPANSION * sum(map(size_of, inputs)))
    return [f"{OWN_LIMIT}{text}" for text in dict.fromkeys(found)]
