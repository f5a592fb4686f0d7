"""Sorting, searching and the Fourier transform, for which DaCe has nothing fast. They call our headers."""

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import INDEX
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import allocate, copy_of, in_memory
from pybench.runners.adapters.dace.lowering.sizes import axis_of
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, View
from pybench.runners.adapters.dace.lowering.views import moved_back, moved_last, ravel
from pybench.runners.compiler.analyses.polynomial import Poly
from pybench.runners.compiler.library import fft


def require_host(b: Builder, what: str) -> None:
    if not b.on_host:
        raise Inexpressible(f"{what} is lowered for the CPU only. Write it as loops, or run on the CPU")


def _rows(b: Builder, a: Value, axis: Value) -> tuple[Array, int]:
    array = ravel(b, as_array(b, a)) if axis is None else as_array(b, a)
    along = axis_of(axis or 0, array.ndim)
    return moved_last(array, along), along


def _on_each_row(b: Builder, routine: str, *arrays: View, extra: tuple[Poly, ...] = ()) -> None:
    """The routine writes to the last array. All have contiguous rows."""
    with b.in_parallel(arrays[0].shape[:-1], routine) as index:
        rows = [array.address(index, written=array is arrays[-1]) for array in arrays]
        b.emit(ir.Run(ir.call(routine, arrays[0].shape[-1], *rows, *extra)))


@lowers(np.sort)
def sort(b: Builder, a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Array:
    require_host(b, "sorting")
    b.note("sorting by the C++ library")
    rows, along = _rows(b, a, axis)
    ordered = copy_of(b, rows)
    _on_each_row(b, "sort", ordered)
    return moved_back(ordered, along)


@lowers(np.argsort)
def argsort(b: Builder, a: Value, axis: Value = -1, kind: Value = None, *, stable: Value = None) -> Array:
    require_host(b, "sorting")
    b.note("sorting by the C++ library")
    rows, along = _rows(b, a, axis)
    order = allocate(b, rows.shape, INDEX)
    _on_each_row(b, "argsort", copy_of(b, rows), order)
    return moved_back(order, along)


@lowers(np.searchsorted)
def searchsorted(b: Builder, a: Value, v: Value, side: Value = "left") -> Value:
    table = in_memory(b, as_array(b, a))
    is_right = Poly.of(int(side == "right"))

    def position(value: Scalar) -> Scalar:
        return Scalar(
            ir.call("searchsorted", table.shape[0], table.address(), *table.strides, value.expr, is_right),
            INDEX,
        )

    return elementwise(b, position, v)


@lowers(fft.transform_rows)
def transform_rows(b: Builder, rows: Array, sign: int) -> Array:
    """The library does the rest of np.fft: the axes, the lengths and the scaling."""
    require_host(b, "np.fft")
    b.note("FFT supplied by pybench")
    _on_each_row(b, "fft", spectra := copy_of(b, rows), extra=(Poly.of(sign),))
    return spectra
