"""Lowers a whole kernel for one set of arguments."""

import ast
import contextlib
import hashlib
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

from pybench.runners.adapters.dace.graph.accesses import accesses_in
from pybench.runners.adapters.dace.interface import Interface
from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.boundary import Boundary
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, SometimesNone
from pybench.runners.adapters.dace.lowering.interpreter import Decisions, Interpreter
from pybench.runners.adapters.dace.lowering.listing import Listing
from pybench.runners.adapters.dace.lowering.lists import ListChanges
from pybench.runners.adapters.dace.lowering.pruning import prune
from pybench.runners.adapters.dace.lowering.statements import Lowering
from pybench.runners.compiler.analyses.aliasing import changed_containers
from pybench.runners.compiler.analyses.binding import positional_names
from pybench.runners.compiler.frontend.program import MODULES, Program
from pybench.runners.compiler.interpreter.frames import Frame, Function
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.trees import longest_list_of_arrays
from pybench.runners.measure.arguments import Arguments


@dataclass(frozen=True)
class Lowered:
    body: ir.Block
    buffers: list[ir.Buffer]
    numbers: dict[str, ir.DType]
    """The scalar arguments that are not symbols."""
    variables: dict[str, ir.DType]
    symbols: dict[str, int]
    interface: Interface
    notes: tuple[str, ...]
    checked: bool
    """It ends at its first fault."""

    def listing(self, locate: Callable[[int], str] | None = None) -> str:
        used = ir.names_in(
            *(e for statement in ir.statements_in(self.body) for e in ir.operands_of(statement))
        )
        scalars = self.numbers | {name: dtype for name, dtype in self.variables.items() if name in used}
        declared = [f"{x.name}: {x.dtype}{list(x.shape)}  # {x.role.value}" for x in self.buffers]
        declared += [f"{name}: {dtype}" for name, dtype in scalars.items()]
        return "\n".join([*declared, "", *Listing(locate).lines(self.body), ""])

    @cached_property
    def digest(self) -> str:
        """The same for all the arguments that one build can serve."""
        return hashlib.sha256(self.listing().encode()).hexdigest()


@room_to_recurse()
def lower(
    program: Program,
    args: Arguments,
    fuse: bool = True,
    on_host: bool = True,
    varying: frozenset[int] = frozenset(),
) -> Lowered:
    """What stops an attempt may show how to make the next."""

    def attempt(decisions: Decisions) -> Lowered:
        it = Lowering(Builder(fuse, on_host, program.locate), Frame(dict(MODULES)), decisions)
        return _lower(program, args, it, varying)

    learnt = Decisions()
    while True:
        try:
            return attempt(learnt)
        except Inexpressible as error:
            if _learn(learnt, error):
                continue
            # The last resorts: to unroll the loops that fill lists, and those over long lists of arrays.
            others = [replace(learnt, stored_lists=None)] if learnt.stored_lists else []
            if (longest := longest_list_of_arrays(args)) > learnt.longest_unrolled:
                others += [replace(each, longest_unrolled=longest) for each in (learnt, *others)]
            for decisions in others:
                with contextlib.suppress(Inexpressible):
                    return attempt(decisions)
            raise program.unsupported(error.node or program.functions[-1], str(error)) from error


def _learn(learnt: Decisions, error: Inexpressible) -> bool:
    stored = learnt.stored_lists or {}
    if isinstance(error, ListChanges) and stored.get(error.site) != error.item:
        learnt.stored_lists = stored | {error.site: error.item}
    elif isinstance(error, SometimesNone) and error.name not in learnt.optional:
        learnt.optional |= {error.name}
    elif (
        isinstance(error.node, ast.Assign | ast.AugAssign) and changed_containers(error.node) - learnt.rebuilt
    ):
        learnt.rebuilt, learnt.stored_lists = learnt.rebuilt | changed_containers(error.node), {}
    else:
        return False
    return True


def _lower(program: Program, args: Arguments, it: Interpreter, varying: frozenset[int]) -> Lowered:
    b, boundary, top = it.b, Boundary(it.b, varying), it.frame
    top.variables.update({function.name: Function(function, top) for function in program.functions})
    entry: ast.FunctionDef = top.variables[program.entry].definition
    b.line = entry.lineno
    values = boundary.enter(args, positional_names(entry.args))
    top.variables.update({name: boundary.constant(value) for name, value in program.constants.items()})
    result = it.call(top.variables[program.entry], values, {})
    b.line = entry.body[-1].lineno
    returned = boundary.leave(result)
    body = prune(b.block, set(boundary.copied_out))
    buffers = list(dict.fromkeys([*ir.buffers_in(body), *boundary.results]))
    names = {buffer.name for buffer in buffers}
    writes = [_written_arguments([statement]) for statement in body]
    first_write = next((at for at, written in enumerate(writes) if written), len(body))
    # One that is not checked goes on after a fault.
    late = body[first_write if program.checked else 0 :]
    interface = Interface(
        arguments={
            name: path
            for name, path in boundary.arguments.items()
            if name in names or name in boundary.numbers
        },
        fixed={**b.facts.symbols, **{name: table for name, table in b.constants.items() if name in names}},
        results={x.name: (tuple(b.facts.known(n) or 0 for n in x.shape), x.dtype) for x in boundary.results},
        workspaces={x.name: x.dtype for x in buffers if x.role is ir.Role.WORKSPACE},
        copied_out=boundary.copied_out,
        returned=returned,
        faults=tuple(b.faults),
        written=frozenset(boundary.arguments[name] for written in writes for name in written),
        stops_after_writing=any(map(ir.is_fault, ir.statements_in(late))),
    )
    return Lowered(
        body,
        buffers,
        boundary.numbers,
        b.variables,
        b.facts.symbols,
        interface,
        tuple(b.notes),
        program.checked,
    )


def _written_arguments(block: ir.Block) -> set[str]:
    places = (access.place for access in accesses_in(block) if access.written)
    return {x.name for place in places for x in place.storage.buffers if x.role is ir.Role.ARGUMENT}
