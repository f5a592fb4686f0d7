"""What calls to NumPy, `math` and the built-ins mean on traced values. Importing a module adds its rules."""

from pybench.runners.adapters.jax.translator.library import (  # noqa: F401
    creation,
    matrices,
    products,
    python,
    sets,
    solvers,
    statistics,
    varying,
    views,
)
from pybench.runners.adapters.jax.translator.library.attributes import attribute, set_attribute, subscript
from pybench.runners.adapters.jax.translator.library.dispatch import call

__all__ = ["attribute", "call", "set_attribute", "subscript"]
