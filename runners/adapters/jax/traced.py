"""A kernel or a hand port as a jaxpr."""

from dataclasses import dataclass
from typing import Any

import jax
import numpy as np
from jax.extend.core import ClosedJaxpr

from pybench.runners.adapters.jax.convention import Convention


@dataclass(frozen=True)
class Traced:
    jaxpr: ClosedJaxpr
    convention: Convention
    notes: tuple[str, ...]
    static: frozenset[int]
    """The scalar leaves of the arguments whose values are compiled in."""


def is_numeric(leaf: Any) -> bool:
    """It can be a run-time argument. A Python bool is a switch, and is compiled in."""
    if isinstance(leaf, np.ndarray | np.generic):
        return leaf.dtype.kind in "biufc" and leaf.dtype not in (np.longdouble, np.clongdouble)
    return type(leaf) in (float, complex) or (type(leaf) is int and -(2**63) <= leaf < 2**63)


def type_of(leaf: Any) -> jax.ShapeDtypeStruct:
    return jax.ShapeDtypeStruct(np.shape(leaf), np.asarray(leaf).dtype.newbyteorder("="))
