"""Factorisations, through LAPACK."""

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, ufunc, unwrapped
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.ir import DType, Shape
from pybench.runners.adapters.dace.lowering.library.routines import require_host
from pybench.runners.adapters.dace.lowering.library.table import lowers
from pybench.runners.adapters.dace.lowering.memory import allocate, copy_of
from pybench.runners.adapters.dace.lowering.scalars import FLOAT
from pybench.runners.adapters.dace.lowering.sizes import at_most, broadcast_shapes
from pybench.runners.adapters.dace.lowering.values import Array, Value, View, constant
from pybench.runners.adapters.dace.lowering.views import arranged, stretched
from pybench.runners.compiler.analyses.polynomial import Poly


class _Factorisation:
    """As in NumPy, the work is done in double precision, on a copy of a stack of matrices."""

    def __init__(self, b: Builder, a: Value, *others: Array) -> None:
        require_host(b, "np.linalg")
        b.note("np.linalg by LAPACK")
        given = as_array(b, a)
        dtypes = [x.dtype if x.dtype.kind in "fc" else FLOAT for x in (given, *others)]
        self.b, self.dtype = b, np.result_type(*dtypes)
        self.working = np.result_type(self.dtype, FLOAT)
        self.batch = broadcast_shapes(b, *(x.shape[:-2] for x in (given, *others)))
        self.rows, self.columns = given.shape[-2:]
        self.matrix = self.copied(given)

    def copied(self, array: Array) -> View:
        return copy_of(self.b, stretched(self.b, array, (*self.batch, *array.shape[-2:])), self.working)

    def new(self, *shape: Poly, dtype: DType | None = None) -> View:
        return allocate(self.b, (*self.batch, *shape), dtype or self.working, dense=True)

    def run(self, routine: str, sizes: Shape, *arrays: View) -> None:
        with self.b.in_order(self.batch) as index:
            pointers = [array.address(index, written=True) for array in (self.matrix, *arrays)]
            self.b.emit(ir.Run(ir.call(f"lapack_{routine}", *sizes, *pointers)))

    def result(self, array: Array) -> Value:
        precision = self.dtype if array.dtype.kind == "c" else np.zeros((), self.dtype).real.dtype
        return unwrapped(as_array(self.b, array, precision))


@lowers(np.linalg.solve)
def solve(b: Builder, a: Value, rhs: Value) -> Value:
    given = as_array(b, rhs)
    sides = arranged(given, [0, None]) if given.ndim == 1 else given
    work = _Factorisation(b, a, sides)
    solution = work.copied(sides)
    work.run("solve", solution.shape[-2:], solution)
    return work.result(arranged(solution, range(solution.ndim - 1)) if given.ndim == 1 else solution)


@lowers(np.linalg.cholesky)
def cholesky(b: Builder, a: Value) -> Value:
    work = _Factorisation(b, a)
    work.run("cholesky", (work.rows,))
    return work.result(work.matrix)


@lowers(np.linalg.slogdet)
def slogdet(b: Builder, a: Value) -> Value:
    work = _Factorisation(b, a)
    sign, logarithm = work.new(), work.new(dtype=FLOAT)
    work.run("slogdet", (work.rows,), sign, logarithm)
    return work.result(sign), work.result(logarithm)


@lowers(np.linalg.det)
def det(b: Builder, a: Value) -> Value:
    sign, logarithm = slogdet(b, a)
    return ufunc(b, np.multiply, sign, ufunc(b, np.exp, logarithm))


@lowers(np.linalg.eigh)
def eigh(b: Builder, a: Value, UPLO: Value = "L") -> Value:
    work = _Factorisation(b, a)
    values = work.new(work.rows, dtype=FLOAT)
    work.run("eigh", (work.rows, Poly.of(ord(UPLO))), values)
    return work.result(values), work.result(work.matrix)


@lowers(np.linalg.eigvalsh)
def eigvalsh(b: Builder, a: Value, UPLO: Value = "L") -> Value:
    return eigh(b, a, UPLO)[0]


@lowers(np.linalg.qr)
def qr(b: Builder, a: Value, mode: Value = "reduced") -> Value:
    if mode not in ("reduced", "r"):
        raise Inexpressible("only the reduced QR factorisation is lowered. Leave the mode out")
    work = _Factorisation(b, a)
    rank = at_most(b, work.columns, work.rows)
    q, r = work.new(work.rows, rank), work.new(rank, work.columns)
    work.run("qr", (work.rows, work.columns), q, r)
    return work.result(r) if mode == "r" else (work.result(q), work.result(r))


@lowers(np.linalg.svd)
def svd(b: Builder, a: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    work = _Factorisation(b, a)
    rank = at_most(b, work.columns, work.rows)
    job = (
        "N"
        if not constant(compute_uv, "compute_uv")
        else "A"
        if constant(full_matrices, "full_matrices")
        else "S"
    )
    across, down = (work.rows, work.columns) if job == "A" else (rank, rank)
    u, s, vt = work.new(work.rows, across), work.new(rank, dtype=FLOAT), work.new(down, work.columns)
    work.run("svd", (work.rows, work.columns, Poly.of(ord(job))), u, s, vt)
    return work.result(s) if job == "N" else (work.result(u), work.result(s), work.result(vt))
