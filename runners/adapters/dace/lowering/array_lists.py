"""A long list of arrays, which may differ in shape, as something that a compiled loop can walk.

An item is a choice among their buffers, with its place and shape read from a table. Unrolling instead took
the C++ compiler minutes for 300 arrays.
"""

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.memory import constant_array
from pybench.runners.adapters.dace.lowering.values import Counted, Value, View, flat_view
from pybench.runners.adapters.dace.lowering.views import is_dense
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly


def as_counted(b: Builder, items: Value) -> Counted | None:
    """None unless they are stored arrays of one dtype and rank, whose places the arguments decide."""
    if not (isinstance(items, tuple | list) and all(isinstance(item, View) for item in items)):
        return None
    views: list[View] = list(items)
    if len({(view.dtype, view.ndim) for view in views}) != 1:
        return None
    rows = [[b.facts.known(x) for x in (v.storage.selector, v.offset, *v.shape, *v.strides)] for v in views]
    if any(None in row for row in rows):
        return None
    table, rank = np.array(rows, np.int64), views[0].ndim
    buffers = tuple(dict.fromkeys(buffer for view in views for buffer in view.storage.buffers))
    stored, are_dense = constant_array(b, table), all(is_dense(b, view) for view in views)

    def item(position: Poly) -> View:
        def column(at: int, lowest: Poly | None = None) -> Poly:
            highest = (
                None if lowest is None else b.facts.symbol(int(table[:, at].max()), (stored.storage, at))
            )
            return b.hold_index(stored.at((position, Poly.of(at))), lowest, highest)

        storage = buffers[0] if len(buffers) == 1 else ir.Choice(buffers, column(0))
        shape = tuple(column(2 + axis, ZERO) for axis in range(rank))
        strides = None if are_dense else tuple(column(2 + rank + axis) for axis in range(rank))
        return flat_view(storage, shape, column(1), strides)

    return Counted(Poly.of(len(views)), item)
