"""Lays out the SDFG: a state for each map and each run of scalar statements, inside loops and branches."""

import math
from itertools import count, groupby
from typing import Any

import dace
from dace.properties import CodeBlock
from dace.sdfg.state import ConditionalBlock, ControlFlowRegion, LoopRegion

from pybench.runners.adapters.dace.graph.accesses import (
    defined_in,
    ends_early,
    is_exit,
    may_reorder,
    mentions,
)
from pybench.runners.adapters.dace.graph.tasklets import Connection, Subset, Tasklet, extent_of, swept
from pybench.runners.adapters.dace.internals import SDFG_NAME
from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.kernel import Lowered
from pybench.runners.adapters.dace.lowering.values import literal
from pybench.runners.adapters.dace.workspace import CAPACITY
from pybench.runners.compiler.analyses.polynomial import ONE, Poly
from pybench.runners.compiler.frontend.program import LINES_PER_FILE

ORDERED = "ordered_loop"
"""Starts the label of a loop whose iterations may depend on each other."""


def to_sdfg(lowered: Lowered, files: tuple[str, ...], on_host: bool) -> Any:
    assembly = _Assembly(lowered, files, on_host)
    assembly.fill(assembly.sdfg, assembly.body, set())
    assembly.sdfg.reset_cfg_list()
    return assembly.sdfg


def _typeclass(dtype: ir.DType) -> Any:
    return dace.dtypes.dtype_to_typeclass(dtype.type)


class _Assembly:
    def __init__(self, lowered: Lowered, files: tuple[str, ...], on_host: bool) -> None:
        self.sdfg = dace.SDFG(SDFG_NAME)
        self._files, self._numbers, self._on_host = files, count(), on_host
        self._extents: dict[Any, dict[str, str]] = {}
        self._dtypes = lowered.variables | lowered.numbers
        self._shapes = {buffer.name: buffer.shape for buffer in lowered.buffers}
        self._arguments = set(lowered.numbers)
        self._symbols = {*lowered.symbols, CAPACITY}
        self._mentions, self._checked = mentions(lowered.body), lowered.checked
        self.body = self._with_simple_tests(lowered.body)
        self._mentions = mentions(self.body)
        for location in ("frame", "cuda"):
            self.sdfg.append_global_code("#include <numpy_scalars.h>\n", location)
        for name in sorted(self._symbols):
            self.sdfg.add_symbol(name, dace.int64)
        for name, dtype in lowered.numbers.items():
            self.sdfg.add_scalar(name, _typeclass(dtype))
        for buffer in lowered.buffers:
            shape = [self._symbolic(extent_of(extent)) for extent in buffer.shape]
            self.sdfg.add_array(
                buffer.name, shape, _typeclass(buffer.dtype), transient=buffer.role is ir.Role.TRANSIENT
            )

    def fill(self, region: Any, block: ir.Block, counters: set[str]) -> None:
        last = region.add_state(self._label("start"), is_start_block=True)
        for is_scalar, group in groupby(block, self._is_scalar):
            for statements in [list(group)] if is_scalar else [[statement] for statement in group]:
                node = self._node(region, statements, counters)
                region.add_edge(last, node, dace.InterstateEdge(assignments=self._extents.pop(node, {})))
                last = node

    def _is_scalar(self, statement: ir.Statement) -> bool:
        """It holds nothing that DaCe could run in parallel, so it can be part of a tasklet."""
        return not any(
            isinstance(inner, ir.Map) or (isinstance(inner, ir.For) and may_reorder(inner, self._mentions))
            for inner in ir.statements_in([statement])
        )

    def _with_simple_tests(self, block: ir.Block) -> ir.Block:
        """Outside tasklets, each test is one flag, and no loop ends by a jump."""
        result: ir.Block = []
        for statement in block:
            line = statement.line
            if self._is_scalar(statement) or isinstance(statement, ir.Map):
                result.append(statement)
            elif isinstance(statement, ir.If):
                flag, arms = self._variable(ir.BOOL), map(self._with_simple_tests, ir.blocks_of(statement))
                result += [ir.Assign(flag, statement.condition, line=line), ir.If(ir.Variable(flag), *arms)]
            elif isinstance(statement, ir.For) and not ends_early(statement.body):
                body = self._with_simple_tests(statement.body)
                result.append(ir.For(statement.name, statement.start, statement.stop, body, statement.inline))
            else:
                assert isinstance(statement, ir.For | ir.Repeat)
                result += self._flagged_loop(statement)
        return result

    def _flagged_loop(self, loop: ir.For | ir.Repeat) -> ir.Block:
        going, body = self._variable(ir.BOOL), loop.body
        before: ir.Block = [ir.Assign(going, literal(True, ir.BOOL))]
        if isinstance(loop, ir.For):
            counter, self._dtypes[loop.name] = Poly.of(loop.name), ir.INDEX
            before.append(ir.Assign(loop.name, loop.start))
            at_end = ir.If(ir.call("greater_equal", counter, loop.stop), [ir.Break()], [])
            body = [at_end, *body, ir.Assign(loop.name, counter + 1)]

        def guarded(statements: ir.Block) -> ir.Block:
            for position, statement in enumerate(statements):
                if isinstance(statement, ir.If) and is_exit(statement):
                    test = ir.Assign(going, ir.call("logical_not", statement.condition), line=statement.line)
                    rest = ir.If(ir.Variable(going), guarded(statements[position + 1 :]), [])
                    return [*self._with_simple_tests(statements[:position]), test, *[rest] * bool(rest.body)]
            return self._with_simple_tests(statements)

        return [*before, ir.Repeat(guarded(body), ir.Variable(going))]

    def _node(self, region: Any, statements: ir.Block, counters: set[str]) -> Any:
        first = statements[0]
        if self._is_scalar(first) or isinstance(first, ir.Map):
            state = region.add_state(self._label("state"))
            self._add_dataflow(state, statements, counters)
            return state
        if isinstance(first, ir.If):
            node = ConditionalBlock(self._label("branch"), self.sdfg)
            region.add_node(node)
            for test, block in (
                (CodeBlock(self._flag(first.condition)), first.body),
                (None, first.otherwise),
            ):
                arm = ControlFlowRegion(self._label("arm"), self.sdfg)
                node.add_branch(test, arm)
                self.fill(arm, block, counters)
            return node
        if isinstance(first, ir.For):
            name, start, stop = first.name, self._bound(first.start), self._bound(first.stop)
            may_stop = self._checked and any(map(ir.is_fault, ir.statements_in(first.body)))
            label = self._label("loop" if not may_stop and may_reorder(first, self._mentions) else ORDERED)
            steps = (f"{name} < {stop}", name, f"{name} = {start}", f"{name} = {name} + 1")
            node, counters = LoopRegion(label, *steps), counters | {name}
        else:
            assert isinstance(first, ir.Repeat)
            assert first.flag
            node = LoopRegion(self._label(ORDERED), self._flag(first.flag))
        region.add_node(node)
        self.fill(node, first.body, counters)
        return node

    def _add_dataflow(self, state: Any, statements: ir.Block, counters: set[str]) -> None:
        first = statements[0]
        loop = first if isinstance(first, ir.Map) else None
        block = loop.body if loop else statements
        inside = mentions(block)
        shared = {name for name in inside.keys() & self._dtypes.keys() if inside[name] < self._mentions[name]}
        shared |= self._arguments
        if loop:
            shared -= defined_in(block)
        code = Tasklet(block, self._symbols, counters | set(loop.names if loop else ()), self._dtypes, shared)
        file, line = divmod(max(statement.line for statement in statements), LINES_PER_FILE)
        place = dace.DebugInfo(line, filename=self._files[file])
        label = loop.label if loop else "statements"
        tasklet = state.add_tasklet(
            label, _types(code.inputs), _types(code.outputs), code.code, debuginfo=place
        )
        tasklet.ignored_symbols = code.own_names
        # DaCe must not drop a check, and it breaks down when it tries to drop a write through a pointer.
        tasklet.side_effects = not code.outputs or any(link.is_pointer for link in code.outputs.values())
        entry, leave = self._add_map(state, loop, place) if loop else (None, None)
        self._wire(state, tasklet, code.inputs, entry, loop, is_read=True)
        self._wire(state, tasklet, code.outputs, leave, loop, is_read=False)

    def _wire(
        self,
        state: Any,
        tasklet: Any,
        links: dict[str, Connection],
        gate: Any,
        loop: ir.Map | None,
        is_read: bool,
    ) -> None:
        """One side of a tasklet, through the entry or exit of its map if it has one."""

        def join(outer: tuple[Any, str | None], inner: tuple[Any, str | None], memlet: Any) -> None:
            state.add_edge(*(outer + inner if is_read else inner + outer), memlet)

        if gate and not links:
            join((gate, None), (tasklet, None), dace.Memlet())
        for name in dict.fromkeys(link.data for link in links.values()):
            own = {connector: link for connector, link in links.items() if link.data == name}
            data = name if name in self._shapes else self._container(name)
            is_partial = not is_read and any(link.is_pointer for link in own.values())
            source: tuple[Any, str | None] = (state.add_access(data, tasklet.debuginfo), None)
            if loop:
                pairs = zip(loop.names, loop.extents, strict=True)
                extents = {key: None if n.names & self._dtypes.keys() else n for key, n in pairs}
                subset = swept(
                    [link.subset for link in own.values()], self._shapes.get(name, (ONE,)), extents
                )
                outside, inside = (f"IN_{data}", f"OUT_{data}")[:: 1 if is_read else -1]
                gate.add_scope_connectors(data)
                join(source, (gate, outside), _memlet(data, subset, is_partial))
                source = (gate, inside)
            for connector, link in own.items():
                join(source, (tasklet, connector), _memlet(data, link.subset, is_partial))

    def _add_map(self, state: Any, loop: ir.Map, place: Any) -> tuple[Any, Any]:
        """An extent that is a variable reaches the map through a connector, or on a GPU as a symbol.

        The host launches a map, and DaCe fetches a scalar from the GPU only for an edge between states.
        """
        variables = sorted({name for extent in loop.extents for name in extent.names} & self._dtypes.keys())
        connectors = {name: self._label("extent") for name in variables}
        extents = [
            extent.substitute({k: Poly.of(v) for k, v in connectors.items()}) for extent in loop.extents
        ]
        ranges = {name: f"0:{extent}" for name, extent in zip(loop.names, extents, strict=True)}
        entry, leave = state.add_map(loop.label, ranges, debuginfo=place)
        for name, connector in connectors.items():
            data = self._container(name)
            if not self._on_host:
                self.sdfg.add_symbol(connector, dace.int64)
                self._extents.setdefault(state, {})[connector] = data
                continue
            entry.add_in_connector(connector, dace.int64)
            state.add_edge(state.add_access(data, place), None, entry, connector, dace.Memlet(f"{data}[0]"))
        return entry, leave

    def _container(self, variable: str) -> str:
        """The scalar through which a variable passes between tasklets."""
        name = variable if variable in self._arguments else f"scalar_{variable}"
        if name not in self.sdfg.arrays:
            storage = dace.StorageType.Register if self._on_host else dace.StorageType.Default
            self.sdfg.add_scalar(name, _typeclass(self._dtypes[variable]), storage, transient=True)
        return name

    def _flag(self, test: ir.Expr) -> str:
        assert isinstance(test, ir.Variable)
        return self._container(test.name)

    def _bound(self, poly: Poly) -> str:
        return poly.text(lambda name: self._container(name) if name in self._dtypes else name)

    def _symbolic(self, poly: Poly) -> Any:
        symbols = {name: dace.symbol(name, dace.int64) for name in poly.names}
        return sum(math.prod(map(symbols.__getitem__, names), start=factor) for names, factor in poly.terms)

    def _variable(self, dtype: ir.DType) -> str:
        name = self._label("flag")
        self._dtypes[name] = dtype
        return name

    def _label(self, kind: str) -> str:
        return f"{kind}_{next(self._numbers)}"


def _memlet(data: str, subset: Subset, is_partial: bool) -> Any:
    ranges = ", ".join(str(first) if first == last else f"{first}:{last + 1}" for first, last in subset)
    return dace.Memlet(f"{data}[{ranges}]", dynamic=is_partial)


def _types(connections: dict[str, Connection]) -> dict[str, Any]:
    return {
        name: dace.pointer(_typeclass(link.dtype)) if link.is_pointer else _typeclass(link.dtype)
        for name, link in connections.items()
    }
