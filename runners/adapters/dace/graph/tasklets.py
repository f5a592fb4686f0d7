"""Writes scalar statements as one tasklet, with memlets that say what it touches."""

from collections.abc import Mapping
from dataclasses import dataclass

from pybench.runners.adapters.dace.graph.accesses import Access, accesses_in
from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.listing import Listing
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly

Subset = tuple[tuple[Poly, Poly], ...]
"""The first and the last index along each axis."""


@dataclass(frozen=True)
class Connection:
    data: str
    dtype: ir.DType
    subset: Subset = ((ZERO, ZERO),)
    is_pointer: bool = False


class Tasklet(Listing):
    """An element whose position is known beforehand has a connector. The rest go through pointers."""

    def __init__(
        self,
        block: ir.Block,
        symbols: set[str],
        counters: set[str],
        dtypes: Mapping[str, ir.DType],
        shared: set[str],
    ) -> None:
        """`counters` are those of the loops and maps around it. `shared` variables are used elsewhere too."""
        super().__init__()
        self.inputs: dict[str, Connection] = {}
        self.outputs: dict[str, Connection] = {}
        self.own_names: set[str] = set()
        """What only a macro gives a meaning, and DaCe would take for a symbol."""
        self._symbols, self._counters = symbols, counters
        self._loads: dict[ir.Element, str] = {}
        self._stores: dict[ir.Element, str] = {}
        self._pointers: dict[ir.Buffer, tuple[str, Poly]] = {}
        accesses = list(accesses_in(block))
        for buffer in ir.buffers_in(block):
            self._connect(buffer, [access for access in accesses if buffer in access.place.storage.buffers])
        before, after = self._declare(block, dtypes, shared)
        self.code = "\n".join([*before, *self.lines(block), *after])

    def integer(self, poly: Poly) -> str:
        # DaCe gives a counter with small bounds 32 bits, and the functions want operands of one type.
        is_sum = all(
            len(names) <= 1 and abs(factor) <= (1 if names else 2**16) for names, factor in poly.terms
        )
        return f"np_int64({poly.text(str if is_sum else 'np_int64({})'.format)})"

    def load(self, place: ir.Element) -> str:
        value = self._loads.get(place) or f"np_load({self._pointer_to(place)})"
        return f"np_flag({value})" if place.storage.buffers[0].dtype == ir.BOOL else value

    def address(self, pointer: ir.Address) -> str:
        return f"np_at({self._pointer_to(pointer.first)})"

    def store(self, place: ir.Element, value: str) -> str:
        if place in self._stores:
            return f"{self._stores[place]} = {value}"
        return f"np_store({self._pointer_to(place)}, {value})"

    def loop(self, statement: ir.For) -> str:
        return f"for {statement.name} in np_range({statement.start}, {statement.stop}):"

    def statement(self, statement: ir.Statement) -> list[str]:
        match statement:
            case ir.For(i, start, stop, [ir.Assign(total, ir.Call(function, (_, term)))], _, identity) if (
                identity
            ):
                self.own_names |= {function, i}
                first, value = self.expression(identity), self.expression(term)
                return [
                    f"{total} = np_range_fold({function}, {total}, {first}, {i}, {start}, {stop}, {value})"
                ]
        return super().statement(statement)

    def _pointer_to(self, place: ir.Element) -> str:
        """The base and the offset."""
        buffers = sorted(place.storage.buffers, key=lambda buffer: buffer.birth)
        base, start = self._picked(buffers, place.storage.selector), self._pointers[buffers[-1]][1]
        offset = place.offset
        if isinstance(offset, Poly):
            offset -= start
        elif start != ZERO:
            offset = ir.call("subtract", offset, start)
        return f"{base}, {self.expression(offset)}"

    def _picked(self, buffers: list[ir.Buffer], selector: Poly) -> str:
        """By halving, since Python parses no more than 200 levels of brackets."""
        if not (half := len(buffers) // 2):
            return self._pointers[buffers[0]][0]
        earlier, later = self._picked(buffers[:half], selector), self._picked(buffers[half:], selector)
        return f"np_pick({selector} < {buffers[half].selector}, {earlier}, {later})"

    def _connect(self, buffer: ir.Buffer, accesses: list[Access]) -> None:
        writes = [access for access in accesses if access.written]
        # An output connector is written when the tasklet ends, so nothing may come after it.
        if writes and (len(writes) > 1 or not accesses[-1].written or not self._is_direct(writes[0])):
            self._point(buffer, accesses, written=True)
            return
        for access in filter(self._is_direct, accesses):
            names, side = (self._stores, self.outputs) if access.written else (self._loads, self.inputs)
            if access.place not in names:
                names[access.place] = f"{'out' if access.written else 'in'}_{len(side)}"
                subset = tuple((index, index) for index in access.place.index if isinstance(index, Poly))
                side[names[access.place]] = Connection(buffer.name, buffer.dtype, subset)
        if rest := [x for x in accesses if not x.written and (x.spans or x.place not in self._loads)]:
            self._point(buffer, rest, written=False)

    def _point(self, buffer: ir.Buffer, accesses: list[Access], written: bool) -> None:
        """Only leading axes are fixed. That leaves a dense block, whose strides DaCe cannot change."""
        fixed: list[Poly] = []
        for axis in range(len(buffer.shape)):
            first, *others = {self._known_index(access, axis) for access in accesses}
            if first is None or others:
                break
            fixed.append(first)
        subset = (*((index, index) for index in fixed), *whole_subset(buffer.shape[len(fixed) :]))
        connection, name = Connection(buffer.name, buffer.dtype, subset, True), f"from_{buffer.name}"
        self.inputs[name] = connection  # what is not written must stay as it was
        if written:
            name = f"into_{buffer.name}"
            self.outputs[name] = connection
        strides = zip(fixed, ir.dense_strides(buffer.shape), strict=False)
        self._pointers[buffer] = (
            f"np_base({name})",
            sum((index * stride for index, stride in strides), ZERO),
        )

    def _is_direct(self, access: Access) -> bool:
        axes = range(len(access.place.index))
        return access.always and all(self._known_index(access, axis) is not None for axis in axes)

    def _known_index(self, access: Access, axis: int) -> Poly | None:
        """If it is affine in the counters, which is what DaCe's analyses are sound for."""
        index = access.index_along(axis)
        if index is None or not index.names <= self._symbols | self._counters:
            return None
        if any(index.slope(name).constant is None for name in index.names & self._counters):
            return None
        return None if _is_outside(index, access.place.storage.buffers[0].shape[axis]) else index

    def _declare(
        self, block: ir.Block, dtypes: Mapping[str, ir.DType], shared: set[str]
    ) -> tuple[list[str], list[str]]:
        assigned = {
            statement.name for statement in ir.statements_in(block) if isinstance(statement, ir.Assign)
        }
        needed: set[str] = set()
        overwritten: set[str] = set()
        for statement in block:
            operands = [x for inner in ir.statements_in([statement]) for x in ir.operands_of(inner)]
            needed |= ir.names_in(*operands) - overwritten
            if isinstance(statement, ir.Assign):
                overwritten.add(statement.name)
        needed = (needed | (assigned - overwritten)) & shared
        before, after = [], []
        for name in sorted(needed | assigned):
            dtype = dtypes[name]
            if name in needed:
                self.inputs[f"old_{name}"] = Connection(name, dtype)
            if name in assigned & shared:
                self.outputs[f"new_{name}"] = Connection(name, dtype)
                after.append(f"new_{name} = {name}")
            first = f"old_{name}" if name in needed else f"np_{dtype.name}(0)"
            before.append(f"{name}: dace.{'bool_' if dtype == ir.BOOL else dtype.name} = {first}")
        return before, after


def extent_of(size: Poly) -> Poly:
    """DaCe has no arrays that are certainly empty."""
    return size if size.constant is None else Poly.of(max(size.constant, 1))


def whole_subset(shape: ir.Shape) -> Subset:
    return tuple((ZERO, extent_of(extent) - 1) for extent in shape)


def swept(subsets: list[Subset], shape: ir.Shape, extents: Mapping[str, Poly | None]) -> Subset:
    """What a map touches in all. DaCe's own propagation takes a tenth of a second for each memlet."""

    def farthest(ends: list[Poly], sign: int, default: Poly, extent: Poly) -> Poly:
        reached = []
        for end in ends:
            for name in end.names & extents.keys():
                if (count := extents[name]) is None:
                    return default
                end = end.substitute(
                    {name: count - 1 if sign * (end.slope(name).constant or 0) > 0 else ZERO}
                )
            reached.append(end)
        gaps = [(end - reached[0]).constant for end in reached]
        best = reached[0] + sign * max(sign * (gap or 0) for gap in gaps)
        return default if None in gaps or _is_outside(best, extent) else best

    return tuple(
        (
            farthest([subset[axis][0] for subset in subsets], -1, first, shape[axis]),
            farthest([subset[axis][1] for subset in subsets], 1, last, shape[axis]),
        )
        for axis, (first, last) in enumerate(whole_subset(shape))
    )


def _is_outside(index: Poly, extent: Poly) -> bool:
    """DaCe rejects an index that is certainly out of range, even in a branch that is never taken."""
    margins = (index, extent - 1 - index)
    return any(margin != ZERO and all(factor < 0 for _, factor in margin.terms) for margin in margins)
