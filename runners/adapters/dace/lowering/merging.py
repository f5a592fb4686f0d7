"""The variables through which values pass where paths meet, and the moves that fill them."""

from dataclasses import replace

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.forms import Form, Key, Number, Reference, Same
from pybench.runners.adapters.dace.lowering.ir import BOOL, INDEX, Expr
from pybench.runners.adapters.dace.lowering.memory import allocate, copy_of, fill
from pybench.runners.adapters.dace.lowering.values import (
    Scalar,
    Value,
    View,
    as_scalar,
    cast,
    flat_view,
    literal,
)
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly


class _ArrayPointer:
    """An array variable as a pointer: which buffer, where in it, and the shape."""

    def __init__(self, b: Builder, form: Reference, family: object) -> None:
        self._b, self._form = b, form
        self._variables: dict[str, str] = {}
        shape = tuple(extent or self._part(f"extent {axis}", ZERO) for axis, extent in enumerate(form.shape))
        self.own = allocate(b, shape, form.dtype, dense=True) if form.has_own_buffer else None
        buffers = (*form.buffers, *(self.own.storage.buffers if self.own else ()))
        storage = buffers[0] if len(buffers) == 1 else ir.Choice(buffers, self._part("selector"), family)
        if self.own and not form.buffers:
            self.view = self.own
        elif form.is_plain:
            self.view = flat_view(storage, shape)
        else:
            strides = tuple(self._part(f"stride {axis}") for axis in range(len(shape)))
            self.view = flat_view(storage, shape, self._part("offset"), strides)

    def moves(self, view: View | None) -> dict[str, Expr]:
        """That point it at `view`."""
        if view is None:
            return dict.fromkeys(self._variables.values(), ZERO)
        parts = {"selector": view.storage.selector, "offset": view.offset}
        parts |= {f"extent {axis}": extent for axis, extent in enumerate(view.shape)}
        parts |= {f"stride {axis}": stride for axis, stride in enumerate(view.strides)}
        return {name: parts[part] for part, name in self._variables.items()}

    def take(self, view: View) -> dict[str, Expr]:
        """Copy `view` if it is in memory that the pointer cannot point at. Returns the moves."""
        b, buffers = self._b, view.storage.buffers
        unchanged = self.own is not None and _same_elements(b, view, self.own)
        kept = {*self._form.buffers, *(self.own.storage.buffers if self.own and unchanged else ())}
        copied = [buffer for buffer in buffers if buffer not in kept]
        if not copied or self.own is None:
            return self.moves(view)
        target = flat_view(self.own.storage, view.shape) if self.own.flat else self.own
        if len(copied) == len(buffers):
            fill(b, target, view)
            return self.moves(target)
        test: Expr = literal(False, BOOL)
        for buffer in copied:
            test = ir.call("logical_or", test, ir.call("equal", view.storage.selector, buffer.selector))
        test = b.hold(test, BOOL)
        with b.when(test):
            fill(b, target, view)
        pointed = self.moves(view)
        return {name: ir.Select(test, value, pointed[name]) for name, value in self.moves(target).items()}

    def _part(self, part: str, lowest: Poly | None = None) -> Poly:
        name = self._variables[part] = self._b.variable(INDEX)
        self._b.facts.bound(name, lowest, None)
        return Poly.of(name)


class Merge:
    def __init__(self, b: Builder, forms: dict[Key, Form], apart: frozenset[Key] = frozenset()) -> None:
        """The arrays named in `apart` are never in the same buffer."""
        self._b = b
        self._numbers: dict[Key, str] = {}
        self.arrays: dict[Key, _ArrayPointer] = {}
        self.values: dict[Key, Value] = {}
        for key, form in forms.items():
            match form:
                case Same(value):
                    self.values[key] = value
                case Number(dtype, weak):
                    self._numbers[key] = b.variable(dtype)
                    self.values[key] = Scalar(b.read(self._numbers[key]), dtype, weak)
                case Reference():
                    self.arrays[key] = _ArrayPointer(b, form, self if key in apart else None)
                    self.values[key] = self.arrays[key].view

    def receive(self, leaves: dict[Key, Value]) -> None:
        """Emit the moves, as if all at once. A variable that is missing is not read on this path."""
        b = self._b
        moves: dict[str, Expr] = {}
        for key, name in self._numbers.items():
            moves[name] = cast(as_scalar(leaves.get(key, 0)), b.variables[name])
        pending = {key: leaves[key] for key in self.arrays if key in leaves}
        for key in self.arrays.keys() - pending.keys():
            moves |= self.arrays[key].moves(None)
        while pending:
            ready = [key for key in pending if not self._readers(key, pending)]
            if ready:
                moves |= self.arrays[ready[0]].take(pending.pop(ready[0]))
            else:  # arrays that swap their own buffers
                key = next(iter(pending))
                pending |= {other: copy_of(b, pending[other]) for other in self._readers(key, pending)}
        moves = {name: moves[name] for name in sorted(moves) if moves[name] != b.read(name)}
        if ir.names_in(*moves.values()) & moves.keys() and len(moves) > 1:
            moves = {name: b.hold(value, b.variables[name]) for name, value in moves.items()}
        for name, value in moves.items():
            b.emit(ir.Assign(name, value))

    def learn(self, leaves: dict[Key, Value]) -> None:
        """This call takes the path that brings `leaves`, so what is known of them stays known."""
        for key in self._numbers.keys() & leaves.keys():
            if (known := as_scalar(leaves[key]).known) is not None:
                self.values[key] = replace(
                    self.values[key], expr=ir.Variable(self._numbers[key]), known=known
                )

    def _readers(self, key: Key, pending: dict[Key, View]) -> list[Key]:
        own = self.arrays[key].own
        others = (other for other in pending if other != key)
        return [other for other in others if own and ir.may_overlap(pending[other].storage, own.storage)]


def _same_elements(b: Builder, view: View, own: View) -> bool:
    pairs = zip(
        (view.offset, *view.shape, *view.strides), (own.offset, *own.shape, *own.strides), strict=True
    )
    return all(b.facts.equal(left, right) for left, right in pairs)
