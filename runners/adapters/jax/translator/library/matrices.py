"""Matrix functions for sides whose length varies, as those of `A[k:, k:]` do."""

import string
from functools import partial
from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.affine import emit, floor_divide, maximum, minimum
from pybench.runners.adapters.jax.translator.geometry import (
    Extent,
    broadcast,
    length_of,
    limit_of,
    validity,
    window_of,
)
from pybench.runners.adapters.jax.translator.indexing import get_item
from pybench.runners.adapters.jax.translator.library.creation import counting
from pybench.runners.adapters.jax.translator.library.registry import rule, varying_rule
from pybench.runners.adapters.jax.translator.library.shared import written_out
from pybench.runners.adapters.jax.translator.storage import Dense
from pybench.runners.adapters.jax.translator.ufuncs import apply_ufunc
from pybench.runners.adapters.jax.translator.values import (
    Array,
    Scalar,
    as_array,
    as_scalar,
    cast,
    common_dtype,
    data_of,
    from_index,
    wrap,
)
from pybench.runners.compiler.analyses.subscripts import WHOLE
from pybench.runners.compiler.library.subscripts import parse_subscripts


@rule(np.eye)
def eye(*args: Any, **keywords: Any) -> Any:
    is_computed = any(isinstance(size, Scalar) for size in args[:2])
    return written_out("np.eye", list(args), keywords) if is_computed else NotImplemented


rule(np.identity)(lambda n, dtype=float: eye(n, dtype=dtype))


@rule(np.roll)
def roll_far(a: Any, shift: Any, axis: int | None = None) -> Any:
    """JAX keeps only 32 bits of a shift."""
    if not isinstance(shift, Scalar) or not isinstance(axis, int | None):
        return NotImplemented
    data = as_array(a).read()
    return wrap(jnp.roll(data, cast(shift.data, np.int64) % max(np.size(data, axis), 1), axis))


@varying_rule(np.roll)
def roll(a: Array, shift: Any, axis: int | None = None) -> Any:
    if (axis is None and a.ndim > 1) or isinstance(shift, tuple | list):
        return NotImplemented
    axis = (axis or 0) % a.ndim
    length = length_of(a.shape[axis])
    sources = apply_ufunc(np.remainder, apply_ufunc(np.subtract, counting(length), shift), from_index(length))
    return get_item(a, (*[WHOLE] * axis, sources))


@varying_rule(np.einsum)
def einsum(subscripts: Any, *operands: Any, optimize: Any = False) -> Any:
    """Zeros in the padding add nothing to a sum of products."""
    if not isinstance(subscripts, str):
        return NotImplemented
    arrays = list(map(as_array, operands))
    inputs, wanted = parse_subscripts(subscripts, [array.ndim for array in arrays])
    given, pairs = ",".join(inputs), list(zip(inputs, arrays, strict=True))
    extents: dict[str, Extent] = {}
    for letters, array in pairs:
        for letter, extent in zip(letters, array.shape, strict=True):
            (extents[letter],) = broadcast([extents.get(letter, 1)], [extent])
    dtype, parts = common_dtype(*arrays), []
    for letters, array in pairs:
        shape = [1 if own == 1 else extents[letter] for letter, own in zip(letters, array.shape, strict=True)]
        data, valid = cast(array.read(window_of(shape)), dtype), validity(shape, window_of(shape))
        parts.append(data if valid is None else jnp.where(valid, data, jnp.zeros_like(data)))
    result = Array.padded(jnp.einsum(f"{given}->{wanted}", *parts), [extents[letter] for letter in wanted])
    return result if wanted else as_scalar(result)


@varying_rule(np.tensordot)
def tensordot(a: Any, b: Any, axes: Any = 2) -> Any:
    left, right = (
        list(string.ascii_lowercase[: as_array(a).ndim]),
        list(string.ascii_uppercase[: as_array(b).ndim]),
    )
    ours, theirs = (range(-axes, 0), range(axes)) if isinstance(axes, int) else map(np.atleast_1d, axes)
    for i, j in zip(ours, theirs, strict=True):
        right[j] = left[i]
    wanted = "".join(letter for letter in left + right if (letter in left) != (letter in right))
    return einsum(f"{''.join(left)},{''.join(right)}->{wanted}", a, b)


@varying_rule(np.convolve)
def convolve(a: Any, v: Any, mode: str = "full") -> Any:
    arrays = as_array(a), as_array(v)
    if (dtype := common_dtype(*arrays)).kind not in "fc":
        return NotImplemented
    parts = [cast(array.filled(0), dtype) for array in arrays]
    first, second = (length_of(array.shape[0]) for array in arrays)
    overhang = minimum(first, second) - 1
    start = {"full": 0, "same": floor_divide(overhang, 2), "valid": overhang}[mode]
    stop = first + second - 1 - {"full": 0, "same": overhang - start, "valid": overhang}[mode]
    return get_item(wrap(jnp.convolve(parts[0], parts[1])), slice(from_index(start), from_index(stop)))


def _of_square(twin: Any, a: Any, *sides: Any) -> Any:
    """The matrix is padded with the identity and the right side with zeros, which changes no answer."""
    matrix, others = as_array(a), list(map(as_array, sides))
    if matrix.ndim != 2 or any(other.ndim > 2 for other in others):
        return NotImplemented
    side = broadcast(matrix.shape[:1], matrix.shape[1:])
    shapes = [side * 2, *(side + other.shape[1:] for other in others)]
    parts = [matrix.filled(jnp.eye(limit_of(side[0])), shapes[0]), *(x.filled(0, shapes[-1]) for x in others)]
    result = twin(*(cast(part, common_dtype(matrix, *others, 0.0)) for part in parts))
    return Array.of(Dense(result), shapes[-1]) if result.ndim else wrap(result)


for _name in ("solve", "inv", "cholesky", "det"):
    varying_rule(getattr(np.linalg, _name))(partial(_of_square, getattr(jnp.linalg, _name)))


def _with_zero_rows(rows: Extent, array: Array, dtype: Any) -> Any:
    return cast(array.filled(0, [rows, *array.rearranged(range(1, array.ndim)).fixed_shape]), dtype)


@varying_rule(np.linalg.lstsq)
def least_squares(a: Any, b: Any, rcond: Any = None) -> Any:
    """Rows of zeros change no fit."""
    matrix, sides = as_array(a), as_array(b)
    (rows,), dtype = broadcast(matrix.shape[:1], sides.shape[:1]), common_dtype(matrix, sides, 0.0)
    data = _with_zero_rows(rows, matrix, dtype)
    count, columns = length_of(rows), data.shape[1]
    cutoff = np.finfo(dtype).eps * emit(maximum(count, columns)) if rcond is None else data_of(rcond)
    x, residuals, rank, singular = jnp.linalg.lstsq(data, _with_zero_rows(rows, sides, dtype), cutoff)
    residuals = jnp.atleast_1d(residuals)
    reported = jnp.where((rank == columns) & (emit(count) > columns), len(residuals), 0)
    return (
        wrap(x),
        get_item(wrap(residuals), slice(wrap(reported))),
        wrap(cast(rank, np.int32)),
        get_item(wrap(singular), slice(from_index(count))),
    )
