"""Where Pythran's own function is used: it gives NumPy's answers there, and is no slower than ours."""

from dataclasses import replace

import numpy as np

from pybench.runners.adapters.source.library import linear_algebra
from pybench.runners.adapters.source.library.numba_functions import median_or_nan
from pybench.runners.adapters.source.library.registry import (
    Native,
    by_name,
    has_number,
    not_int64,
    own,
    second_is_no_number,
)
from pybench.runners.compiler.library.registry import Value
from pybench.runners.compiler.library.sorting import stable_order


def _has_nan(a: Value) -> Value:
    """Without a branch, so that it is vectorised."""
    count = 0
    for i in range(len(a)):
        count += int(a[i] != a[i])
    return count > 0


def _sort(a: Value, axis: Value = -1) -> Value:
    """Pythran's sorts can leave the array when they compare NaN with NaN."""
    if a.dtype.kind != "f":
        return np.ascontiguousarray(own(np.sort, a))
    numbers, count = np.empty_like(a), 0
    for i in range(len(a)):
        numbers[i] = a[i] if a[i] == a[i] else np.inf
        count += int(a[i] == a[i])
    out = np.ascontiguousarray(own(np.sort, numbers))
    for i in range(count, len(a)):
        out[i] = np.nan
    return out


def _argsort(a: Value) -> Value:
    return stable_order(a) if _has_nan(a) else np.ascontiguousarray(own(np.argsort, a))


def _roll(a: Value, shift: Value) -> Value:
    """Pythran's is wrong for a shift of more than the length, backwards."""
    return own(np.roll, a, shift % max(len(a), 1))


def _fft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return own(np.fft.fft, a, a.shape[axis] if n is None else n, axis % a.ndim)


def _ifft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return own(np.fft.ifft, a, a.shape[axis] if n is None else n, axis % a.ndim)


def _rfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return own(np.fft.rfft, a, a.shape[axis] if n is None else n, axis % a.ndim)


def _irfft(a: Value, n: Value = None, axis: Value = -1, norm: Value = None) -> Value:
    return own(np.fft.irfft, a, 2 * (a.shape[axis] - 1) if n is None else n, axis % a.ndim)


def _has_norm(given: Value) -> bool:
    return getattr(given.get("norm"), "value", None) is not None


_WHOLE = Native(kinds="bif", layouts=("plain", "whole"))
_FLOATS, _VECTORS = replace(_WHOLE, kinds="f"), replace(_WHOLE, ranks=[1])
_TRANSFORM = replace(_WHOLE, options="n axis norm", kinds="fc", unless=_has_norm)
_MATRICES = Native(kinds="f", ranks=[2], narrow=True)
OWN = by_name(
    {
        "arange": Native(unless=not_int64),
        "eye identity tri indices": Native("M k"),
        "prod": Native(kinds="if"),
        "any all": Native(kinds="b"),
        "argmax argmin": Native(kinds="i", ranks=[1]),
        "cumsum cumprod": Native(kinds="if", ranks=[1]),
        "bincount": Native(kinds="i"),
        "flatnonzero nonzero argwhere": _WHOLE,
        "fix round around nan_to_num isposinf isneginf": _FLOATS,
        "angle isreal iscomplex": replace(_WHOLE, kinds="c"),
        "roll": replace(_VECTORS, kinds="bifc", unless=second_is_no_number, through=_roll),
        "repeat tile": replace(_VECTORS, unless=second_is_no_number),
        "append array_equal interp": replace(_VECTORS, kinds="f", unless=has_number),
        "concatenate hstack vstack stack": replace(_VECTORS, layouts=["plain"]),
        "diag tril triu": replace(_WHOLE, options="k", ranks=[2]),
        "fill_diagonal": Native(kinds="if", layouts=["plain"], unless=second_is_no_number),
        "ptp": replace(_WHOLE, kinds="i"),
        "searchsorted": replace(_VECTORS, options="side", kinds="i", unless=has_number),
        "median": replace(_FLOATS, through=median_or_nan),
        "sort": Native("axis", "iuf", [1], narrow=True, through=_sort),
        "argsort": replace(_FLOATS, ranks=[1], narrow=True, through=_argsort),
        "dot": replace(_WHOLE, kinds="fc", ranks=[1, 2], narrow=True, unless=has_number),
        "linalg.solve": replace(_MATRICES, kinds="fc", ranks=[1, 2], through=linear_algebra.lapack_solve),
        "linalg.cholesky": replace(_MATRICES, kinds="fc", through=linear_algebra.lapack_cholesky),
        "linalg.qr": replace(_MATRICES, through=linear_algebra.lapack_qr),
        "linalg.eigvalsh": replace(_MATRICES, through=linear_algebra.lapack_eigvalsh),
        "linalg.svd": replace(
            _MATRICES, options="full_matrices compute_uv", through=linear_algebra.lapack_singular_values
        ),
        "fft.fft": replace(_TRANSFORM, through=_fft),
        "fft.ifft": replace(_TRANSFORM, through=_ifft),
        "fft.rfft": replace(_TRANSFORM, kinds="f", through=_rfft),
        "fft.irfft": replace(_TRANSFORM, kinds="c", through=_irfft),
    }
)

NOT_USED = {
    "ours only indexes or transposes, so that the rules know the result for a view": "atleast_1d atleast_2d "
    "atleast_3d expand_dims flip fliplr flipud rollaxis swapaxes split array_split",
    "ours is one assignment or a call of Pythran's own, or of the kernel's function": "broadcast_to "
    "copyto inner vdot fft.fftn isrealobj fromfunction vectorize",
    "wrong for NaN, or where all is infinite": "clip nanmax nanmin nanargmax nanargmin "
    "unique union1d intersect1d unwrap",
    "wrong for negative indices": "take put insert delete",
    "wrong for ties": "digitize lexsort",
    "wrong for some lengths, or where a length of 1 is broadcast": "trace diff ediff1d convolve correlate "
    "allclose cross diagflat setdiff1d trim_zeros resize",
    "does not compile, or raises, for some of NumPy's forms": "select linalg.matrix_power "
    "unravel_index place putmask",
    "measured to take 3 to 4 times as long, on 50,000 elements": "isclose linspace logspace",
    "no faster, and longer to build": "diagonal rot90",
}
"""Pythran has these too."""
