"""The operations that every back end provides itself, beside operators, ufuncs and indexing."""

_BY_PURPOSE = {
    "allocating": "empty zeros ones full empty_like zeros_like ones_like full_like",
    "converting": "array asarray ascontiguousarray copy astype real imag",
    "rearranging": "reshape ravel transpose squeeze",
    "combining": "where dot einsum",
    "asking": "shape ndim size result_type isscalar iscomplexobj finfo iinfo",
}

CORE_OPERATIONS = frozenset(
    ["ufunc.at", *(f"np.{name}" for names in _BY_PURPOSE.values() for name in names.split())]
)
