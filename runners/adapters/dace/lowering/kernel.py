"""Lowers a whole kernel for one set of arguments."""

import ast
import cmath
import contextlib
import hashlib
import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from pybench.runners.adapters.dace.interface import Interface
from pybench.runners.adapters.dace.lowering import ir, loops, statements  # noqa: F401 - for their rules
from pybench.runners.adapters.dace.lowering.boundary import Boundary
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.containers import changed_containers
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, SometimesNone
from pybench.runners.adapters.dace.lowering.inlining import call_value
from pybench.runners.adapters.dace.lowering.interpreter import Frame, Function, Interpreter
from pybench.runners.adapters.dace.lowering.listing import Listing
from pybench.runners.adapters.dace.lowering.lists import ItemType, ListChanges, Site
from pybench.runners.adapters.dace.lowering.pruning import prune
from pybench.runners.compiler.frontend.program import Program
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


def lower(program: Program, args: Arguments, fuse: bool = True, on_host: bool = True) -> Lowered:
    """What stops an attempt may show how to make the next. Last, loops that fill lists are unrolled."""
    stored: dict[Site, ItemType] = {}
    optional: frozenset[str] = frozenset()
    rebuilt: frozenset[str] = frozenset()

    def attempt(lists: dict[Site, ItemType] | None) -> Lowered:
        top = Frame({"np": np, "math": math, "cmath": cmath})
        it = Interpreter(Builder(fuse, on_host, program.locate), top, lists)
        it.optional, it.rebuilt = optional, rebuilt
        return _lower(program, args, it)

    while True:
        try:
            return attempt(stored)
        except Inexpressible as error:
            if isinstance(error, ListChanges) and stored.get(error.site) != error.item:
                stored[error.site] = error.item
            elif isinstance(error, SometimesNone) and error.name not in optional:
                optional |= {error.name}
            elif changed := changed_containers(error.node) - rebuilt:
                rebuilt |= changed
                stored.clear()
            else:
                if stored:
                    with contextlib.suppress(Inexpressible):
                        return attempt(None)
                raise program.unsupported(error.node or program.functions[-1], str(error)) from error


def _lower(program: Program, args: Arguments, it: Interpreter) -> Lowered:
    b, boundary, top = it.b, Boundary(it.b), it.frame
    top.variables.update({function.name: Function(function, top) for function in program.functions})
    entry: ast.FunctionDef = top.variables[program.entry].definition
    b.line = entry.lineno
    values = boundary.enter(args, [arg.arg for arg in [*entry.args.posonlyargs, *entry.args.args]])
    top.variables.update({name: boundary.constant(value) for name, value in program.constants.items()})
    result = call_value(it, top.variables[program.entry], values, {})
    b.line = entry.body[-1].lineno
    returned = boundary.leave(result)
    body = prune(b.block, set(boundary.copied_out))
    buffers = list(dict.fromkeys([*ir.buffers_in(body), *boundary.results]))
    names = {buffer.name for buffer in buffers}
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
    )
    return Lowered(body, buffers, boundary.numbers, b.variables, b.facts.symbols, interface, tuple(b.notes))
