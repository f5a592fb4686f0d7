"""Makes one typed and rewritten copy of a function for each set of argument types that it is called with."""

import ast
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache

from pybench.runners.adapters.source import effects, inlining, nodes
from pybench.runners.adapters.source.frame import Frame, NoBaseCaseYet
from pybench.runners.adapters.source.inference import expressions
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.control_flow import Body
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import changed, type_of, typed
from pybench.runners.adapters.source.rules import temporaries
from pybench.runners.adapters.source.rules.lowering import lower
from pybench.runners.adapters.source.target import Target
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.binding import Mismatch, bind, defaults_of
from pybench.runners.compiler.analyses.value_types import (
    NONE,
    UNKNOWN,
    Array,
    Conflict,
    Group,
    Series,
    Type,
    arrays_in,
    is_known,
    is_static,
    join_all,
    map_roots,
    storage,
    without_values,
)
from pybench.runners.compiler.frontend.program import Program

_DEEPEST = 24


@dataclass(eq=False)
class Instance:
    frame: Frame
    label: str
    """Its name until all are known: that of the function, then `#` and a number."""
    parameters: dict[str, Type]
    function: ast.FunctionDef | None = None
    result: Type = UNKNOWN
    written: frozenset[str] = frozenset()
    is_recursive: bool = False
    is_opaque: bool = True
    formula: ast.expr | None = None
    """Its whole body, where that is one array expression."""


@dataclass
class Instances:
    program: Program
    target: Target
    definitions: Mapping[str, ast.FunctionDef]
    constants: Mapping[str, ast.expr]
    by_label: dict[str, Instance] = field(default_factory=dict)
    _by_types: dict[Hashable, Instance] = field(default_factory=dict)
    _by_text: dict[Hashable, Instance] = field(default_factory=dict)
    _unfinished: list[ast.FunctionDef] = field(default_factory=list)

    def instance(
        self, definition: ast.FunctionDef, parameters: dict[str, Type], caller: Frame | None
    ) -> Instance:
        place = caller.place if caller else definition
        if definition in self._unfinished and not nodes.mark_of(definition, "library"):
            parameters = {name: without_values(found) for name, found in parameters.items()}
        key = (definition, tuple(parameters.items()))
        if key in self._by_types:
            found = self._by_types[key]
            found.is_recursive |= found.function is None
            return found
        if len(self._unfinished) > _DEEPEST:
            raise self.program.unsupported(place, "this recursion has new types at every depth. Use a loop")
        frame = _Frame(definition, self, place)
        frame.may_unroll = bool(caller and caller.may_unroll)
        instance = Instance(frame, f"{definition.name}#{len(self.by_label)}", parameters)
        self._by_types[key] = self.by_label[instance.label] = instance
        self._unfinished.append(definition)
        try:
            _translate(instance)
        except BaseException:
            del self._by_types[key]
            raise
        finally:
            self._unfinished.pop()
        self._share_code(instance)
        return instance

    def _share_code(self, instance: Instance) -> None:
        """Copies that differ only in what was known about a number are compiled once."""
        assert instance.function is not None
        types = [
            (storage(found), [a.roots for a in arrays_in(found)]) for found in instance.parameters.values()
        ]
        text = ast.unparse(ast.fix_missing_locations(changed(instance.function, name="")))
        first = self._by_text.setdefault((text, repr(types)), instance)
        if not instance.is_recursive:
            instance.label = first.label


def _translate(instance: Instance) -> None:
    frame, definition = instance.frame, instance.frame.definition
    liveness.annotate(definition.body)
    bound = [frame.bind(name, found) for name, found in instance.parameters.items()]
    arguments = [typed(ast.arg(name.id), type_of(name)) for name in bound if not is_static(type_of(name))]
    place, variables = frame.place, dict(frame.variables)
    body = Body(frame)
    statements = body.block(definition.body)
    if body.skipped_recursion:
        frame.base_cases = frame.results
    if frame.wider_lists or body.skipped_recursion:
        frame.place, frame.variables, frame.results = place, variables, []
        statements = Body(frame).block(definition.body)
    result = _result(frame)
    for node in (node for statement in statements for node in ast.walk(statement)):
        if isinstance(node, ast.Return) and node.value is not None:
            node.value = None if is_static(result) else coerced(node.value, result)
    statements = temporaries.fused(frame, statements)
    instance.formula = inlining.formula_of(statements)
    statements = lower(frame, statements) or [ast.copy_location(ast.Pass(), place)]
    statements = [*(ast.copy_location(x, place) for x in _placeholders(statements, arguments)), *statements]
    instance.is_opaque = any(effects.is_opaque(node) for each in statements for node in ast.walk(each))
    instance.result = map_roots(
        result, lambda roots: roots | frame.swapped if roots & frame.swapped else roots
    )
    instance.written = frozenset(
        frame.written | frame.swapped if frame.written & frame.swapped else frame.written
    )
    signature = ast.arguments([], arguments, None, [], [], None, [])
    function = changed(definition, name=instance.label, args=signature, body=statements, decorator_list=[])
    instance.function = ast.copy_location(function, place)


def _placeholders(statements: list[ast.stmt], arguments: list[ast.arg]) -> Iterator[ast.stmt]:
    """Neither compiler takes a variable that is read above its first assignment, as it may be in a loop."""
    first: dict[str, ast.Name] = {}
    pending: list[ast.AST] = list(reversed(statements))
    while pending:
        if isinstance(node := pending.pop(), ast.Name):
            first.setdefault(node.id, node)
        pending += reversed(list(ast.iter_child_nodes(node)))
    for variable in sorted(names.assigned(*statements) - {argument.arg for argument in arguments}):
        if isinstance(first[variable].ctx, ast.Load) and (found := nodes.number_of(first[variable])):
            target = typed(ast.Name(variable, ast.Store()), found)
            yield ast.Assign([target], coerced(nodes.constant(False), found))


def _result(frame: Frame) -> Type:
    if not frame.results:
        return NONE
    result = join_all(frame.results)
    is_generator = any(isinstance(node, ast.Yield) for node in ast.walk(frame.definition))
    if is_generator:
        return next(found for found in frame.results if isinstance(found, Series))
    if isinstance(result, Conflict):
        raise frame.unsupported(f"it returns {result.description}. Return the same types on every path")
    return without_values(result) if frame.is_users else result


class _Frame(Frame):
    def __init__(self, definition: ast.FunctionDef, instances: Instances, caller: ast.AST) -> None:
        super().__init__(definition, instances.program, instances.target)
        self._instances = instances
        self.place = definition if self.is_users else caller
        if instances.definitions.get(definition.name) is not definition and self.is_users:
            self.nested[definition.name] = definition

    def visit(self, node: ast.expr) -> ast.expr:
        return expressions.visit(self, node)

    def global_named(self, identifier: str) -> ast.expr | None:
        if self.is_users and identifier in self._instances.constants:
            return self.visit(self._instances.constants[identifier])
        if (constant := catalogue.constant_seen_from(self.definition, identifier)) is not None:
            return nodes.constant(constant)
        if self.is_users:
            definition = self._instances.definitions.get(identifier)
        else:
            definition = catalogue.definition_seen_from(self.definition, identifier, self.target)
        return nodes.group([], Group((), "closure", (definition,))) if definition else None

    def call(
        self, definition: ast.FunctionDef, args: Sequence[ast.expr], keywords: Mapping[str, ast.expr] = {}
    ) -> ast.expr:
        given = self._bound(definition, list(args), dict(keywords))
        # The callee knows which of its arguments overlap, but not the caller's names for their memory.
        roots = [root for array in arrays_in(*map(type_of, given.values())) for root in sorted(array.roots)]
        inside = {root: f"argument {at}" for at, root in enumerate(dict.fromkeys(roots))}
        outside = {name: root for root, name in inside.items()}
        parameters = {
            name: map_roots(type_of(x), lambda own: map(inside.__getitem__, own)) for name, x in given.items()
        }
        instance = self._instances.instance(definition, parameters, self)
        result = instance.result if instance.function else _result_so_far(instance, self)
        if isinstance(result, Array):  # parts of a tuple keep the callee's roots, as they may overlap
            result = map_roots(result, lambda own: own & outside.keys())
        result = map_roots(result, lambda own: {outside.get(root, root) for root in own})
        written = instance.written if instance.function else frozenset(outside)
        written = frozenset(outside[root] for root in written if root in outside)
        self.written |= written
        if (
            not instance.frame.is_users
            and is_known(result)
            and result != NONE
            and not isinstance(result, Series)
        ):
            return nodes.literal(result)
        passed = {name: value for name, value in given.items() if not is_static(instance.parameters[name])}
        spelt = {instance.frame.spelling(name, parameters[name]): value for name, value in passed.items()}
        if instance.formula and (formula := inlining.inlined(instance.formula, spelt, outside)):
            self.notes += instance.frame.notes if instance.frame.is_users else []
            return changed(formula, type=result)
        node = typed(ast.Call(nodes.name(instance.label), list(passed.values()), []), result)
        if is_static(result) and result != NONE and not written:
            return nodes.literal(result)
        return changed(node, settled=True, writes=written, opaque=instance.is_opaque)

    def _bound(
        self, definition: ast.FunctionDef, args: list[ast.expr], keywords: dict[str, ast.expr]
    ) -> dict[str, ast.expr]:
        def default(name: str) -> ast.expr:
            return self.visit(defaults_of(definition.args)[name])

        def as_dict(named: dict[str, ast.expr]) -> ast.expr:
            return nodes.group(named.values(), Group((), "dict", tuple(named)))

        captured = {name: keywords.pop(name) for name in list(keywords) if name in _captured_by(definition)}
        try:
            return bind(definition.args, args, keywords, default, nodes.group, as_dict) | captured
        except Mismatch as mismatch:
            raise self.unsupported(f"{definition.name} cannot be compiled with {mismatch}") from None


@cache
def _captured_by(definition: ast.FunctionDef) -> frozenset[str]:
    """A closure's variables arrive among its keywords."""
    return names.read(definition) - names.local(definition)


def _result_so_far(instance: Instance, caller: Frame) -> Type:
    """A recursive call is taken to return what the base case does."""
    results = instance.frame.results or instance.frame.base_cases
    if results is None and caller is instance.frame:
        raise NoBaseCaseYet
    return without_values(join_all(results)) if results else UNKNOWN
