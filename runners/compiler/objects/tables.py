"""The fields of objects. For one of a long list of like objects, each is an element of a column."""

import ast
from dataclasses import replace
from typing import Any

from pybench.runners.compiler.objects import containers
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.values import UNSET, Code, Instance, Stuck, Value, are_same, is_tuple
from pybench.runners.compiler.syntax import template

_TABLE, _INDEX = "<table>", "<index>"

_NO_COLUMN = "in a long list of objects, only the fields that hold numbers or arrays can change. Use those"
_TRUNCATED = "this field is an integer in every object of the list, and stays one. Start it as a float"


def row(it: Evaluation, table: Instance, index: Value, is_copy: bool = False) -> Value:
    """A copy keeps the values of this moment, as an object does when its owner is given another."""
    kind, index = it.fields(table)["kind"], it.settled(index, "index")
    is_copy |= issubclass(kind, tuple)
    own = {name: _element(it, each, index) for name, each in _columns(it, table).items() if is_copy}
    if issubclass(kind, tuple):
        return tuple.__new__(kind, own.values())
    return it.new(kind, {_TABLE: table, _INDEX: index, **own})


def _columns(it: Evaluation, table: Instance) -> dict[Value, Value]:
    return it.fields(it.fields(table)["columns"])


def _element(it: Evaluation, column: Value, index: Value) -> Value:
    if isinstance(column, Instance):
        return row(it, column, index, is_copy=True)
    if not isinstance(column, Code):
        return column  # the same in every row
    element = containers.item(it, column, index)
    return replace(element, view_of=column.name) if column.example.ndim > 1 else element


def _place(it: Evaluation, owner: Instance, name: str) -> tuple[Value, Value] | None:
    fields = it.fields(owner)
    if _TABLE not in fields:
        return None
    if _TABLE in owner.unsure:
        raise Stuck("the data decide whether this object is one of the list. Keep its index instead")
    return _columns(it, it.usable(fields[_TABLE])).get(name, UNSET), fields[_INDEX]


def field(it: Evaluation, owner: Instance, name: str) -> Value:
    if name in (fields := it.fields(owner)) and not (name in owner.unsure and _TABLE in fields):
        return fields[name]
    place = _place(it, owner, name)
    return _element(it, *place) if place else UNSET


def all_fields(it: Evaluation, owner: Instance) -> dict[str, Value]:
    fields = it.fields(owner)
    names = _columns(it, fields[_TABLE]) if _TABLE in fields else fields
    return {name: field(it, owner, name) for name in names}


def set_field(it: Evaluation, owner: Instance, name: str, value: Value) -> None:
    place = _place(it, owner, name)
    if not place or name in it.fields(owner):
        it.store(owner, name, value)
        value = it.fields(owner)[name]
    if place:
        _set_element(it, *place, value)


def _set_element(it: Evaluation, column: Value, index: Value, value: Value) -> None:
    value = it.usable(value)
    if isinstance(column, Instance) and (isinstance(value, Instance) or is_tuple(value)):
        given = all_fields(it, value) if isinstance(value, Instance) else dict(enumerate(value))
        parts = dict[Any, Value](zip(given, it.settled(tuple(given.values())), strict=True))
        if parts.keys() != _columns(it, column).keys():
            raise Stuck(_NO_COLUMN)
        for name, inner in _columns(it, column).items():
            _set_element(it, inner, index, parts[name])
    elif isinstance(column, Code) and value is not None:
        it.replace_everywhere(lambda x: x.view_of == column.name, lambda x: template("_0.copy()", x.node))
        _doubt_integers(it, column, value)
        containers.set_item(it, column, index, value)
    elif not are_same(column, value):
        raise Stuck(_NO_COLUMN)


def updated_in_place(it: Evaluation, owner: Value, name: str, op: ast.operator, value: Value) -> bool:
    place = _place(it, owner, name) if isinstance(owner, Instance) and name not in it.fields(owner) else None
    if not place or not isinstance(place[0], Code):
        return False
    _doubt_integers(it, place[0], value)
    it.emit(ast.AugAssign(ast.Subscript(place[0].node, it.code(place[1]), ast.Store()), op, it.code(value)))
    return True


def _doubt_integers(it: Evaluation, column: Code, value: Value) -> None:
    if column.example.dtype.kind == "i" and not isinstance(value, int):
        it.doubts[it.statement] = _TRUNCATED


def indices_in_one_table(it: Evaluation, *rows: Instance) -> list[Value] | None:
    tables = {it.fields(each).get(_TABLE) for each in rows}
    return [it.fields(each)[_INDEX] for each in rows] if len(tables) == 1 and None not in tables else None
