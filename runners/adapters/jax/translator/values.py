"""The traced stand-ins for NumPy's scalars and arrays. Any other value is its plain Python self."""

from collections.abc import Sequence
from typing import Any

import jax.numpy as jnp
import numpy as np
from jax import lax

from pybench.runners.adapters.jax.translator.affine import Index, Symbol, emit, index_origins
from pybench.runners.adapters.jax.translator.geometry import (
    Extent,
    Span,
    Varying,
    View,
    Window,
    length_of,
    packed_window_of,
    validity,
    window_of,
)
from pybench.runners.adapters.jax.translator.measuring import constant_of
from pybench.runners.adapters.jax.translator.storage import (
    Content,
    Dense,
    FrozenStorage,
    Repetition,
    Storage,
    Triangle,
)
from pybench.runners.adapters.jax.translator.tracing import (
    DATA,
    NeedsConstant,
    Origins,
    Untranslatable,
    current,
)
from pybench.runners.compiler.analyses import dtypes
from pybench.runners.compiler.analyses.dtypes import NUMBER, PYTHON_TYPES
from pybench.runners.compiler.trees import leaves_of

FOLD_LIMIT = 64
"""Constant arrays up to this size are computed at compile time, since they may decide a shape."""


class Scalar:
    """A traced number. A `weak` one is a Python number, which takes on the dtype of what it meets."""

    def __init__(self, data: Any, weak: bool, origins: Origins, form: Index | None = None) -> None:
        self.data, self.weak, self.origins = data, weak, origins
        self.dtype = np.dtype(data.dtype)
        self.form = Symbol(data, origins).index if form is None and self.dtype.kind in "biu" else form

    def __index__(self) -> int:
        """Reached where NumPy itself is asked about an axis or a count."""
        raise NeedsConstant(self.origins, "this integer must be known beforehand. Make it a constant")


class Array:
    def __init__(self, storage: Storage, view: View) -> None:
        self.storage, self.view = storage, view

    @staticmethod
    def of(content: Content, shape: Sequence[Extent] | None = None) -> "Array":
        return Array(Storage(content), View.of(content.shape if shape is None else shape))

    @staticmethod
    def padded(data: Any, shape: Sequence[Extent]) -> "Array":
        """The array that `data` holds, when it was computed over `window_of(shape)`."""
        leads = tuple(0 if isinstance(extent, int) else extent.lead for extent in shape)
        return Array(Storage(Dense(data)), View(leads, View.of(shape).axes))

    @property
    def shape(self) -> tuple[Extent, ...]:
        return self.view.shape

    @property
    def ndim(self) -> int:
        return len(self.view.axes)

    @property
    def dtype(self) -> np.dtype[Any]:
        return self.storage.dtype

    @property
    def varies(self) -> bool:
        return any(isinstance(extent, Varying) for extent in self.shape)

    @property
    def is_whole(self) -> bool:
        return self.storage.root is self.storage and self.view == View.of(self.storage.shape)

    @property
    def fixed_shape(self) -> tuple[int, ...]:
        reason = "this needs a fixed shape, and the length here varies. Use a fixed length with np.where"
        return tuple(constant_of(length_of(extent), reason) for extent in self.shape)

    def rearranged(self, order: Sequence[int | None]) -> "Array":
        return Array(self.storage, self.view.rearranged(order))

    def frozen(self) -> "Array":
        """The values as they are now, whatever is written later."""
        self.log_padding()
        return (
            self if isinstance(self.storage, FrozenStorage) else Array(FrozenStorage(self.storage), self.view)
        )

    def log_padding(self) -> None:
        """Tell the enclosing loops that the work here differs between their iterations."""
        for extent in self.shape:
            if isinstance(extent, Varying):
                current().events.append(Repetition(None) if extent.may_be_short else Triangle())

    def read(self, window: Window | None = None) -> Any:
        if window is None:
            window = window_of(self.fixed_shape)
        else:
            self.log_padding()
        return self.view.from_storage(self.storage.read(self.view.spans(window)), window)

    def filled(self, padding: Any, shape: Sequence[Extent] | None = None) -> Any:
        """Its elements, followed by `padding` along each axis that varies. `shape` is one that it equals."""
        window = packed_window_of(shape := shape or self.shape)
        data, valid = self.read(window), validity(shape, window)
        return data if valid is None else jnp.where(valid, data, cast(padding, self.dtype))


def new_array(data: Any) -> Array:
    return Array.of(Dense(data))


def wrap(data: Any, origins: Origins = DATA) -> Any:
    """A result as NumPy gives it: an array, or a scalar where there are no axes."""
    if np.ndim(data):
        return new_array(data)
    is_constant = type(data) is np.ndarray or isinstance(data, np.generic)
    return np.asarray(data)[()] if is_constant else Scalar(data, False, origins)


def from_index(index: Index, weak: bool = True) -> Any:
    if isinstance(index, int):
        return index if weak else np.int64(index)
    return Scalar(emit(index), weak, index_origins(index), index)


def as_index(value: Any) -> Index:
    value = as_scalar(value)
    if isinstance(value, Scalar) and value.form is not None:
        return value.form
    if isinstance(value, int | np.integer | np.bool_):
        return int(value)
    raise Untranslatable("an integer is needed here on every path. Convert with int()")


def as_int(value: Any, purpose: str) -> int:
    return constant_of(as_index(value), f"{purpose} must be known before the kernel runs")


def as_scalar(value: Any) -> Any:
    """The only element of an array. Anything else is left as it is."""
    if isinstance(value, Array):
        if any(length != 1 for length in value.fixed_shape):
            raise Untranslatable("one value is needed here, not an array. Use .any(), .all() or an index")
        return wrap(value.read().reshape(()))
    return value


def as_operand(value: Any) -> Any:
    return value if isinstance(value, Scalar | Array | NUMBER) else as_array(value)


def as_array(value: Any, dtype: Any = None) -> Array:
    """`np.asarray`, except that `dtype` applies only to what is not an array yet."""
    if isinstance(value, Array):
        return value
    if hasattr(value, "to_array"):
        return as_array(value.to_array())
    if not any(is_traced(leaf) for leaf in leaves_of(value)):
        known = np.array(value, dtype)
        if known.dtype.kind not in PYTHON_TYPES:
            raise Untranslatable(f"JAX has no arrays of {known.dtype}. Use arrays of numbers")
        return new_array(known)
    if isinstance(value, Scalar):
        return new_array(cast(value.data, dtype or value.dtype))
    parts = [as_array(part).read() for part in value]
    if len({part.shape for part in parts}) > 1:
        raise Untranslatable("these items differ in shape, so they make no array. Use np.concatenate")
    dtype = dtype or np.result_type(*(part.dtype for part in parts))
    module = np if all(type(part) is np.ndarray for part in parts) else jnp
    return new_array(module.stack([cast(part, dtype) for part in parts]))


def data_of(value: Any) -> Any:
    """The values of a scalar or of an array of fixed shape, traced or not."""
    value = as_operand(value)
    return value.read() if isinstance(value, Array) else value.data if isinstance(value, Scalar) else value


def fetch(value: Any, window: Window) -> Any:
    """The elements of an operand that broadcasting puts in `window`."""
    if not isinstance(value, Array):
        return data_of(value)
    pairs = zip(value.shape, window[len(window) - value.ndim :], strict=True)
    return value.read([Span(0, 1, 1) if extent == 1 else span for extent, span in pairs])


def cast(data: Any, dtype: Any) -> Any:
    dtype = np.dtype(dtype)
    if isinstance(data, NUMBER) or type(data) is np.ndarray:
        with np.errstate(all="ignore"):
            return np.asarray(data if dtype.kind in "bc" else np.real(data)).astype(dtype)
    if data.dtype.kind == "c" and dtype.kind != "c":
        data = data != 0 if dtype.kind == "b" else data.real
    return lax.convert_element_type(data, dtype)


def type_of(value: Any) -> dtypes.NumberType:
    value = as_operand(value)
    if isinstance(value, Scalar | Array):
        return dtypes.NumberType(value.dtype, is_weak(value))
    return dtypes.type_of_number(value)


def dtype_of(value: Any) -> np.dtype[Any]:
    return type_of(value).dtype


def shape_of(value: Any) -> tuple[Extent, ...]:
    value = as_operand(value)
    return value.shape if isinstance(value, Array) else ()


def is_weak(value: Any) -> bool:
    return value.weak if isinstance(value, Scalar) else type(value) in (bool, int, float, complex)


def common_dtype(*values: Any) -> np.dtype[Any]:
    return dtypes.common_dtype(*map(type_of, values))


def is_traced(value: Any) -> bool:
    return isinstance(value, Scalar | Array) or hasattr(value, "to_array")


def is_known(value: Any) -> bool:
    """Its values are at hand at compile time, and are few enough to compute with."""
    if not isinstance(value, Array):
        return not is_traced(value)
    content = value.storage.root.content
    is_constant = isinstance(content, Dense) and not content.is_state
    if not is_constant or value.varies or index_origins(*value.view.origin):
        return False
    return bool(np.prod(value.fixed_shape) <= FOLD_LIMIT) and type(value.read()) is np.ndarray


def origins_of(*values: Any) -> Origins:
    traced = [leaf for leaf in leaves_of(values) if not is_known(leaf)]
    return frozenset().union(*(leaf.origins if isinstance(leaf, Scalar) else DATA for leaf in traced))


def truth(value: Any) -> Any:
    """`bool(value)`: a Python bool, or a traced one."""
    value = value.size() if hasattr(value, "to_array") else as_scalar(value)
    return Scalar(cast(value.data, bool), True, value.origins) if isinstance(value, Scalar) else bool(value)
