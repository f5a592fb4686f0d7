"""The attributes, methods and subscripts of values."""

from typing import Any

import numpy as np

from pybench.runners.adapters.jax.translator import containers
from pybench.runners.adapters.jax.translator.containers import List, Table
from pybench.runners.adapters.jax.translator.elementwise import assign
from pybench.runners.adapters.jax.translator.library import shared, views
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Untranslatable,
    at_compile_time,
    current,
)
from pybench.runners.adapters.jax.translator.values import Array, Scalar, origins_of
from pybench.runners.compiler.interpreter import arrays
from pybench.runners.compiler.interpreter.frames import Bound, Value


def attribute(value: Value, name: str) -> Value:
    if isinstance(value, Array) and name == "strides":
        return tuple(stride * value.dtype.itemsize for stride in views.strides_of(value))
    if isinstance(value, Array) and name == "flat":  # which writes through even where `ravel` would copy
        shape = value.fixed_shape
        return views.lens(value, lambda data: data.reshape(-1), lambda data: data.reshape(shape))
    if isinstance(value, Array | Scalar):
        if (found := arrays.attribute(current().interpreter, value, name)) is None:
            raise NeedsConstant(
                origins_of(value), f".{name} cannot be compiled. Use a NumPy function instead"
            )
        return found
    if isinstance(value, List | Table):
        if name in ("append", "extend", "pop") or (name in ("index", "count") and origins_of(value)):
            return Bound(getattr(list, name), (value,))
        if isinstance(value, Table):
            raise Untranslatable(f"a list that compiled code fills has no .{name}. Use an array")
    with at_compile_time():
        return getattr(value, name)


def set_attribute(owner: Any, name: str, value: Any) -> None:
    if isinstance(owner, Array) and name in ("real", "imag"):
        assign(attribute(owner, name), value)
    elif isinstance(owner, Array) and name == "shape":
        current().require_born_here(owner.storage.root.serial, "the shape must be set once. Use .reshape()")
        reshaped = views.reshape(owner, value)
        owner.storage, owner.view = reshaped.storage, reshaped.view
    else:
        raise Untranslatable(f"compiled code cannot assign to .{name}. Use a variable")


def subscript(container: Any, key: Any) -> Any:
    if id(container) in arrays.INDEX_TRICKS:
        return shared.written_out(arrays.INDEX_TRICKS[id(container)], [key], {})
    if container is np.s_ or container is np.index_exp:
        return container[key]
    return containers.get(container, key)
