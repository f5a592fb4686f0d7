"""Where Numba's own function is used: it gives NumPy's answers there, and is no slower than ours."""

import numpy as np

from pybench.runners.adapters.source.library.registry import Native, by_name, has_number, not_int64, own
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


_ANY = "biufc"
OWN = by_name(
    {
        "concatenate stack vstack hstack column_stack dstack": Native("axis", _ANY, narrow=True),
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
        "sum": Native("axis", "if"),
        "prod any all count_nonzero": Native(kinds="bif"),
        "max amax min amin argmax argmin": Native(kinds="biuf", narrow=True),
        "cumsum cumprod": Native(kinds="ifc"),
        "mean var std nansum nanmean nanvar nanstd nanprod nancumsum": Native(kinds="if"),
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
        "dot": Native(kinds="fc", ranks=[1, 2], narrow=True, unless=has_number),
        "outer": Native(kinds="ifc", narrow=True),
        "cross": Native(kinds="f"),
        "linalg.norm": Native(kinds="fc", ranks=[1, 2]),
        "linalg.matrix_power": Native(kinds="fc", ranks=[2]),
        "linalg.solve linalg.inv linalg.det linalg.slogdet linalg.cholesky linalg.qr linalg.eigvalsh "
        "linalg.matrix_rank linalg.cond linalg.pinv": Native("rcond", "fc", [1, 2], narrow=True),
        "linalg.svd": Native("full_matrices compute_uv", "fc", [2], narrow=True, through=_singular_values),
        "linalg.lstsq": Native("rcond", "fc", [1, 2], narrow=True, through=_least_squares),
    }
)
