"""`owner.name`, read and assigned in Python's order: properties, the object's own fields, then its class."""

import ast
import functools
from enum import Enum
from types import FunctionType, MemberDescriptorType, ModuleType

import numpy as np

from pybench.runners.compiler.frontend.closure import library_name
from pybench.runners.compiler.objects import containers, flow, tables
from pybench.runners.compiler.objects.classes import defined_by, is_readable, special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.forms import stand_in
from pybench.runners.compiler.objects.values import (
    NUMBER,
    UNSET,
    Attributes,
    Code,
    Fact,
    Instance,
    Intrinsic,
    Partial,
    Slice,
    Stuck,
    Super,
    Unusable,
    Value,
    is_array,
    is_tuple,
    kind_of,
)
from pybench.runners.compiler.trees import fields_of, is_record


def attribute(it: Evaluation, owner: Value, name: str) -> Value:
    found = lookup(it, owner, name)
    if found is UNSET and hasattr(kind_of(owner), "stands_for"):
        raise Stuck(
            f"compiled code has no .{name} for this kind of value. Work it out beforehand, and pass it in"
        )
    return flow.throw(it, AttributeError) if found is UNSET else found


def lookup(it: Evaluation, owner: Value, name: str, must_be_sure: bool = False) -> Value:
    """UNSET where there is none."""
    if isinstance(owner, Unusable) and not must_be_sure:
        return owner
    owner = it.usable(owner)
    if isinstance(owner, Code) and owner.options:
        return flow.for_each_option(it, owner, lambda each: attribute(it, each, name))
    if isinstance(owner, Code | np.ndarray | NUMBER) and not isinstance(owner, Enum):
        return _of_data(it, owner, name)
    if isinstance(owner, Super):
        start = owner.owner if isinstance(owner.owner, type) else kind_of(owner.owner) or object
        return _bound(it, defined_by(start, name, owner.after), owner.owner, name)
    if isinstance(owner, type) and isinstance(found := defined_by(owner, name), classmethod):
        return Partial(found.__func__, (owner,))
    kind = kind_of(owner)
    assert kind
    if name == "__class__":
        return kind
    if isinstance(owner, Instance | Attributes | Enum | list | dict) or is_tuple(owner) or is_record(owner):
        if must_be_sure and isinstance(owner, Instance) and name in owner.unsure:
            raise Stuck(containers.UNSURE)
        return _of_object(it, owner, kind, name)
    if isinstance(owner, tuple) and not isinstance(owner, Slice):
        raise Stuck(f"a {kind.__name__} has no .{name} in compiled code. Use a variable")
    return _of_constant(it, owner, name)


def _of_data(it: Evaluation, owner: Value, name: str) -> Value:
    example = owner.example if isinstance(owner, Code) else owner
    node = ast.Attribute(it.code(owner), name, ast.Load())
    if isinstance(example, np.ndarray | np.generic):
        if name in ("ndim", "dtype") or (name in ("shape", "size") and not isinstance(owner, Code)):
            return getattr(example, name)
        if name in ("shape", "size"):
            return Code(node, True, getattr(example, name), shape_facts(owner))
    keeps_axes = is_array(owner) and name in ("T", "real", "imag", "copy", "astype")
    return Code(node, not isinstance(owner, Code) or owner.is_numeric, is_array=keeps_axes)


def shape_facts(array: Code) -> frozenset[Value]:
    return frozenset(Fact(need.leaf, True) if isinstance(need, Fact) else need for need in array.needs)


def _of_constant(it: Evaluation, owner: Value, name: str) -> Value:
    found = getattr(owner, name, UNSET)
    _, spelling = it.spellings.get(id(owner), (None, None))
    if spelling is None and isinstance(owner, ModuleType | np.ufunc) and (text := library_name(owner)):
        spelling = ast.parse(text, mode="eval").body
    if spelling is not None and not isinstance(found, NUMBER | str | None):
        it.spellings.setdefault(id(found), (found, ast.Attribute(spelling, name, ast.Load())))
    return as_global(it, found)


def as_global(it: Evaluation, value: Value) -> Value:
    if (made := stand_in(value)) is None:
        return value
    return it.stand_ins.setdefault(id(value), (value, made))[1]


def _of_object(it: Evaluation, owner: Value, kind: type, name: str) -> Value:
    found = defined_by(kind, name)
    if name == "__dict__":
        return Attributes(owner) if isinstance(owner, Instance) else fields_of(owner)
    if isinstance(found, property) or special(found, "__set__"):
        return _bound(it, found, owner, name)
    if isinstance(owner, Instance) and kind not in (list, dict):
        is_unsure = isinstance(found, functools.cached_property) and name in owner.unsure
        if (own := tables.field(it, owner, name)) is not UNSET and not is_unsure:
            if name in owner.unsure and found is not UNSET and not isinstance(found, MemberDescriptorType):
                raise Stuck(containers.UNSURE)
            return own
    elif (is_record(owner) and name in fields_of(owner)) or (
        isinstance(owner, Enum) and not is_readable(found)
    ):
        return as_global(it, getattr(owner, name, UNSET))
    if found is UNSET or isinstance(found, MemberDescriptorType):
        fallback = special(owner, "__getattr__")
        return it.call(fallback, name) if fallback else UNSET
    return _bound(it, found, owner, name)


def _bound(it: Evaluation, found: Value, owner: Value, name: str) -> Value:
    """What a class's attribute is when it is read through `owner`."""
    kind = owner if isinstance(owner, type) else kind_of(owner)
    if isinstance(found, property):
        return it.call(found.fget, owner)
    if isinstance(found, functools.cached_property):
        if not isinstance(owner, Instance):
            return as_global(it, getattr(owner, name))
        value = it.settled(it.call(found.func, owner), name)
        if not owner.twins and not tables.indices_in_one_table(it, owner):
            it.store(owner, name, value)
        return value
    if isinstance(found, staticmethod | classmethod):
        return found.__func__ if isinstance(found, staticmethod) else Partial(found.__func__, (kind,))
    if method := special(found, "__get__"):
        return it.call(method, owner, kind)
    if getattr(found, "__objclass__", None) in (list, dict, tuple) and not name.startswith("__"):
        return Partial(Intrinsic(functools.partial(containers.call_method, name)), (owner,))
    if is_tuple(owner) and name in getattr(owner, "_fields", ()):
        return getattr(owner, name)
    is_method = isinstance(found, FunctionType) or (callable(found) and hasattr(type(found), "__get__"))
    return Partial(found, (owner,)) if is_method else as_global(it, found)


def set_attribute(it: Evaluation, owner: Value, name: str, value: Value) -> None:
    if method := special(it.usable(owner), "__setattr__"):
        it.call(method, name, value)
    else:
        set_directly(it, owner, name, value)


def set_directly(it: Evaluation, owner: Value, name: str, value: Value) -> None:
    """`object.__setattr__`"""
    owner = it.usable(owner)
    if isinstance(owner, Code):
        if name not in ("real", "imag"):
            raise Stuck(
                f"compiled code cannot assign to an array's .{name} here. Make a new view, as by reshape"
            )
        it.emit(ast.Assign([ast.Attribute(owner.node, name, ast.Store())], it.code(value)))
        return
    if not isinstance(owner, Instance):
        raise Stuck(containers.GLOBAL_STATE)
    found = defined_by(owner.kind, name)
    if isinstance(found, property):
        it.call(found.fset, owner, value)
    elif method := special(found, "__set__"):
        it.call(method, owner, value)
    else:
        tables.set_field(it, owner, name, value)
