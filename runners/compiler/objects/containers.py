"""Lists, tuples and dicts whose lengths and keys are known, so that each item is a value of its own."""

import ast
from collections.abc import Hashable, Iterable, Mapping
from dataclasses import replace
from enum import EnumMeta
from functools import partial

import numpy as np

from pybench.runners.compiler.objects import flow
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation, Fields
from pybench.runners.compiler.objects.values import (
    LONGEST_UNROLLED,
    UNSET,
    Attributes,
    Code,
    Instance,
    NeededAtRunTime,
    Slice,
    Stuck,
    Unusable,
    Value,
    is_array,
    is_known,
    is_small,
    is_tuple,
)
from pybench.runners.compiler.syntax import changed

GLOBAL_STATE = (
    "compiled code cannot change a global. Pass it as an argument; for a cache, use functools.cache"
)
UNSURE = "the data decide whether this has been given a value. Give it one beforehand"

_CHANGES = (
    "append",
    "extend",
    "insert",
    "pop",
    "reverse",
    "clear",
    "remove",
    "update",
    "setdefault",
    "popitem",
)


def sequence(it: Evaluation, value: Value) -> list[Value] | None:
    if isinstance(value, Instance):
        return list(it.fields(value).values()) if value.kind is list else None
    return list(value) if is_tuple(value) or isinstance(value, list) else None


def mapping(it: Evaluation, value: Value, whole: bool = True) -> Fields | None:
    """Unless `whole`, some of the keys may be there on some paths only."""
    if isinstance(value, Attributes) or (isinstance(value, Instance) and value.kind is dict):
        owner = _holder(value)
        if whole and owner.unsure:
            raise Stuck(UNSURE)
        return dict(it.fields(owner))
    return dict(value) if isinstance(value, Mapping) else None


def _holder(container: Value) -> Instance:
    owner = container.owner if isinstance(container, Attributes) else container
    if not isinstance(owner, Instance):
        raise Stuck(GLOBAL_STATE)
    return owner


def plain(it: Evaluation, value: Value) -> Value:
    """As `Evaluation.known`, and through lists and dicts."""
    value = it.usable(value)
    if is_known(value):
        return value
    table = mapping(it, value)
    if (items := sequence(it, value) if table is None else table.values()) is None:
        return it.known(value)
    found = [plain(it, each) for each in items]
    if any(each is UNSET for each in found):
        return UNSET
    return dict(zip(table, found, strict=True)) if table else tuple(found) if is_tuple(value) else found


def new_list(it: Evaluation, items: Iterable[Value], node: Hashable = None) -> Value:
    site = it.site(node or it.place)
    if site not in it.at_run_time:
        return it.new(list, dict(enumerate(items)), site)
    display = node if isinstance(node, ast.List) else ast.List([], ast.Load())
    return Code(changed(display, elts=[held_code(it, each) for each in items]))


def new_dict(it: Evaluation, items: Fields, node: ast.AST | None = None) -> Value:
    if (site := it.site(node or it.place)) not in it.at_run_time:
        return it.new(dict, items, site)
    return Code(ast.Dict(list(map(it.code, items)), [held_code(it, each) for each in items.values()]))


def held_code(it: Evaluation, value: Value) -> ast.expr:
    """For what goes into a back end's container, where later changes must show."""
    if isinstance(value, Instance) and value.kind in (list, dict):
        raise it.left_to_run_time(value, it.fields(value).values())
    return it.code(value)


def index_code(it: Evaluation, key: Value) -> ast.expr:
    if isinstance(key, Slice):
        return ast.Slice(*(None if end is None else it.code(end) for end in key))
    return ast.Tuple([index_code(it, part) for part in key], ast.Load()) if is_tuple(key) else it.code(key)


def _position(it: Evaluation, key: Value, most_passes: int = LONGEST_UNROLLED) -> Value:
    if not isinstance(key, Slice):
        return it.known(key, most_passes)
    ends = it.known(tuple(key), most_passes)
    return UNSET if ends is UNSET else slice(*ends)


def item(it: Evaluation, owner: Value, key: Value) -> Value:
    if isinstance(owner, Unusable):
        return owner
    owner, key = it.usable(owner), it.usable(key)
    if isinstance(key, Code) and key.options:
        return flow.for_each_option(it, key, partial(item, it, owner))
    if method := special(owner, "__getitem__"):
        return it.call(method, key)
    if (table := mapping(it, owner, whole=False)) is not None:
        return _entry(it, owner, table, key)
    items = sequence(it, owner)
    if items is not None or isinstance(owner, str | range | EnumMeta | np.dtype):
        is_data = it.is_data(owner)
        at = _position(it, key, (0 if is_known(owner) else len(items or ())) if is_data else LONGEST_UNROLLED)
        if at is not UNSET:
            try:
                found = (owner if items is None or is_tuple(owner) else items)[at]
            except (IndexError, KeyError) as error:
                flow.throw(it, type(error))
            return new_list(it, found) if isinstance(at, slice) and isinstance(found, list) else found
        if items and not is_data and isinstance(key, Code):
            key = it.settled(Code(ast.BinOp(key.node, ast.Mod(), ast.Constant(len(items)))), "position")
            return _one_of(it, key, dict(enumerate(items)))
    node = ast.Subscript(it.code(owner), index_code(it, key), ast.Load())
    if not isinstance(owner, Code):
        return Code(node)
    if isinstance(owner.example, tuple) and all(map(is_small, key if isinstance(key, Slice) else [key])):
        try:
            return replace(owner, node=node, example=owner.example[_position(it, key)])
        except IndexError:
            flow.throw(it, IndexError)
    has_axis = owner.is_array and any(
        isinstance(x, Slice) or is_array(x) for x in (key if is_tuple(key) else [key])
    )
    return Code(node, owner.is_numeric, is_array=has_axis, view_of=owner.view_of)


def _one_of(it: Evaluation, key: Code, table: Fields) -> Value:
    if len(table) > LONGEST_UNROLLED:
        raise Stuck("the data choose among too many objects here. Keep each of their fields in an array")
    return flow.among(it, key, [(number, partial(table.get, number)) for number in table])


def _entry(it: Evaluation, owner: Value, table: Fields, key: Value) -> Value:
    if (found := it.known(key)) is not UNSET:
        return table[found] if found in table else flow.throw(it, KeyError)
    if isinstance(key, Code) and table and all(type(each) is int for each in table):
        return _one_of(it, it.settled(key, "key"), table)
    raise _unknown_key(it, owner, table)


def _unknown_key(it: Evaluation, owner: Value, table: Fields) -> Stuck:
    if isinstance(owner, Instance):
        return it.left_to_run_time(owner, table.values())
    return Stuck("the key must be known when compiling, and the data decide it. Use an array")


def set_item(it: Evaluation, owner: Value, key: Value, value: Value) -> None:
    owner, key = it.usable(owner), it.usable(key)
    if method := special(owner, "__setitem__"):
        it.call(method, key, value)
    elif isinstance(key, Code) and key.options:
        flow.for_each_option(it, key, partial(set_item, it, owner, value=it.settled(value)))
    elif (table := mapping(it, owner, whole=False)) is not None:
        holder = _holder(owner)
        if (found := it.known(key)) is UNSET:
            raise _unknown_key(it, owner, table)
        it.store(holder, found, value)
    elif (items := sequence(it, owner)) is not None:
        holder = _holder(owner)
        at = _position(it, key, len(items) if it.is_data((owner, value)) else LONGEST_UNROLLED)
        if at is UNSET or isinstance(at, slice):
            raise it.left_to_run_time(holder, [*items, value])
        it.store(
            holder, at % len(items) if -len(items) <= at < len(items) else flow.throw(it, IndexError), value
        )
    elif not (key is ... and value is owner):
        require_own_list(it, owner)
        is_numeric = isinstance(owner, Code) and owner.is_numeric
        target = ast.Subscript(it.code(owner), index_code(it, key), ast.Store())
        it.emit(ast.Assign([target], it.code(value) if is_numeric else held_code(it, value)))


def require_own_list(it: Evaluation, owner: Value) -> None:
    """A list among the arguments is changed as a copy, which is then passed back."""
    site: Hashable = it.whole_lists.get(owner.name) if isinstance(owner, Code) else None
    if site is not None:
        raise NeededAtRunTime("compiled code cannot change this list. Use an array", site)


def call_method(name: str, it: Evaluation, owner: Value, /, *args: Value, **keywords: Value) -> Value:
    """Python's own method does the work, on a list or a dict of our values."""
    table = mapping(it, owner)
    items = table if table is not None else sequence(it, owner)
    assert items is not None
    given = list(it.settled(args))
    if name in ("index", "count", "remove", "sort") and not all(map(is_small, [*items, *given])):
        given = [UNSET]
    elif given and name not in ("append", "extend", "update"):
        given[0] = it.known(given[0])
    elif given and name != "append":
        given[0] = mapping(it, given[0]) if name == "update" else sequence(it, given[0])
        given[0] = UNSET if given[0] is None else given[0]
    if (given and given[0] is UNSET) or (keywords and name != "update"):
        raise it.left_to_run_time(_holder(owner), (table or dict(enumerate(items))).values())
    try:
        result = getattr(items, name)(*given, **{key: it.settled(x, key) for key, x in keywords.items()})
    except (IndexError, KeyError, ValueError) as error:
        flow.throw(it, type(error))
    if name in _CHANGES or name == "sort":
        it.refill(_holder(owner), items if isinstance(items, dict) else dict(enumerate(items)))
    if name == "copy":
        return new_list(it, result) if table is None else new_dict(it, result)
    return tuple(result) if name in ("keys", "values", "items") else result
