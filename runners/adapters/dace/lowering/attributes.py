"""`owner.name`, for arrays, numbers and the objects that exist only while compiling."""

from dataclasses import dataclass
from types import ModuleType

import numpy as np

from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.library.arithmetic import imag, real
from pybench.runners.adapters.dace.lowering.library.shapes import swapaxes, transpose
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.sizes import integer
from pybench.runners.adapters.dace.lowering.values import Array, Flat, Value, View, describe, is_number


@dataclass(frozen=True)
class Method:
    owner: Value
    name: str


def get_attribute(b: Builder, owner: Value, name: str) -> Value:
    if isinstance(owner, Array) or is_number(owner):
        return _of_array(b, owner, name)
    if isinstance(owner, list | tuple | dict | StoredList):
        return Method(owner, name)
    readable = ModuleType | np.dtype | np.finfo | np.iinfo | np.ufunc | slice | str | range
    is_distribution = type(owner).__module__.startswith("scipy.stats")
    if (isinstance(owner, readable) or is_distribution) and hasattr(owner, name):
        return getattr(owner, name)
    raise Inexpressible(f"{describe(owner)} has no .{name} that is lowered. Pass numbers and arrays")


def _of_array(b: Builder, owner: Value, name: str) -> Value:
    if name in ("real", "imag"):
        return (real if name == "real" else imag)(b, owner)
    if name not in ("shape", "size", "ndim", "dtype", "itemsize", "nbytes", "strides", "T", "mT", "flat"):
        return Method(owner, name)
    array = as_array(b, owner)
    match name:
        case "shape":
            return tuple(integer(b, extent) for extent in array.shape)
        case "size":
            return integer(b, array.size)
        case "nbytes":
            return integer(b, array.size * array.dtype.itemsize)
        case "strides":
            if not isinstance(array, View):
                raise Inexpressible("only a stored array has strides. Give it a name first")
            return tuple(integer(b, stride * array.dtype.itemsize) for stride in array.strides)
        case "T":
            return transpose(b, array)
        case "mT":
            return swapaxes(b, array, -1, -2)
        case "flat":
            return Flat(array)
    return array.dtype.itemsize if name == "itemsize" else getattr(array, name)
