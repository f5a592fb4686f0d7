"""Turns a kernel into the source that Numba or Pythran compiles."""

import ast
import builtins
from dataclasses import dataclass, replace

from pybench.runners.adapter import Request
from pybench.runners.adapters.source import boundary, nodes, outlining
from pybench.runners.adapters.source.convention import Convention, leaves, unit_axes
from pybench.runners.adapters.source.instances import Instance, Instances
from pybench.runners.adapters.source.late_stops import stops_after_writing
from pybench.runners.adapters.source.parallel_loops import ParallelLoops
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses.value_types import Array, Series, Type, is_optional, roots_of
from pybench.runners.compiler.frontend.program import Program
from pybench.runners.compiler.recursion import room_to_recurse
from pybench.runners.compiler.syntax import FreshNames
from pybench.runners.measure.arguments import overlapping_groups


@dataclass(frozen=True)
class Translation:
    module: ast.Module
    """Helpers come before their callers, so the kernel is last."""
    convention: Convention
    notes: tuple[str, ...] = ()
    parallel_functions: frozenset[str] = frozenset()
    has_checks: bool = False

    @property
    def entry(self) -> ast.FunctionDef:
        function = self.module.body[-1]
        assert isinstance(function, ast.FunctionDef)
        return function


@room_to_recurse()
def translate(request: Request, target: Target) -> Translation:
    program, definitions = request.program, _definitions(request.program)
    constants, tables = boundary.constant_expressions(program)
    entry = nodes.marked(nodes.substitute(definitions[program.entry], {}), "entry")
    parameters = boundary.flatten_entry(entry, request.args)
    if target.pythran:
        parameters = {name: _as_pythran_gets_it(found) for name, found in parameters.items()}
    if target.numba and target.parallel:
        parameters = dict(
            zip(parameters, map(_with_unit, parameters.values(), unit_axes(request.args)), strict=True)
        )
    instances = Instances(program, target, definitions, constants)
    kernel = instances.instance(entry, parameters, None)
    used = _reachable(kernel, instances, {})
    functions = _named(used, tables)
    notes = [note for instance in used if instance.frame.is_users for note in instance.frame.notes]
    parallel = ParallelLoops(target)
    if target.parallel:
        functions = parallel.with_threads(functions)
        notes.append(_parallel_note(parallel, program))
    if target.pythran:
        count, functions = len(functions), outlining.with_shallow_loops(functions)
        notes += ["a deep loop nest is split into functions"] * (len(functions) > count)
    boundary.pass_constants(functions, tables)
    result, written = kernel.result, _written(kernel, parameters)
    if any(is_optional(part) for part in (result, *getattr(result, "items", ()))):
        raise program.unsupported(entry, "it returns None on some paths only. Return a number such as -1")
    is_late = bool(written) and stops_after_writing(functions)
    convention = Convention(tuple(program.constants), boundary.result_structure(result), written, is_late)
    module = ast.Module(list(functions), [])
    return Translation(
        module, convention, tuple(dict.fromkeys(notes)), frozenset(parallel.functions), program.checked
    )


@room_to_recurse()
def untranslated(request: Request) -> Translation:
    """The source as it was written, with only what the calling convention needs."""
    program = replace(request, checked=False).program
    definitions = _definitions(program)
    constants, tables = boundary.constant_expressions(program)
    boundary.flatten_entry(definitions[program.entry], request.args)
    functions = [nodes.substitute(function, constants) for function in definitions.values()]
    boundary.pass_constants(functions, tables)
    arrays = sorted(place for group in overlapping_groups(tuple(leaves(request.args))) for place in group)
    return Translation(
        ast.Module(list(functions), []), Convention(tuple(program.constants), written=tuple(arrays))
    )


def _definitions(program: Program) -> dict[str, ast.FunctionDef]:
    return {node.name: node for node in program.copied_functions()}


def _as_pythran_gets_it(found: Type) -> Type:
    """Its adapter copies every array to C order, except a matrix in Fortran order."""
    if isinstance(found, Array) and (found.layout, found.ndim) != ("transposed", 2):
        return replace(found, layout="plain")
    return found


def _with_unit(found: Type, axes: tuple[int, ...]) -> Type:
    """Only loops in which no axis turns out to be broadcast get threads, so the rules must know which are."""
    return replace(found, unit=frozenset(axes)) if isinstance(found, Array) else found


def _written(kernel: Instance, parameters: dict[str, Type]) -> tuple[int, ...]:
    assert kernel.function is not None
    stores = (node for node in ast.walk(kernel.function) if isinstance(node, ast.Subscript))
    stored = {nodes.dotted(node.value) for node in stores if isinstance(node.ctx, ast.Store)}
    return tuple(
        place
        for place, (name, found) in enumerate(parameters.items())
        if roots_of(found) & kernel.written or (isinstance(found, Series) and name in stored)
    )


def _reachable(instance: Instance, instances: Instances, seen: dict[str, None]) -> list[Instance]:
    """Callees first. Typing a loop takes several passes, which leave copies behind that nothing calls."""
    assert instance.function is not None
    seen[instance.label] = None
    found: list[Instance] = []
    for node in ast.walk(instance.function):
        if isinstance(node, ast.Name) and node.id in instances.by_label and node.id not in seen:
            found += _reachable(instances.by_label[node.id], instances, seen)
    return [*found, instance]


def _named(used: list[Instance], tables: list[str]) -> list[ast.FunctionDef]:
    """Unshared copies of the functions, under names that hide nothing."""
    trees = [instance.function for instance in used if instance.function]
    stored = (
        x.id
        for tree in trees
        for x in ast.walk(tree)
        if isinstance(x, ast.Name) and isinstance(x.ctx, ast.Store)
    )
    parameters = (arg.arg for tree in trees for arg in tree.args.args)
    fresh = FreshNames(taken={*stored, *parameters, *tables, *dir(builtins), *nodes.MODULES, "prange"})
    names: dict[str, ast.expr] = {}
    for instance in reversed(used):
        wish = instance.label.partition("#")[0]
        names[instance.label] = nodes.name(
            fresh(wish if instance.frame.is_users else f"np_{wish.strip('_')}")
        )
    pairs = zip(trees, used, strict=True)
    return [
        nodes.changed(nodes.substitute(tree, names), name=nodes.dotted(names[each.label]))
        for tree, each in pairs
    ]


def _parallel_note(parallel: ParallelLoops, program: Program) -> str:
    places = ", ".join(dict.fromkeys(map(program.locate, sorted(parallel.lines))))
    if parallel.target.numba:
        return f"prange at {places}" if places else "no prange: no loop is provably independent"
    return (
        f"omp parallel for at {places}"
        if places
        else "no loop is provably independent, so OpenMP has no effect"
    )
