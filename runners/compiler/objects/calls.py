"""Calls: a function that touches objects is written out in place, and any other is left to the back end."""

import ast
import dataclasses
import functools
import inspect
from enum import Enum
from types import FunctionType, MethodType, SimpleNamespace

import numpy as np

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.binding import Mismatch, bind, defaults_of, positional_names
from pybench.runners.compiler.objects import attributes, containers, flow, stand_ins, tables
from pybench.runners.compiler.objects.classes import defined_by, is_generated, is_readable, special
from pybench.runners.compiler.objects.evaluation import ENCLOSING, Evaluation
from pybench.runners.compiler.objects.values import (
    NUMBER,
    UNSET,
    Closure,
    Code,
    Frame,
    Instance,
    Partial,
    Scope,
    Started,
    Stuck,
    Value,
    kind_of,
)
from pybench.runners.compiler.syntax import changed, definition, name
from pybench.runners.compiler.trees import fields_of, is_record_class

Keywords = dict[str, Value]

_DEEPEST = 80
_RECURSION = "the data decide the depth of this recursion, and it uses objects. Pass it arrays, or use a loop"


def new_frame(it: Evaluation, scope: Scope, own: frozenset[str], enclosing: Frame | None = None) -> Frame:
    frame = Frame(Frame, scope=scope, own=own)
    it.heap[frame] = {ENCLOSING: enclosing} if enclosing else {}
    return frame


def closure_of(it: Evaluation, node: ast.FunctionDef) -> Closure:
    defaults = tuple((key, it.settled(it.visit(x), key)) for key, x in defaults_of(node.args).items())
    frame: Frame | None = it.frame
    while frame:
        frame.is_captured, frame = True, it.heap[frame].get(ENCLOSING)
    return Closure(node, it.frame, defaults)


def inline(
    it: Evaluation,
    node: ast.FunctionDef,
    frame: Frame,
    defaults: Keywords,
    args: list[Value],
    keywords: Keywords,
) -> Value:
    if any(isinstance(x, Code) and isinstance(x.node, ast.Starred) for x in args):
        raise Stuck("the compilers must know how many items * gives. Write them out")
    try:
        given = bind(node.args, args, keywords, defaults.__getitem__, tuple, lambda x: it.new(dict, x))
    except Mismatch:
        flow.throw(it, TypeError)
    frame.definition = node
    for parameter, value in given.items():
        it.store(frame, parameter, value)
    if any(isinstance(x, ast.Yield | ast.YieldFrom) for x in names.in_scope(*node.body)):
        return Started(frame)
    call = (node, tuple(x for x in given.values() if isinstance(x, Instance)))
    if len(it.roots) > _DEEPEST or any(other == call and depth < it.depth for other, depth in it.calls):
        raise Stuck(_RECURSION)

    def run(leave: flow.Leave) -> None:
        def finish(value: Value) -> None:
            if not frame.is_captured:
                del it.heap[frame]
            leave(value)

        frame.leave = finish
        it.calls.append((call, it.depth))
        try:
            with it.inside(frame):
                it.execute(node.body)
        finally:
            it.calls.pop()
        finish(None)

    return flow.region(it, run)


def own_names(node: ast.FunctionDef) -> frozenset[str]:
    shared = (x for x in names.in_scope(*node.body) if isinstance(x, ast.Nonlocal | ast.Global))
    return names.local(node) - {each for statement in shared for each in statement.names}


def construct(it: Evaluation, kind: type, args: list[Value], keywords: Keywords) -> Value:
    """UNSET for a class that is not the user's."""
    if issubclass(kind, Enum):
        return _member(it, kind, *args)
    is_named_tuple = issubclass(kind, tuple) and hasattr(kind, "_fields")
    if not (is_named_tuple or is_record_class(kind)):  # type: ignore[arg-type]
        return UNSET
    if is_readable(kind.__new__) and not is_named_tuple:
        raise Stuck(f"{kind.__name__} has a __new__ of its own. Make the object outside, and pass it in")
    if is_named_tuple:
        return it.settled(kind(*args, **keywords))
    if issubclass(kind, SimpleNamespace) or kind.__module__ == "argparse":
        return it.new(kind, keywords)
    made = it.new(kind, {})
    it.call(defined_by(kind, "__init__"), made, *args, **keywords)
    return made


def _member(it: Evaluation, kind: type[Enum], value: Value) -> Value:
    if isinstance(value, Code) and value.options:
        return flow.for_each_option(it, value, functools.partial(_member, it, kind))
    if (known := it.known(value)) is UNSET:
        cases = [(member.value, functools.partial(kind, member)) for member in kind]
        return flow.among(it, it.settled(value), cases)
    try:
        return kind(known)
    except ValueError:
        flow.throw(it, ValueError)


def initialise(
    it: Evaluation, function: FunctionType, owner: Instance, args: list[Value], keywords: Keywords
) -> None:
    """The `__init__` that `dataclass` wrote."""
    kind = next(base for base in owner.kind.__mro__ if vars(base).get("__init__") is function)
    signature = inspect.signature(function)
    given = signature.bind(owner, *args, **keywords).arguments
    fields = {each.name: each for each in dataclasses.fields(kind)}
    for key, each in fields.items():
        if key in given:
            attributes.set_directly(it, owner, key, given[key])
        elif each.default is not dataclasses.MISSING:
            attributes.set_directly(it, owner, key, each.default)
        elif each.default_factory is not dataclasses.MISSING:
            attributes.set_directly(it, owner, key, _made_by_factory(it, each.default_factory, key))
    if finish := special(owner, "__post_init__"):
        others = [each for each in list(signature.parameters.values())[1:] if each.name not in fields]
        it.call(finish, *(given.get(each.name, each.default) for each in others))


def _made_by_factory(it: Evaluation, factory: Value, key: str) -> Value:
    return containers.new_list(it, [], (it.place, key)) if factory is list else it.call(factory)


def replaced(it: Evaluation, owner: Value, /, **changes: Value) -> Value:
    """`dataclasses.replace`"""
    owner, changes = it.usable(owner), {key: it.settled(x, key) for key, x in changes.items()}
    kind = kind_of(owner)
    assert kind and dataclasses.is_dataclass(kind)
    kept = [each.name for each in dataclasses.fields(kind) if each.init and each.name not in changes]
    return it.call(kind, **{key: attributes.attribute(it, owner, key) for key in kept}, **changes)


def copied(it: Evaluation, value: Value, is_deep: bool) -> Value:
    """`copy.copy` and `copy.deepcopy`"""
    value = it.usable(value)
    if method := special(value, "__deepcopy__" if is_deep else "__copy__"):
        return it.call(method, *([it.new(dict, {})] if is_deep else []))
    if isinstance(value, np.ndarray) or (isinstance(value, Code) and not value.options):
        is_number = isinstance(getattr(value, "example", None), NUMBER)
        return value if is_number else it.call(stand_ins.copy_of_data, value)
    if isinstance(value, tuple) and is_deep:
        return tuple.__new__(type(value), [it.settled(copied(it, each, True)) for each in value])
    kind = kind_of(value)
    assert kind
    if kind is list or kind is dict or is_record_class(kind):
        fields = tables.all_fields(it, value) if isinstance(value, Instance) else _contents(value)
        fields = {key: it.settled(copied(it, x, True)) if is_deep else x for key, x in fields.items()}
        return containers.new_list(it, fields.values()) if kind is list else it.new(kind, fields)
    return value


def _contents(value: Value) -> dict[Value, Value]:
    return (
        dict(enumerate(value))
        if isinstance(value, list)
        else value
        if type(value) is dict
        else fields_of(value)
    )


def as_nested_function(it: Evaluation, function: Value) -> ast.expr:
    """For a function that is handed to NumPy."""
    parameters, before = [it.fresh("given") for _ in range(_arity(function))], it.heap
    it.heap = dict(before)
    with it.nested() as body:
        it.emit(ast.Return(it.code(it.call(function, *(Code(name(each), True) for each in parameters)))))
    if any(it.heap.get(owner) is not fields for owner, fields in before.items()):
        raise Stuck("this function is called by NumPy, and changes an object. Call it in a loop of your own")
    it.heap = before
    signature = ast.arguments([], [ast.arg(each) for each in parameters], None, [], [], None, [])
    it.emit(made := changed(definition(it.fresh("function"), [], it.place), args=signature, body=body))
    return name(made.name)


def _arity(function: Value) -> int:
    if isinstance(function, Partial):
        required = _required(function.function)[len(function.args) :]
        return len(set(required) - dict(function.keywords).keys())
    return _arity(method) if (method := special(function, "__call__")) else len(_required(function))


def _required(function: Value) -> list[str]:
    if isinstance(function, Closure):
        signature = function.definition.args
        return [each for each in positional_names(signature) if each not in defaults_of(signature)]
    if not (
        isinstance(function, FunctionType | MethodType | functools.partial) and not is_generated(function)
    ):
        raise Stuck("NumPy cannot be handed this in compiled code. Hand it a function written with def")
    parameters = inspect.signature(function).parameters.values()
    return [x.name for x in parameters if x.default is x.empty and x.kind <= x.POSITIONAL_OR_KEYWORD]
