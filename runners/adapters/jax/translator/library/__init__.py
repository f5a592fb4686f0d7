"""What calls to NumPy, `math` and the built-ins mean on traced values. Importing a module adds its rules."""

from pybench.runners.adapters.jax.translator.library import (  # noqa: F401
    creation,
    mapping,
    matrices,
    mutation,
    products,
    python,
    sets,
    statistics,
    varying,
    views,
)
from pybench.runners.adapters.jax.translator.library.attributes import attribute, set_attribute, subscript
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.registry import takes_traced_values

__all__ = ["attribute", "call", "set_attribute", "subscript", "takes_traced_values"]
