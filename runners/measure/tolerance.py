"""Finds the values of an output that lie beyond the ordinary tolerance. docs/measuring.md has the rule."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from pybench.runners.measure.outputs import Pair

# By the bytes of a real number. Reordered sums and fused multiply-adds stay far inside these. Float32
# arithmetic on float64 data does not.
_RTOLS = {2: 1e-2, 4: 1e-4, 8: 1e-9}
_LEAST_RTOL = 1e-11
_CHUNK = 1 << 16  # elements compared at a time, so that checking a right answer needs no memory to speak of
_SAMPLED, _SCATTER = 4096, 2_654_435_761  # a prime step, which falls in with no array's rows
_GAP = 1e3  # between neighbours in size: what lies above such a gap is of another kind, as a sentinel is


@dataclass(frozen=True)
class Mismatch:
    pair: Pair
    places: np.ndarray
    """In the flattened output."""
    errors: np.ndarray
    """At those places. Infinite where there is no distance to give, as from a NaN."""

    def __str__(self) -> str:
        name, expected, actual = self.pair
        worst, error = np.unravel_index(self.places[self.errors.argmax()], expected.shape), self.errors.max()
        count = f" in {self.places.size:,} of {expected.size:,} values"
        place = f"{count}; worst at [{', '.join(map(str, worst))}]" if expected.ndim else ""
        size = f" (off by {error:.3g})" if np.isfinite(error) else ""
        return f"{name} differs from NumPy{place}: {actual[worst]} instead of {expected[worst]}{size}"


def mismatch(pair: Pair, rtol: float | None, atol: float | None) -> Mismatch | None:
    chunks = list(_chunks_beyond(pair, rtol, atol))
    return Mismatch(pair, *map(np.concatenate, zip(*chunks, strict=True))) if chunks else None


def differs(pair: Pair, rtol: float | None, atol: float | None) -> bool:
    """As `mismatch`, but it stops at the first."""
    return any(_chunks_beyond(pair, rtol, atol))


def _chunks_beyond(
    pair: Pair, rtol: float | None, atol: float | None
) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    expected, actual = pair.expected.reshape(-1), pair.actual.reshape(-1)
    for start in range(0, expected.size, _CHUNK):
        left, right = expected[start : start + _CHUNK], actual[start : start + _CHUNK]
        if np.array_equal(left, right):
            continue
        rtol = default_rtol(expected.dtype) if rtol is None else rtol
        atol = _floor(expected, rtol) if atol is None else atol
        errors = _errors_beyond(left, right, rtol, atol)
        if (places := np.flatnonzero(errors)).size:
            yield start + places, errors[places]


def default_rtol(dtype: np.dtype[Any]) -> float:
    return _RTOLS[min(np.finfo(dtype).dtype.itemsize, 8)] if dtype.kind in "fc" else 0.0


def rtol_for_sums(dtype: np.dtype[Any], terms: float) -> float:
    """Less than the default where even the worst order of summing that many terms needs less."""
    worst = terms * float(np.finfo(dtype).eps) if dtype.kind in "fc" else 0.0
    is_double = default_rtol(dtype) == _RTOLS[8]
    return min(max(worst, _LEAST_RTOL), _RTOLS[8]) if is_double else default_rtol(dtype)


def typical_size(values: np.ndarray) -> float:
    """The median size of the ordinary values: zeros aside, and outliers too, however many they are."""
    count = min(values.size, _SAMPLED)
    sample = np.abs(values.flat[np.arange(count) * _SCATTER % max(values.size, 1)]).astype(float)
    finite = sample[np.isfinite(sample)]
    sizes = np.sort(finite[finite > 0])
    if sizes.size < max(min(values.size, 2), finite.size // 10, 1):
        return 0.0  # all but a few are zero, and those few may be the outliers
    gaps = np.flatnonzero(sizes[1:] / _GAP > sizes[:-1])
    last = next((gap for gap in gaps if gap >= sizes.size // 100), sizes.size - 1)
    return float(sizes[last // 2])


def largest_size(values: np.ndarray) -> float:
    return float(np.max(np.abs(values), where=np.isfinite(values), initial=0))


def _floor(expected: np.ndarray, rtol: float) -> float:
    """A value near zero carries the rounding of the terms that cancelled in it. XLA flushes subnormals."""
    if expected.dtype.kind not in "fc":
        return 0.0
    has_ordinary_values = (typical := typical_size(expected)) > (tiny := float(np.finfo(expected.dtype).tiny))
    return max(rtol * typical, tiny if has_ordinary_values and rtol else 0.0)


def _errors_beyond(expected: np.ndarray, actual: np.ndarray, rtol: float, atol: float) -> np.ndarray:
    """Each value's error where it is too large, else 0. NaN and infinity must match exactly."""
    unequal = expected != actual
    if expected.dtype.kind not in "iufc":
        return np.where(unequal, np.inf, 0.0)
    if expected.dtype.kind in "iu":
        # Float64 cannot tell neighbouring large integers apart, so a difference counts as at least 1.
        return np.where(unequal, np.maximum(np.abs(expected.astype(float) - actual.astype(float)), 1), 0.0)
    with np.errstate(all="ignore"):
        error = np.abs(expected - actual).astype(float)
        close = np.isfinite(error) & (error <= atol + rtol * np.abs(expected).astype(float))
    agrees = close | ~unequal | (np.isnan(expected) & np.isnan(actual))
    return np.where(agrees, 0.0, np.where(np.isnan(error), np.inf, error))
