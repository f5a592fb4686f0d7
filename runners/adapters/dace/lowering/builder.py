"""Collects the statements, variables and buffers of the kernel being lowered."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.ir import INDEX, DType, Expr, Role, Shape
from pybench.runners.adapters.dace.lowering.values import Array, View, supported_dtype
from pybench.runners.compiler.analyses.bounds import Facts
from pybench.runners.compiler.analyses.polynomial import ONE, ZERO, Poly


class Builder:
    def __init__(self, fuse: bool, on_host: bool, locate: Callable[[int], str]) -> None:
        self.fuse = fuse
        """Compute a whole array expression in one map, and not each operation in its own."""
        self.on_host = on_host
        """BLAS, LAPACK and the C++ library can be called."""
        self.facts = Facts()
        self.block: ir.Block = []
        self.line = 0
        self.variables: dict[str, DType] = {}
        self.constants: dict[str, np.ndarray] = {}
        self.notes: dict[str, None] = {}
        self.faults: list[str] = []
        self.written: list[ir.Buffer] = []
        """One entry for each write that the user's code makes in place."""
        self.depth = 0
        """How many run-time loops and branches enclose the current statement."""
        self.loop_starts: list[int] = []
        """The clock at the start of each enclosing run-time loop."""
        self.true_positions: dict[View, tuple[Array, ...]] = {}
        """Of the masks that have been searched in the current block, and not changed since."""
        self._locate = locate

    def emit(self, statement: ir.Statement) -> None:
        statement.line = self.line
        self.block.append(statement)

    def note(self, text: str) -> None:
        self.notes[text] = None

    @contextmanager
    def into(self, block: ir.Block) -> Iterator[ir.Block]:
        outer, line = self.block, self.line
        self.block, self.depth, self.true_positions = block, self.depth + 1, {}
        try:
            yield block
        finally:
            self.block, self.line, self.depth, self.true_positions = outer, line, self.depth - 1, {}

    def variable(self, dtype: DType) -> str:
        name = self.facts.new_name("v")
        self.variables[name] = dtype
        return name

    def read(self, name: str) -> Expr:
        return Poly.of(name) if self.variables[name] == INDEX else ir.Variable(name)

    def assigned(self, value: Expr, dtype: DType) -> str:
        name = self.variable(dtype)
        self.emit(ir.Assign(name, value))
        return name

    def hold(self, value: Expr, dtype: DType) -> Expr:
        """Evaluate now, so that later writes do not change it."""
        return self.read(self.assigned(value, dtype))

    def hold_index(self, value: Expr, lowest: Poly | None = None, highest: Poly | None = None) -> Poly:
        name = self.assigned(value, INDEX)
        self.facts.bound(name, lowest, highest)
        return Poly.of(name)

    def buffer(self, prefix: str, dtype: DType, shape: Shape, role: Role) -> ir.Buffer:
        name = self.facts.new_name(prefix)
        return ir.Buffer(name, supported_dtype(dtype), shape or (ONE,), role, self.line, self.facts.clock)

    def counter(self, start: Poly, stop: Poly) -> str:
        name = self.facts.new_name("i")
        self.facts.bound(name, start, stop - 1)
        return name

    def indices(self, shape: Shape) -> Shape:
        return tuple(ZERO if extent == ONE else Poly.of(self.counter(ZERO, extent)) for extent in shape)

    def emit_map(self, index: Shape, shape: Shape, body: ir.Block, label: str) -> None:
        moving = [(name, extent) for i, extent in zip(index, shape, strict=True) for name in i.names]
        if moving:
            names, extents = zip(*moving, strict=True)
            self.emit(ir.Map(names, extents, body, label))
        else:
            self.block.extend(body)

    @contextmanager
    def in_parallel(self, shape: Shape, label: str) -> Iterator[Shape]:
        index = self.indices(shape)
        with self._inside() as body:
            yield index
        self.emit_map(index, shape, body, label)

    @contextmanager
    def in_order(self, shape: Shape) -> Iterator[Shape]:
        with ExitStack() as loops:
            yield tuple(loops.enter_context(self.counting(ZERO, extent)) for extent in shape)

    @contextmanager
    def counting(self, start: Poly, stop: Poly) -> Iterator[Poly]:
        name = self.counter(start, stop)
        with self._inside() as body:
            yield Poly.of(name)
        self.emit(ir.For(name, start, stop, body, inline=True))

    @contextmanager
    def when(self, condition: Expr) -> Iterator[None]:
        with self._inside() as body:
            yield
        self.emit(ir.If(condition, body, []))

    def require(self, condition: Expr, otherwise: str) -> None:
        """Check at run time what could not be proved. If it fails, the case is unsupported."""
        with self.when(ir.call("logical_not", condition)):
            self.fail(otherwise)

    def fail(self, reason: str) -> None:
        self.faults.append(f"{self._locate(self.line)}: {reason}")
        self.emit(ir.Run(ir.call("fail", Poly.of(len(self.faults)))))

    @contextmanager
    def _inside(self) -> Iterator[Any]:
        outer, self.block = self.block, []
        try:
            yield self.block
        finally:
            self.block = outer
