"""Where the shared library's definition is used although `jax.numpy` has the function.

It is also used wherever JAX lacks the function, or refuses the call.
"""

from typing import Any

from pybench.runners.adapters.jax.translator.tracing import current
from pybench.runners.compiler.library import lookup

_ALWAYS = {
    "JAX gives a copy where NumPy gives a view": "flip flipud fliplr rot90 split array_split hsplit vsplit",
    "JAX cannot write to an argument": "copyto fill_diagonal put putmask place put_along_axis",
    "the data decide the result's length": "flatnonzero argwhere extract compress trim_zeros "
    "union1d intersect1d setdiff1d",
    "JAX differs for infinities, or for bounds beyond the dtype": "modf clip",
    "JAX searches for each bin, even where they are equal": "histogram",
    "a part of the result can be computed without the rest": "take outer",
    "JAX would call the kernel's function on its own arrays": "fromfunction piecewise apply_along_axis",
    "JAX sorts floats slowly": "median quantile percentile",
    "JAX only raises": "fromiter",
}
_FOR_VARYING_LENGTHS = (
    "count_nonzero mean nanmedian nanquantile nanpercentile nanmax nanmin "
    "isin interp ptp average var std cov corrcoef nansum nanprod nancumsum nanmean nanvar nanstd "
    "nanargmax nanargmin inner vdot vecdot linalg.norm trace tril triu diff ediff1d trapezoid polyval "
    "polyfit diag append stack hstack vstack column_stack round around angle sinc nan_to_num isclose allclose"
)
"""JAX's own would see the padding."""

_NAMES = {
    False: {f"np.{name}" for names in _ALWAYS.values() for name in names.split()},
    True: {f"np.{name}" for names in (*_ALWAYS.values(), _FOR_VARYING_LENGTHS) for name in names.split()},
}


def is_preferred(name: str, varies: bool) -> bool:
    return name in _NAMES[varies]


def written_out(name: str, args: list[Any], keywords: dict[str, Any]) -> Any:
    interpreter = current().interpreter
    if not interpreter.frame.is_library:
        current().note(f"{name} written out")
    return interpreter.call(lookup.interpreted(lookup.definitions()[name]), args, keywords)
