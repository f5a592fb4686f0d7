"""Where Numba's own function is used: it gives NumPy's answers there, and is no slower than ours."""

import numpy as np

from pybench.runners.adapters.source.library.registry import (
    Native,
    by_name,
    has_number,
    not_int64,
    own,
    second_is_no_number,
)
from pybench.runners.compiler.analyses.value_types import Array, Scalar, is_known
from pybench.runners.compiler.library.registry import Value


def median_or_nan(a: Value) -> Value:
    """Neither compiler's median looks for NaN."""
    for value in a.ravel():
        if value != value:
            return np.nan
    return float(own(np.median, a))


def _singular_values(a: Value, full_matrices: Value = True, compute_uv: Value = True) -> Value:
    return own(np.linalg.svd, a, full_matrices) if compute_uv else own(np.linalg.svd, a, False)[1]


def _least_squares(a: Value, b: Value, rcond: Value = None) -> Value:
    """Numba's default cutoff is the one that NumPy has given up."""
    cutoff = float(np.finfo(a.dtype).eps) * max(a.shape) if rcond is None else float(rcond)
    return own(np.linalg.lstsq, a, b, cutoff)


def _has_unknown_bound(given: Value) -> bool:
    """It might be NaN."""
    bounds = [given.get("a_min"), given.get("a_max")]
    return not isinstance(given["a"], Array) or not all(isinstance(x, Scalar) and is_known(x) for x in bounds)


def _has_other_parts(given: Value) -> bool:
    """Numba joins only a tuple of arrays of one rank."""
    return len({getattr(part, "ndim", 0) for part in getattr(next(iter(given.values())), "items", ())}) != 1


def _has_other_ends(given: Value) -> bool:
    return not all(isinstance(given[end], Scalar) and given[end].dtype == float for end in ("start", "stop"))


_ANY = "biufc"
OWN = by_name(
    {
        "concatenate stack vstack hstack column_stack dstack": Native(
            "axis", _ANY, narrow=True, unless=_has_other_parts
        ),
        "diag asfortranarray broadcast_to lib.stride_tricks.sliding_window_view": Native(
            "k", _ANY, narrow=True
        ),
        "arange": Native("stop step", unless=not_int64),
        "eye identity resize roll flatnonzero nonzero argwhere": Native(),
        "hanning hamming blackman math:gcd :round": Native(),
        "tri tril_indices triu_indices": Native("M k m"),
        "tril triu": Native("k", ranks=[2]),
        "trace": Native("offset", "ifc", [2]),
        "repeat": Native(ranks=[1]),
        "prod any all": Native(kinds="bif"),
        "argmax argmin": Native(kinds="biuf", narrow=True),
        "cumsum cumprod": Native(kinds="ifc"),
        "nanmean nanvar nanstd nanprod nancumsum": Native(kinds="if"),
        "quantile percentile nanquantile nanpercentile nanmedian convolve correlate interp": Native(
            kinds="f"
        ),
        "median": Native(kinds="f", through=median_or_nan),
        "bincount": Native(kinds="i"),
        "diff": Native(kinds="if", ranks=[1]),
        "sort": Native(kinds="biuf", ranks=[1], narrow=True),
        "argsort": Native(kinds="f", ranks=[1], narrow=True),
        "searchsorted": Native("side", "if"),
        "digitize": Native("right", "f"),
        "unique": Native(kinds="iuf", narrow=True),
        "dot": Native(
            kinds="fc", ranks=[1, 2], narrow=True, layouts=("plain", "whole", "rows"), unless=has_number
        ),
        "nanmax nanmin nanargmax nanargmin ptp nan_to_num sinc append array_equal diagflat": Native(
            kinds="f"
        ),
        "angle isreal iscomplex": Native(kinds="c"),
        "delete partition argpartition": Native(kinds="if", ranks=[1], unless=second_is_no_number),
        "clip": Native("a_min a_max", "f", unless=_has_unknown_bound),
        "cross": Native(kinds="f"),
        "isin": Native(kinds="i", unless=has_number),
        "trim_zeros": Native(kinds="if", ranks=[1]),
        "linspace logspace geomspace": Native("num", unless=_has_other_ends),
        "linalg.matrix_power": Native(kinds="fc", ranks=[2]),
        "linalg.solve linalg.inv linalg.det linalg.slogdet linalg.cholesky linalg.qr linalg.eigvalsh "
        "linalg.matrix_rank linalg.cond linalg.pinv": Native("rcond", "fc", [1, 2], narrow=True),
        "linalg.svd": Native("full_matrices compute_uv", "fc", [2], narrow=True, through=_singular_values),
        "linalg.lstsq": Native("rcond", "fc", [1, 2], narrow=True, through=_least_squares),
    }
)

NOT_USED = {
    "ours only indexes or transposes, so that the rules know the result for a view": "atleast_1d atleast_2d "
    "atleast_3d expand_dims flip fliplr flipud moveaxis swapaxes split array_split hsplit vsplit",
    "ours is a call of Numba's own": "broadcast_arrays isrealobj tril_indices_from triu_indices_from vdot "
    "union1d intersect1d setdiff1d",
    "measured to take 1.25 to 7 times as long, on 50,000 elements": "allclose isclose round around average "
    "bartlett ediff1d extract indices isposinf isneginf kron take trapezoid corrcoef cov insert select "
    "polynomial.polynomial.polyval unwrap vander",
    "little or no faster, and takes seconds longer to build": "fill_diagonal rot90",
    "ours is a gather, which the rules fuse with what reads it": "take_along_axis",
    "ours can be worked out when compiling": "broadcast_shapes",
    "does not check a value's bin against the edges, as NumPy does": "histogram",
}
"""Numba has these too."""
