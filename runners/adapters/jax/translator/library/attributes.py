"""The attributes, methods and subscripts of values."""

from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator import containers
from pybench.runners.adapters.jax.translator.containers import List, Table, items_of
from pybench.runners.adapters.jax.translator.elementwise import assign, combine
from pybench.runners.adapters.jax.translator.library import creation, shared, views
from pybench.runners.adapters.jax.translator.library.dispatch import call
from pybench.runners.adapters.jax.translator.library.mutation import flat
from pybench.runners.adapters.jax.translator.library.registry import takes_traced_values
from pybench.runners.adapters.jax.translator.tracing import (
    NeedsConstant,
    Untranslatable,
    at_compile_time,
    current,
)
from pybench.runners.adapters.jax.translator.ufuncs import weakened
from pybench.runners.adapters.jax.translator.values import Array, Scalar, as_array, origins_of


def _numpy(function: Any, *args: Any, **keywords: Any) -> Any:
    return call(function, list(args), keywords)


def _one_or_many(args: tuple[Any, ...]) -> Any:
    return args[0] if len(args) == 1 else args


_PROPERTIES: dict[str, Callable[[Any], Any]] = {
    "dtype": lambda a: a.dtype,
    "itemsize": lambda a: a.dtype.itemsize,
    "nbytes": lambda a: int(np.prod(as_array(a).fixed_shape)) * a.dtype.itemsize,
    "strides": lambda a: tuple(stride * a.dtype.itemsize for stride in views.strides_of(a)),
    "flat": flat,
    "T": partial(_numpy, np.transpose),
    "mT": partial(_numpy, np.matrix_transpose),
    **{name: partial(_numpy, getattr(np, name)) for name in ("shape", "ndim", "size", "real", "imag")},
}
_METHODS: dict[str, Callable[..., Any]] = {
    "reshape": lambda a, *shape, **options: views.reshape(a, _one_or_many(shape), **options),
    "transpose": lambda a, *axes: _numpy(np.transpose, a, _one_or_many(axes) or None),
    "flatten": lambda a, order="C": creation.copy(views.ravel(a, order)),
    "copy": lambda a, order="C": a if isinstance(a, Scalar) else creation.copy(a, order),
    "fill": assign,
    "sort": lambda a, *args, **options: assign(a, _numpy(np.sort, a, *args, **options)),
    "partition": lambda a, *args, **options: assign(a, _numpy(np.partition, a, *args, **options)),
    "compress": lambda a, condition, axis=None: _numpy(np.compress, condition, a, axis),
    "item": lambda a, *key: weakened(containers.get(a if len(key) > 1 else views.ravel(a), key or 0)),
    "tolist": partial(containers.listed, as_python_numbers=True),
    "view": views.reinterpreted,
    "bit_count": lambda n: weakened(combine(lambda data: lax.population_count(abs(data)), [n])),
    "bit_length": lambda n: weakened(combine(lambda data: 64 - lax.clz(abs(data)), [n])),
}


@takes_traced_values
def _method(function: Callable[..., Any], *args: Any, **keywords: Any) -> Any:
    return function(*args, **keywords)


def _search(summary: Any, items: Any, item: Any) -> Any:
    if (array := as_array(items)).ndim != 1:
        raise Untranslatable("only a list of numbers can be searched. Use an array")
    return weakened(_numpy(summary, _numpy(np.equal, array, item)))


def attribute(value: Any, name: str) -> Any:
    if isinstance(value, Array | Scalar):
        if name in _PROPERTIES:
            return _PROPERTIES[name](value)
        if name in _METHODS:
            return partial(_method, _METHODS[name], value)
        if name != "resize" and callable(getattr(np, name, None)):
            return partial(_method, _numpy, getattr(np, name), value)
        raise NeedsConstant(origins_of(value), f".{name} cannot be compiled. Use a NumPy function instead")
    if isinstance(value, List | Table):
        append = value.append if isinstance(value, Table) else partial(containers.append, value)
        if name == "append":
            return partial(_method, append)
        if name == "extend":
            return partial(_method, lambda items: [append(item) for item in items_of(items)] and None)
        if name == "pop":
            return partial(_method, value.pop if isinstance(value, Table) else partial(containers.pop, value))
        if name in ("index", "count") and (isinstance(value, Table) or origins_of(value)):
            return partial(_method, _search, np.argmax if name == "index" else np.count_nonzero, value)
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
    for name in ("mgrid", "ogrid", "r_", "c_"):
        if container is getattr(np, name):
            return shared.written_out(f"np.{name}", [key], {})
    if container is np.s_ or container is np.index_exp:
        return container[key]
    return containers.get(container, key)
