"""Decides whether rounding alone explains a mismatch, from how far NumPy's own answer moves under it."""

from dataclasses import dataclass

import numpy as np

from pybench.runners.measure.tolerance import Mismatch, default_rtol, largest_size

# An error may be this many times the move. Chaos and the order of long sums need the generous factor; it is
# given only while a port that is 0.1% off would still fail.
_TIGHT, _GENEROUS = 8, 256
_HALF_A_THOUSANDTH = 5e-4
_MOST = 1e-2
"""Of the output's largest value. An answer that moves by more has nothing left to check."""


@dataclass(frozen=True)
class Widening:
    name: str
    tolerance: float
    largest: float
    is_notable: bool
    """Beyond the ordinary tolerance of the largest value, and so more than cancellation in small ones."""
    is_noise: bool = False
    """The output is itself a rounding error, as a residual is."""

    def __str__(self) -> str:
        widened = f"the tolerance of {self.name} was widened to ±{self.tolerance:.1e}"
        if self.is_noise:
            return f"warning: {widened}, since it is only rounding noise"
        share = f"{self.tolerance / self.largest:.1e} of its largest value"
        return "warning: " * self.is_notable + f"{widened} ({share}), since rounding moves NumPy's own answer"


def widening_for(found: Mismatch, moves: np.ndarray, scale: float, rtol: float | None) -> Widening | None:
    """`moves` are the output's, flattened. `scale` is that of the data; `rtol` is the kernel's own."""
    name, expected, _ = found.pair
    move, largest, usual = _pooled(found, moves), largest_size(expected), default_rtol(expected.dtype)
    allowed = np.clip(_HALF_A_THOUSANDTH * largest, _TIGHT * move, _GENEROUS * move)
    # A kernel's own rtol leaves room only for the last digits of the largest value, where terms cancelled.
    most = _MOST if rtol is None else min(rtol, _GENEROUS * float(np.finfo(expected.dtype).eps))
    allowed = np.minimum(allowed, most * largest)
    if np.all(found.errors <= allowed) and not _is_scaled(found, largest):
        tolerance = float(allowed.max())
        return Widening(name, tolerance, largest, is_notable=tolerance > usual * largest)
    allowed = np.minimum(_GENEROUS * move, usual * scale)
    if rtol is None and _TIGHT * np.median(move) > _MOST * largest and np.all(found.errors <= allowed):
        return Widening(name, float(allowed.max()), largest, is_notable=True, is_noise=True)
    return None


def is_hopeless(found: Mismatch, scale: float) -> bool:
    """Whether no move, however large, could explain it."""
    expected = found.pair.expected
    return bool(
        found.errors.max() > max(_MOST * largest_size(expected), default_rtol(expected.dtype) * scale)
    )


def is_too_sensitive(found: Mismatch, moves: np.ndarray) -> bool:
    """Whether NumPy differs from itself about as much as the framework does."""
    move = _pooled(found, moves)
    is_large = _TIGHT * move.max() > _HALF_A_THOUSANDTH * largest_size(found.pair.expected)
    return bool(is_large and np.median(found.errors) <= _TIGHT * np.median(move))


def _pooled(found: Mismatch, moves: np.ndarray) -> np.ndarray:
    """One value may stand still by chance. It borrows only from the other suspects, never from an outlier."""
    own = moves[found.places]
    return np.asarray(np.maximum(own, np.quantile(own, 0.5, method="lower")))


def _is_scaled(found: Mismatch, largest: float) -> bool:
    """Rounding errors have no common direction, so an answer that is too large throughout shows in noise."""
    expected = found.pair.expected[np.isfinite(found.pair.expected)] / largest
    actual = found.pair.actual[np.isfinite(found.pair.expected)] / largest
    return bool(
        abs(np.vdot(expected, actual - expected)) > _HALF_A_THOUSANDTH * abs(np.vdot(expected, expected))
    )
