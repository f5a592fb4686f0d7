"""What a variable holds while a kernel is lowered.

Whatever is known when compiling is an ordinary Python value: a number, a tuple, a dtype, a NumPy function.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.ir import BOOL, INDEX, DType, Expr, Shape
from pybench.runners.compiler.analyses.dtypes import NUMBER
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly, product

Value: TypeAlias = Any
Index: TypeAlias = tuple[Expr, ...]


@dataclass(frozen=True)
class Scalar:
    expr: Expr
    dtype: DType
    weak: bool = False
    """It is a Python number, which gives way to the dtype of a NumPy operand."""
    known: Any = None
    """Its value in this call, if that follows from the sizes and scalar arguments alone."""

    @property
    def is_literal(self) -> bool:
        return isinstance(self.expr, ir.Literal) or (isinstance(self.expr, Poly) and not self.expr.names)


@dataclass(frozen=True)
class Array:
    shape: Shape
    dtype: DType

    @property
    def ndim(self) -> int:
        return len(self.shape)

    @property
    def size(self) -> Poly:
        return product(self.shape)

    def at(self, index: Index) -> Expr:
        raise NotImplementedError


@dataclass(frozen=True)
class View(Array):
    """Elements in memory. `origin` and each axis's step are counted along the axes of the buffer."""

    storage: ir.Storage
    origin: Shape
    steps: tuple[Shape, ...]
    flat: bool = False
    """The buffer is taken as one axis."""

    def at(self, index: Index) -> ir.Element:
        along = [tuple(step[axis] for step in self.steps) for axis in range(len(self.origin))]
        position = tuple(ir.inner(index, *pair) for pair in zip(along, self.origin, strict=True))
        return ir.Element(self.storage, position, self.flat)

    @property
    def offset(self) -> Poly:
        return self._in_elements(self.origin)

    @property
    def strides(self) -> Shape:
        return tuple(map(self._in_elements, self.steps))

    def address(self, leading: Index = (), written: bool = False) -> ir.Address:
        """Of the block at the `leading` indices."""
        first = self.at((*leading, *(ZERO,) * (self.ndim - len(leading))))
        moving = self.steps[len(leading) :]
        spans = tuple(any(step[axis] != ZERO for step in moving) for axis in range(len(self.origin)))
        return ir.Address(first, spans, written)

    def _in_elements(self, position: Shape) -> Poly:
        offset = ir.Element(self.storage, position, self.flat).offset
        assert isinstance(offset, Poly)
        return offset


@dataclass(frozen=True)
class LazyArray(Array):
    """An array that is not in memory: each element is computed where it is used."""

    element: Callable[[Index], Expr]
    cheap: bool = False
    """Computing an element again costs no more than reading it."""
    masked: tuple[Array, Array] | None = None
    """A mask and an array of its shape, if this is that array where the mask is true."""

    def at(self, index: Index) -> Expr:
        return self.element(index)


@dataclass(frozen=True)
class Maybe:
    """A variable that is None on some of the paths that lead here."""

    is_none: Scalar
    otherwise: tuple[Value, ...]
    """Its value if it is not None. Empty while no such path is known."""


@dataclass(frozen=True)
class Counted:
    """An iterable whose length need not be known when compiling. A negative count means none."""

    count: Poly
    item: Callable[[Poly], Value]
    first: Poly = ZERO
    """What to number the items from, so that a loop over `range(1, n)` keeps the user's index."""


def whole(buffer: ir.Buffer) -> View:
    axes = range(len(buffer.shape))
    steps = tuple(tuple(ONE if other == axis else ZERO for other in axes) for axis in axes)
    return View(buffer.shape, buffer.dtype, buffer, (ZERO,) * len(axes), steps)


def flat_view(storage: ir.Storage, shape: Shape, offset: Poly = ZERO, strides: Shape | None = None) -> View:
    steps = tuple((stride,) for stride in (ir.dense_strides(shape) if strides is None else strides))
    is_vector = isinstance(storage, ir.Buffer) and len(storage.shape) == 1
    flat = not is_vector or storage.buffers[0].role is ir.Role.WORKSPACE
    return View(shape, storage.buffers[0].dtype, storage, (offset,), steps, flat)


def supported_dtype(wish: Any) -> DType:
    dtype: DType = np.dtype(wish)
    limit = {"b": 1, "i": 8, "u": 8, "f": 8, "c": 16}.get(dtype.kind, 0)
    if dtype.itemsize > limit or not limit or dtype == np.float16 or not dtype.isnative:
        raise Inexpressible(f"{dtype} is not lowered. Use bool, integers, float32, float64 or complex")
    return dtype


def literal(value: Any, dtype: DType) -> Expr:
    with np.errstate(all="ignore"):
        number = np.array(value.real if dtype.kind not in "cb" else value).astype(dtype).item()
    if dtype == INDEX and number != -(2**63):
        return Poly.of(number)
    if dtype.kind == "c":
        text = f"np_complex({_real_text(number.real)}, {_real_text(number.imag)})"
    else:
        text = (
            _real_text(number)
            if dtype.kind == "f"
            else str(int(number) % 2**64 if number == -(2**63) else int(number))
        )
    return ir.Literal(f"np_{dtype.name}({text})")


def _real_text(number: float) -> str:
    return "np_nan()" if math.isnan(number) else repr(number).replace("inf", "np_inf()")


def is_number(value: Value) -> bool:
    return isinstance(value, Scalar | NUMBER)


def as_scalar(value: Value) -> Scalar:
    if isinstance(value, Scalar):
        return value
    if isinstance(value, Array) and all(extent == ONE for extent in value.shape):
        return Scalar(value.at((ZERO,) * value.ndim), value.dtype)
    if not isinstance(value, NUMBER):
        raise Inexpressible(f"one number is needed here, and this is {describe(value)}. Pass a number")
    if isinstance(value, int) and not -(2**63) <= value < 2**64:
        raise Inexpressible(f"{value} does not fit in 64 bits. Use np.uint64, or floats")
    dtype = supported_dtype(np.asarray(value).dtype)
    return Scalar(literal(value, dtype), dtype, not isinstance(value, np.generic), value)


def cast(scalar: Scalar, dtype: DType) -> Expr:
    if scalar.dtype == dtype:
        return scalar.expr
    if scalar.is_literal and scalar.known is not None:
        return literal(scalar.known, dtype)
    if dtype.kind in "fc" and isinstance(scalar.expr, ir.Call) and scalar.expr.function == "np_factorial":
        # The terms of a series divide by factorials far beyond 64 bits.
        return ir.call(dtype.name, ir.call("real_factorial", *scalar.expr.args))
    return ir.call(dtype.name, scalar.expr)


def truth_of(scalar: Scalar) -> Scalar:
    return Scalar(cast(scalar, BOOL), BOOL, True, None if scalar.known is None else bool(scalar.known))


def constant(value: Value, what: str) -> Any:
    """The value in this call, for something that decides the code, such as an axis."""
    if isinstance(value, tuple | list):
        return tuple(constant(item, what) for item in value)
    if isinstance(value, Scalar) and value.known is not None:
        return value.known
    if not is_plain(value):
        raise NotConstant(f"{what} must be known when compiling. Make it a constant or a scalar argument")
    return value


def is_plain(value: Value) -> bool:
    """Python itself can compute with it."""
    if isinstance(value, tuple | list):
        return all(map(is_plain, value))
    if isinstance(value, slice):
        return is_plain((value.start, value.stop, value.step))
    return value is None or value is ... or isinstance(value, NUMBER | str | type | np.dtype | range)


def describe(value: Value) -> str:
    if isinstance(value, Array):
        return f"a {value.ndim}-D {value.dtype} array"
    if isinstance(value, list):
        return "a list"
    return "a number" if is_number(value) else "None" if value is None else f"a {type(value).__name__}"
