"""Python's functions that count, collect, pair up and order items."""

import ast
import functools
import itertools

import numpy as np

from pybench.runners.compiler.objects import attributes, containers, operators, stand_ins
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.iteration import items_of, known_items, makes_its_items
from pybench.runners.compiler.objects.rules import Rule, stands_for
from pybench.runners.compiler.objects.values import (
    SHORT,
    UNSET,
    Code,
    Started,
    Stuck,
    Value,
    is_known,
    is_small,
    is_tuple,
    kind_of,
    remade,
)
from pybench.runners.compiler.syntax import template


@stands_for(len)
def _len(it: Evaluation, value: Value) -> Value:
    if method := special(value := it.usable(value), "__len__"):
        return it.call(method)
    if isinstance(value, Code):
        if isinstance(value.example, tuple):
            return len(value.example)
        is_sized = isinstance(value.example, list) or np.ndim(value.example) > 0
        example, needs = (
            (len(value.example), attributes.shape_facts(value)) if is_sized else (UNSET, frozenset())
        )
        return Code(template("len(_0)", value.node), True, example, needs)
    items = value if is_known(value) else known_items(it, value)
    return UNSET if items is None else len(items)


@stands_for(tuple)
def _tuple(it: Evaluation, iterable: Value = ()) -> Value:
    if makes_its_items(iterable):
        iterable = it.call(stand_ins.listed, iterable)
    items = known_items(it, iterable)
    return Code(template("tuple(_0)", it.code(iterable))) if items is None else tuple(items)


@stands_for(list)
def _list(it: Evaluation, iterable: Value = ()) -> Value:
    if kind_of(iterable) is stand_ins.Rows:
        return iterable
    if makes_its_items(iterable):
        return it.call(stand_ins.listed, iterable)
    items = known_items(it, iterable)
    return Code(template("list(_0)", it.code(iterable))) if items is None else containers.new_list(it, items)


def _items(it: Evaluation, iterable: Value) -> list[Value]:
    if (items := items_of(it, iterable)) is None:
        raise Stuck("the number of these items must be known when compiling. Use an array")
    return items


@stands_for(dict)
def _dict(it: Evaluation, pairs: Value = (), /, **named: Value) -> Value:
    if (table := containers.mapping(it, it.usable(pairs))) is None:
        table = {it.constant(key, "a key"): x for key, x in (_items(it, pair) for pair in _items(it, pairs))}
    return containers.new_dict(it, table | named)


@stands_for(set, frozenset)
def _set(it: Evaluation, iterable: Value = ()) -> Value:
    items = None if isinstance(iterable, Code) else items_of(it, iterable)
    return frozenset(items) if items and all(map(is_small, items)) else UNSET


def _short_items(it: Evaluation, iterable: Value) -> list[Value] | None:
    """None for what a compiled loop should walk."""
    items = None if isinstance(iterable, range | Code) else known_items(it, iterable)
    return None if items is None or (len(items) > SHORT and it.is_data(tuple(items))) else items


@stands_for(zip)
def _zip(it: Evaluation, *iterables: Value, strict: bool = False) -> Value:
    given = [it.call(list, x) if isinstance(x, Started) else it.usable(x) for x in iterables]
    given = [it.call(list, x) if special(x, "__iter__") and not special(x, "__len__") else x for x in given]
    if any(map(makes_its_items, given)):
        return it.call(stand_ins.zipped, *given)
    columns = [_short_items(it, each) for each in given]
    if all(column is None for column in columns):
        return Code(ast.Call(it.code(zip), list(map(it.code, given)), []))
    lengths = [
        len(x) if x is not None else it.known(_len(it, y)) for x, y in zip(columns, given, strict=True)
    ]
    if UNSET in lengths:
        it.doubts[it.place] = "what the data decide is shorter than the list that it is zipped with"
    held, count = it.settled(tuple(given), "items"), min(x for x in lengths if x is not UNSET)
    pairs = list(zip(columns, held, strict=True))
    return tuple(
        tuple(containers.item(it, y, k) if x is None else x[k] for x, y in pairs) for k in range(count)
    )


@stands_for(enumerate)
def _enumerate(it: Evaluation, iterable: Value, start: Value = 0) -> Value:
    if makes_its_items(iterable):
        return it.call(stand_ins.numbered, iterable, start)
    if (items := _short_items(it, iterable)) is None:
        return UNSET
    start = it.settled(start)
    return tuple((operators.binary(it, ast.Add(), start, at), each) for at, each in enumerate(items))


@stands_for(reversed)
def _reversed(it: Evaluation, items: Value) -> Value:
    if special(items, "__getitem__"):
        return it.call(stand_ins.backwards, items)
    if isinstance(getattr(items, "example", items), range):
        return operators.computed(lambda x: x[::-1], [items], lambda: template("reversed(_0)", items.node))
    found = _short_items(it, items)
    return UNSET if found is None else tuple(reversed(found))


def _rearranging(function: Rule) -> Rule:
    def rule(it: Evaluation, *args: Value, **keywords: Value) -> Value:
        if function is itertools.combinations and special(args[0], "__getitem__") and args[1:] == (2,):
            return it.call(stand_ins.pairs, args[0])
        if (
            all(isinstance(x, Code | range | np.ndarray | int) for x in args)
            and function is not itertools.chain
        ):
            return UNSET
        return tuple(
            function(
                *(x if isinstance(x, int) else it.settled(tuple(_items(it, x))) for x in args), **keywords
            )
        )

    return rule


for _each in (
    "product",
    "combinations",
    "permutations",
    "combinations_with_replacement",
    "chain",
    "pairwise",
):
    stands_for(getattr(itertools, _each))(_rearranging(getattr(itertools, _each)))


def _extreme(function: Rule, it: Evaluation, *args: Value, **keywords: Value) -> Value:
    items = args if len(args) > 1 else it.call(list, args[0]) if isinstance(args[0], Started) else args[0]
    if isinstance(table := containers.mapping(it, items), dict):
        items = tuple(table)
    if keywords.keys() <= {"key"} and (keywords or not it.is_data(items)):
        return it.call(stand_ins.extreme, function is max, items, **keywords)
    given = args if len(args) > 1 else containers.sequence(it, items)
    given = given if given and len(given) > 1 and not keywords else [items]
    named = [ast.keyword(key, it.code(x)) for key, x in keywords.items()]
    return operators.computed(
        function, given, lambda: ast.Call(it.code(function), list(map(it.code, given)), named)
    )


stands_for(min)(functools.partial(_extreme, min))
stands_for(max)(functools.partial(_extreme, max))


@stands_for(sorted)
def _sorted(it: Evaluation, iterable: Value, key: Value = None, reverse: Value = False) -> Value:
    if isinstance(iterable, Code) or (it.is_data(iterable) and not is_known(iterable)):
        return UNSET
    items = it.settled(tuple(_items(it, iterable)))
    keys = [x if key is None else it.call(key, x) for x in items]
    keys = [it.constant(x[0] if is_tuple(x) and isinstance(x[0], str) else x, "the order") for x in keys]
    order = sorted(range(len(items)), key=keys.__getitem__, reverse=it.constant(reverse, "the order"))
    return containers.new_list(it, [items[at] for at in order])


@stands_for(next)
def _next(it: Evaluation, items: Value, default: Value = UNSET) -> Value:
    is_fresh = isinstance(it.place, ast.Call) and isinstance(it.place.args[0], ast.Call | ast.GeneratorExp)
    if not is_fresh:
        raise Stuck("compiled code has no iterators. Take the items in a for loop")
    return it.call(stand_ins.first, items, *(() if default is UNSET else (default,)))


def call_on_named_tuple(
    it: Evaluation, function: Value, owner: Value, *args: Value, **changes: Value
) -> Value:
    """The methods that `namedtuple` writes."""
    if function.__name__ == "_make":
        return it.settled(tuple.__new__(owner, _items(it, *args)))
    fields = dict(zip(owner._fields, owner, strict=True)) | changes
    return (
        containers.new_dict(it, fields)
        if function.__name__ == "_asdict"
        else it.settled(remade(owner, fields.values()))
    )
