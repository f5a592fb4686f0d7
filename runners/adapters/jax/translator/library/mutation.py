"""Functions that write to an argument."""

from typing import Any

import jax.numpy as jnp
import numpy as np

from pybench.runners.adapters.jax.translator.indexing import set_item
from pybench.runners.adapters.jax.translator.library.registry import rule
from pybench.runners.adapters.jax.translator.library.views import lens
from pybench.runners.adapters.jax.translator.values import Array, data_of, new_array, shape_of


@rule(np.fill_diagonal)
def fill_diagonal(a: Array, val: Any) -> None:
    length = min(a.fixed_shape)
    set_item(
        a,
        (new_array(jnp.arange(length)),) * a.ndim,
        new_array(jnp.resize(data_of(val), length)) if shape_of(val) else val,
    )


def flat(array: Array) -> Array:
    """`array.flat`, which writes through even where `ravel` would copy."""
    shape = array.fixed_shape
    return lens(array, lambda data: data.reshape(-1), lambda data: data.reshape(shape))
