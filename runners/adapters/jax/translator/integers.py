"""Python's integers, in 64 bits. They wrap, which a later `& mask` or `% 2**n` makes right again.

One that is known not to be negative and may need all 64 bits, as a hash does, is unsigned.
"""

from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.tracing import Untranslatable
from pybench.runners.adapters.jax.translator.values import Scalar, cast, data_of, dtype_of, origins_of

_MAY_BE_NEGATIVE = {np.subtract, np.negative, np.invert}


def is_wide(value: Any) -> bool:
    return value >= 2**63 or value < -(2**63) if type(value) is int else dtype_of(value) == np.uint64


def apply_to_wide(ufunc: np.ufunc, *operands: Any) -> Scalar:
    if ufunc is np.remainder and type(operands[1]) is int and operands[1] == 2**64:
        return Scalar(cast(data_of(operands[0]), np.uint64), True, origins_of(operands))
    constants = [operand for operand in operands if type(operand) is int]
    if any(not -(2**63) <= constant < 2**64 for constant in constants):
        raise Untranslatable(
            "this integer needs more than 64 bits. Use a float, or keep it small with % or &"
        )
    dtype = np.float64 if ufunc is np.divide else np.uint64
    result = getattr(jnp, ufunc.__name__)(*(cast(data_of(operand), dtype) for operand in operands))
    is_cut = ufunc in (np.bitwise_and, np.remainder) and any(0 <= constant < 2**63 for constant in constants)
    if is_cut or ufunc in _MAY_BE_NEGATIVE:
        result = cast(result, np.int64)
    return Scalar(result, True, origins_of(operands))
