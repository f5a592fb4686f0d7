"""What a stretch of lowered code reads and writes, and which loops DaCe may reorder."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.compiler.analyses.polynomial import Poly


@dataclass(frozen=True)
class Access:
    place: ir.Element
    written: bool
    always: bool
    """It happens exactly once, to this one element."""
    spans: tuple[bool, ...] = ()

    def index_along(self, axis: int) -> Poly | None:
        """None where it is not one position that a polynomial gives."""
        if self.place.flat or isinstance(self.place.storage, ir.Choice) or (self.spans and self.spans[axis]):
            return None
        index = self.place.index[axis]
        return index if isinstance(index, Poly) else None


def accesses_in(block: ir.Block, always: bool = True) -> Iterator[Access]:
    """In the order in which they are made."""
    for statement in block:
        for operand in ir.operands_of(statement):
            yield from _reads(operand, always)
        if isinstance(statement, ir.Store):
            yield Access(statement.target, True, always)
        for inner in ir.blocks_of(statement):
            yield from accesses_in(inner, False)


def _reads(expr: ir.Expr, always: bool) -> Iterator[Access]:
    for position, part in enumerate(ir.parts_of(expr)):
        yield from _reads(part, always and not (isinstance(expr, ir.Select) and position))
    if isinstance(expr, ir.Element):
        yield Access(expr, False, always)
    elif isinstance(expr, ir.Address):
        yield Access(expr.first, expr.written, False, expr.spans)


def defined_in(block: ir.Block) -> set[str]:
    """Its variables and counters."""
    names: set[str] = set()
    for statement in ir.statements_in(block):
        if isinstance(statement, ir.Assign | ir.For):
            names.add(statement.name)
        elif isinstance(statement, ir.Map):
            names.update(statement.names)
    return names


def mentions(block: ir.Block) -> Counter[str]:
    """Of each name. A name belongs to a block that has as many mentions of it as the whole kernel."""
    counts = Counter(buffer.name for access in accesses_in(block) for buffer in access.place.storage.buffers)
    for statement in ir.statements_in(block):
        counts.update(ir.names_in(*ir.operands_of(statement)))
        if isinstance(statement, ir.Assign):
            counts[statement.name] += 1
    return counts


def ends_early(body: ir.Block) -> bool:
    return any(map(is_exit, body))


def is_exit(statement: ir.Statement) -> bool:
    return isinstance(statement, ir.If) and any(isinstance(inner, ir.Break) for inner in statement.body)


def is_triangular(loop: ir.For) -> bool:
    """The work of an iteration depends on its number."""
    operands = [x for statement in ir.statements_in(loop.body) for x in ir.operands_of(statement)]
    calls = (x for operand in operands for x in ir.walk(operand) if isinstance(x, ir.Call))
    routines = (call for call in calls if any(isinstance(arg, ir.Address) for arg in call.args))
    sizes = [arg for call in routines for arg in call.args if isinstance(arg, Poly)]
    for inner in ir.statements_in(loop.body):
        sizes += [inner.stop - inner.start] if isinstance(inner, ir.For) else getattr(inner, "extents", ())
    return loop.name in ir.names_in(*sizes)


def may_reorder(loop: ir.For, everywhere: Counter[str]) -> bool:
    """Whether to offer the loop to DaCe's optimiser, which then decides for itself.

    Its own tests pass some loops whose iterations depend on each other, such as one that writes
    `out[i + j]` or reads `table[i - 1, j - 1]`, and the answer is then wrong.
    """
    if loop.inline or ends_early(loop.body):
        return False
    inside, varying = mentions(loop.body), defined_in(loop.body)
    assigned = {
        statement.name for statement in ir.statements_in(loop.body) if isinstance(statement, ir.Assign)
    }
    if any(inside[name] < everywhere[name] for name in assigned):
        return False
    accesses = list(accesses_in(loop.body))

    def keeps_apart(buffer: ir.Buffer, axis: int) -> bool:
        own = [access for access in accesses if buffer in access.place.storage.buffers]
        first = next(access for access in own if access.written).index_along(axis)
        if first is None or first.names & varying or not first.slope(loop.name).constant:
            return False
        others = [access for access in own if access.index_along(axis) != first]
        indices = [None if access.written else access.index_along(axis) for access in others]
        return all(index is not None and not index.names & {loop.name, *varying} for index in indices)

    def is_private(buffer: ir.Buffer) -> bool:
        return buffer.role is ir.Role.TRANSIENT and inside[buffer.name] == everywhere[buffer.name]

    written = {buffer for access in accesses if access.written for buffer in access.place.storage.buffers}
    return all(is_private(x) or any(keeps_apart(x, axis) for axis in range(len(x.shape))) for x in written)
