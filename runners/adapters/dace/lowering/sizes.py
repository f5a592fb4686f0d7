"""Arithmetic on sizes and indices. What can be proved leaves no code."""

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.ir import INDEX, Shape
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, as_scalar, cast, constant
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly
from pybench.runners.compiler.analyses.subscripts import slice_ends


def integer(b: Builder, poly: Poly) -> Value:
    """As the Python int that the user's code sees."""
    return poly.constant if poly.constant is not None else Scalar(poly, INDEX, True, b.facts.known(poly))


def as_size(b: Builder, value: Value) -> Poly:
    scalar = as_scalar(value)
    if scalar.dtype.kind not in "iub":
        raise Inexpressible(f"an integer is needed here, and this is a {scalar.dtype}. Use int()")
    expr = cast(scalar, INDEX)
    if isinstance(expr, Poly):
        return expr
    return b.hold_index(expr) if scalar.known is None else b.facts.symbol(int(scalar.known), expr)


def as_shape(b: Builder, value: Value) -> Shape:
    if isinstance(value, Array) and value.ndim == 1:
        positions = map(Poly.of, range(fixed(b, value.shape[0], "the number of dimensions")))
        value = [Scalar(value.at((position,)), value.dtype) for position in positions]
    return tuple(as_size(b, item) for item in (value if isinstance(value, tuple | list) else [value]))


def fixed(b: Builder, size: Poly, what: str) -> int:
    known = b.facts.known(size)
    if known is None:
        raise NotConstant(f"{what} must be known when compiling. Write a loop over the elements")
    return known


def axis_of(axis: Value, ndim: int) -> int:
    number = constant(axis, "an axis")
    if not isinstance(number, int) and not hasattr(number, "__index__"):
        raise Inexpressible(f"the axis is {number}. Give one integer")
    if not -ndim <= number < ndim:
        raise Inexpressible(f"there is no axis {number} in {ndim} dimensions. Check the shapes")
    return int(number % ndim)


def axes_of(axis: Value, ndim: int) -> tuple[int, ...]:
    if axis is None:
        return tuple(range(ndim))
    return tuple(axis_of(item, ndim) for item in (axis if isinstance(axis, tuple | list) else [axis]))


def at_least(b: Builder, size: Poly, floor: Poly) -> Poly:
    if b.facts.at_least(size, floor):
        return size
    if b.facts.at_least(floor, size):
        return floor
    highest = b.facts.highest(size)
    is_above = highest is not None and b.facts.at_least(highest, floor)
    return b.hold_index(ir.call("maximum", size, floor), floor, highest if is_above else None)


def at_most(b: Builder, size: Poly, ceiling: Poly) -> Poly:
    if b.facts.at_least(ceiling, size):
        return size
    if b.facts.at_least(size, ceiling):
        return ceiling
    lowest = b.facts.lowest(size)
    is_below = lowest is not None and b.facts.at_least(ceiling, lowest)
    return b.hold_index(ir.call("minimum", size, ceiling), lowest if is_below else None, ceiling)


def quotient(b: Builder, size: Poly, divisor: Poly) -> Poly:
    """Rounded down."""
    if (exact := size.divided_by(divisor)) is not None:
        return exact
    expr = ir.call("floor_divide", size, divisor)
    if b.facts.is_given(size) and b.facts.is_given(divisor) and (denominator := b.facts.known(divisor)):
        value = (b.facts.known(size) or 0) // denominator
        return b.facts.symbol(value, expr) if size.names or divisor.names else Poly.of(value)
    shrinks = b.facts.at_least(size, 0) and b.facts.at_least(divisor, 1)
    return b.hold_index(expr, ZERO, size) if shrinks else b.hold_index(expr)


def steps_within(b: Builder, distance: Poly, step: Poly) -> Poly:
    """How many steps start short of `distance`. It is not positive if none does."""
    if b.facts.at_least(step, 1):
        return quotient(b, distance + step - 1, step)
    if b.facts.at_least(-step, 1):
        return quotient(b, -distance - step - 1, -step)
    return -quotient(b, -distance, step)


def from_start(b: Builder, index: Poly, extent: Poly) -> Poly:
    """A negative index counts from the end."""
    if b.facts.at_least(index, 0):
        return index
    if b.facts.at_least(-index, 1):
        return index + extent
    return b.hold_index(ir.call("wrap", index, extent))


def slice_along(b: Builder, key: slice, extent: Poly) -> tuple[Poly, Poly, Poly]:
    """The first index, the length and the step, clipped as Python clips them."""
    step = ONE if key.step is None else as_size(b, key.step)
    start, stop = (None if end is None else as_size(b, end) for end in (key.start, key.stop))
    backwards = b.facts.at_least(-step, 1)
    if not backwards and not b.facts.at_least(step, 1):
        b.require(ir.call("greater", step, ZERO), "a computed step is negative. Reverse with [::-1] first")
        step = b.hold_index(step, ONE)

    def clip(end: Poly, low: Poly, high: Poly) -> Poly:
        return at_most(b, at_least(b, from_start(b, end, extent), low), high)

    first, last = slice_ends(slice(start, stop), extent, backwards, clip)
    length = steps_within(b, last - first, step)
    if not b.facts.at_least(length, 0):
        length = (
            ZERO if b.facts.is_given(length) else b.hold_index(ir.call("maximum", length, ZERO), ZERO, extent)
        )
    if start is not None and stop is not None and stop - start == step == ONE and length.constant is None:
        # x[k:k+1] keeps an axis for broadcasting, which needs a length of 1 when compiling.
        b.require(ir.call("equal", length, ONE), "a slice of one element is out of range. Test its index")
        length = ONE
    return first, length, step


def same_extent(b: Builder, left: Poly, right: Poly) -> Poly:
    """Two extents that NumPy needs to be equal, as the one of which more is known."""
    if b.facts.equal(left, right):
        return right if right.constant is not None else left
    if b.facts.known(left - right) is not None and b.facts.is_given(left):
        sizes = f"{b.facts.known(left)} and {b.facts.known(right)}"
        raise Inexpressible(f"the lengths {sizes} do not match. Check the shapes")
    b.require(
        ir.call("equal", left, right),
        "lengths that vary while running do not match. Broadcast along an axis made with None",
    )
    return right if b.facts.is_given(right) else left


def broadcast_shapes(b: Builder, *shapes: Shape) -> Shape:
    ndim = max(map(len, shapes), default=0)
    result = [ONE] * ndim
    for shape in shapes:
        for axis, extent in enumerate(shape, ndim - len(shape)):
            if result[axis] == ONE or (b.facts.equal(result[axis], 1) and extent != ONE):
                result[axis] = extent
            elif not b.facts.equal(extent, 1):
                result[axis] = same_extent(b, result[axis], extent)
    return tuple(result)
