"""Lengths that the data decide, for what can only be compiled at a fixed shape.

The kernel is run once, operation by operation, on its arguments. The lengths met there are compiled in, and
every call checks that they still hold.
"""

from typing import Any

import jax
import jax.numpy as jnp

from pybench.runners.adapters.jax.translator.affine import Index, Symbol, index_origins, terms_of
from pybench.runners.adapters.jax.translator.tracing import DATA, NeedsConstant, current

NOTE = "warning: compiled for the lengths that these inputs give"
BROKEN = "it was compiled for lengths that other data gave. Use fixed lengths with np.where"


def constant_of(index: Index, reason: str) -> int:
    if isinstance(index, int):
        return index
    trace, origins = current(), index_origins(index)
    if trace.decisions.lengths is None or not origins & DATA:
        raise NeedsConstant(origins, reason)
    if trace.regions and any(symbol.serial > trace.regions[0].serial for symbol in terms_of(index)):
        # It has no one value, unless the loops around it are unrolled.
        raise NeedsConstant(frozenset().union(*(region.origins for region in trace.regions)), reason)
    return index.constant + sum(
        factor * _value_of(symbol, trace.decisions.lengths, reason) for symbol, factor in index.terms
    )


def _value_of(symbol: Symbol, lengths: list[int], reason: str) -> int:
    measured = current().measured
    if symbol not in measured:
        if len(measured) == len(lengths):
            if isinstance(symbol.value, jax.core.Tracer):
                raise NeedsConstant(DATA, reason)
            lengths.append(int(symbol.value))
        measured[symbol] = lengths[len(measured)]
        current().note(NOTE)
    return measured[symbol]


def is_broken() -> Any:
    return jnp.any(jnp.stack([symbol.value != length for symbol, length in current().measured.items()]))
