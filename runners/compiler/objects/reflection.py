"""Python's functions that ask about an object's class or its fields."""

import dataclasses
import numbers
import sys
import typing
from types import UnionType

import numpy as np

from pybench.runners.compiler.library.sparse import Compressed
from pybench.runners.compiler.objects import attributes, calls, containers, flow, tables
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.rules import stands_for
from pybench.runners.compiler.objects.values import (
    UNSET,
    Closure,
    Code,
    Instance,
    Maybe,
    Partial,
    Started,
    Stuck,
    Super,
    Value,
    kind_of,
    unusable,
)
from pybench.runners.compiler.syntax import template


def _classes(it: Evaluation, wanted: Value) -> list[type]:
    origin: Value = typing.get_origin(wanted)
    if origin in (UnionType, typing.Union):
        wanted = typing.get_args(wanted)
    if isinstance(wanted, tuple):
        return [each for part in wanted for each in _classes(it, part)]
    return [origin or it.constant(wanted, "the class")]


@stands_for(isinstance)
def _isinstance(it: Evaluation, value: Value, wanted: Value) -> Value:
    classes = _classes(it, wanted)
    if isinstance(value, Maybe):
        return flow.choose(
            it, value.is_there, lambda: _isinstance(it, value.value, wanted), lambda: isinstance(None, wanted)
        )
    if isinstance(value := it.usable(value), Code) and value.options:
        return flow.for_each_option(it, value, lambda each: isinstance(each, tuple(classes)))
    if kind_of(value) is Compressed:
        spelling = "_".join(attributes.attribute(it, value, each) for each in ("format", "kind"))
        return issubclass(getattr(sys.modules["scipy.sparse"], spelling), tuple(classes))
    if kind := kind_of(value):
        return any(issubclass(each, tuple(classes)) for each in (kind, getattr(kind, "stands_for", kind)))
    samples: tuple[object, ...] = (
        np.zeros(1),
        0.0,
        0,
        np.float64(0),
        np.int64(0),
        *(() if value.is_numeric else ([], ())),
    )
    matches = [isinstance(each, tuple(classes)) for each in samples]
    if len(set(matches)) == 1:
        return matches[0]
    if value.is_numeric and len(set(matches[1:])) == 1:
        return Code(template(f"np.ndim(_0) {'>' if matches[0] else '=='} 0", value.node), True)
    plain = [each for each in classes if any(isinstance(sample, each) for sample in samples)]
    plain = [part for each in plain for part in ((int, np.integer) if each is numbers.Integral else (each,))]
    return Code(template("isinstance(_0, _1)", value.node, it.code(tuple(plain))), True)


@stands_for(type)
def _type(it: Evaluation, value: Value) -> Value:
    return kind_of(it.usable(value)) or unusable(
        "only the compiler knows this type. Use isinstance", it.place
    )


@stands_for(callable)
def _callable(it: Evaluation, value: Value) -> Value:
    value = it.usable(value)
    if isinstance(value, Code):
        return any(map(callable, value.options))
    return isinstance(value, Closure | Partial) or callable(value) or bool(special(value, "__call__"))


@stands_for(hasattr)
def _hasattr(it: Evaluation, owner: Value, name: Value) -> Value:
    owner, name = it.usable(owner), it.constant(name, "the name")
    if not isinstance(owner, Code):
        return not isinstance(owner, Started) and (
            hasattr(kind_of(owner), name) or _has_field(it, owner, name)
        )
    if owner.example is UNSET and name in ("__len__", "__iter__"):
        return Code(template("np.ndim(_0) > 0", owner.node), True)
    return hasattr(kind_of(owner) or np.ndarray, name)


def _has_field(it: Evaluation, owner: Value, name: str) -> bool:
    if not isinstance(owner, Instance):
        return hasattr(owner, name)
    if name in owner.unsure:
        raise Stuck(containers.UNSURE)
    if tables.field(it, owner, name) is not UNSET:
        return True
    if special(owner, "__getattr__") and not name.startswith("__"):
        raise Stuck("compiled code cannot ask this of a class with __getattr__. Read the field itself")
    return False


@stands_for(getattr)
def _getattr(it: Evaluation, owner: Value, name: Value, default: Value = UNSET) -> Value:
    name = it.constant(name, "the name")
    if default is UNSET:
        return attributes.attribute(it, owner, name)
    if isinstance(owner, Code) and not owner.options and not _hasattr(it, owner, name):
        return default
    found = attributes.lookup(it, owner, name, must_be_sure=True)
    return default if found is UNSET else found


@stands_for(setattr)
def _setattr(it: Evaluation, owner: Value, name: Value, value: Value) -> None:
    attributes.set_attribute(it, owner, it.constant(name, "the name"), value)


@stands_for(super)
def _super(it: Evaluation, *given: Value) -> Value:
    if given:
        return Super(*given)
    frame = next(x for x in reversed(it.roots) if getattr(x, "definition", None))
    return Super(it.frame.scope.outside["__class__"], it.heap[frame][frame.definition.args.args[0].arg])  # type: ignore[attr-defined]


@stands_for(dataclasses.fields, dataclasses.is_dataclass)
def _of_class(it: Evaluation, value: Value) -> Value:
    kind = value if isinstance(value, type) else kind_of(value)
    is_one = dataclasses.is_dataclass(kind)
    return is_one and dataclasses.fields(kind)  # type: ignore[arg-type]


@stands_for(dataclasses.asdict)
def asdict(it: Evaluation, value: Value) -> Value:
    fields = {each.name: attributes.attribute(it, value, each.name) for each in _of_class(it, value)}
    made = {k: asdict(it, x) if _of_class(it, x) else calls.copied(it, x, True) for k, x in fields.items()}
    return containers.new_dict(it, made)
