"""Where Pythran's own function is used: it gives NumPy's answers there, and is no slower than ours."""

import numpy as np

from pybench.runners.adapters.source.library.numba_functions import median_or_nan
from pybench.runners.adapters.source.library.registry import Native, by_name, has_number, not_int64, own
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


_WHOLE = ("plain", "lazy")
OWN = by_name(
    {
        "arange": Native(unless=not_int64),
        "eye identity": Native(),
        "roll": Native(ranks=[1], layouts=_WHOLE),
        "sum": Native("axis", "if"),
        "prod": Native(kinds="if"),
        "max amax min amin": Native("axis", "i"),
        "any all": Native(kinds="b"),
        "argmax argmin": Native(kinds="i", ranks=[1]),
        "cumsum cumprod": Native(kinds="if", ranks=[1]),
        "mean": Native("axis", "f"),
        "median": Native(kinds="f", layouts=_WHOLE, through=median_or_nan),
        "bincount": Native(kinds="i"),
        "sort": Native("axis", "iuf", [1], narrow=True, through=_sort),
        "argsort": Native(kinds="f", ranks=[1], narrow=True, layouts=_WHOLE, through=_argsort),
        "dot": Native(kinds="fc", ranks=[1, 2], narrow=True, layouts=_WHOLE, unless=has_number),
        "fft.fft": Native("n axis norm", "fc", layouts=_WHOLE, unless=_has_norm, through=_fft),
        "fft.ifft": Native("n axis norm", "fc", layouts=_WHOLE, unless=_has_norm, through=_ifft),
        "fft.rfft": Native("n axis norm", "f", layouts=_WHOLE, unless=_has_norm, through=_rfft),
        "fft.irfft": Native("n axis norm", "c", layouts=_WHOLE, unless=_has_norm, through=_irfft),
    }
)
