"""CSR and CSC matrices. Unlike the rest of the library, this class is translated as a user's would be."""

import sys
from dataclasses import dataclass

import numpy as np

from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.objects.stand_ins import surely


def stand_in(value: Value) -> "Compressed | None":
    """It shares the matrix's arrays."""
    sparse = sys.modules.get("scipy.sparse")
    if not (sparse and sparse.issparse(value) and value.format in ("csr", "csc") and value.ndim == 2):
        return None
    kind = "matrix" if sparse.isspmatrix(value) else "array"
    return Compressed(value.data, value.indices, value.indptr, value.shape, value.format, kind)


@dataclass
class Compressed:
    stands_for = object

    data: Value
    indices: Value
    indptr: Value
    shape: Value
    format: str
    kind: str
    """For a matrix, `*` is the matrix product."""

    @property
    def ndim(self) -> Value:
        return 2

    @property
    def dtype(self) -> Value:
        return self.data.dtype

    @property
    def nnz(self) -> Value:
        return int(self.indptr[-1])

    @property
    def T(self) -> Value:
        shape, other = (self.shape[1], self.shape[0]), "csc" if self.format == "csr" else "csr"
        return Compressed(self.data, self.indices, self.indptr, shape, other, self.kind)

    def transpose(self) -> Value:
        return self.T

    def dot(self, other: Value) -> Value:
        return self @ other

    def __matmul__(self, other: Value) -> Value:
        out = np.zeros((self.shape[0], *other.shape[1:]), np.result_type(self.data, other))
        if self.format == "csr":
            _gather(self.data, self.indices, self.indptr, other, out)
        else:
            _scatter(self.data, self.indices, self.indptr, other, out)
        return out

    def __rmatmul__(self, other: Value) -> Value:
        return (self.T @ np.ascontiguousarray(other.T)).T

    def __mul__(self, other: Value) -> Value:
        if surely(np.ndim(other) == 0):
            return self._with_values(self.data * other)
        return self._as_matrix() @ other

    def __rmul__(self, other: Value) -> Value:
        return self * other if surely(np.ndim(other) == 0) else other @ self._as_matrix()

    def __truediv__(self, divisor: Value) -> Value:
        return self._with_values(self.data / float(divisor))

    def __neg__(self) -> Value:
        return self._with_values(-self.data)

    def diagonal(self) -> Value:
        out = np.zeros(min(self.shape[0], self.shape[1]), self.data.dtype)
        for i in range(len(out)):
            for k in range(self.indptr[i], self.indptr[i + 1]):
                if self.indices[k] == i:
                    out[i] += self.data[k]
        return out

    def tocsr(self) -> Value:
        if self.format != "csr":
            raise NotImplementedError("compiled code cannot convert a sparse matrix. Convert it beforehand")
        return self

    def original(self) -> Value:
        """For one that is returned. This runs as ordinary Python."""
        kind = getattr(sys.modules["scipy.sparse"], f"{self.format}_{self.kind}")
        return kind((self.data, self.indices, self.indptr), self.shape)

    def _with_values(self, data: Value) -> Value:
        return Compressed(data, self.indices, self.indptr, self.shape, self.format, self.kind)

    def _as_matrix(self) -> Value:
        if self.kind != "matrix":
            raise NotImplementedError("only the matrix product of a sparse array can be compiled. Use @")
        return self


def _gather(data: Value, indices: Value, indptr: Value, x: Value, out: Value) -> None:
    for i in range(len(out)):
        if x.ndim == 1:
            total = out[i]
            for k in range(indptr[i], indptr[i + 1]):
                total += data[k] * x[indices[k]]
            out[i] = total
        else:
            for k in range(indptr[i], indptr[i + 1]):
                out[i] += data[k] * x[indices[k]]


def _scatter(data: Value, indices: Value, indptr: Value, x: Value, out: Value) -> None:
    for j in range(len(x)):
        for k in range(indptr[j], indptr[j + 1]):
            out[indices[k]] += data[k] * x[j]
