"""Python's own functions, where they meet objects. One that gives UNSET leaves its call to the back end."""

import ast
import contextlib
import copy
import dataclasses
import functools
import itertools
import math
import numbers
import operator
import sys
import typing
from collections.abc import Callable
from types import UnionType

import numpy as np

from pybench.runners.compiler.frontend import standard_library
from pybench.runners.compiler.library.sparse import Compressed
from pybench.runners.compiler.objects import attributes, calls, containers, flow, operators, stand_ins, tables
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.iteration import items_of, known_items, makes_its_items
from pybench.runners.compiler.objects.values import (
    NUMBER,
    SHORT,
    UNSET,
    Closure,
    Code,
    Instance,
    Intrinsic,
    Maybe,
    Partial,
    Slice,
    Started,
    Stuck,
    Super,
    Unusable,
    Value,
    is_known,
    is_small,
    is_tuple,
    kind_of,
    remade,
    unusable,
)
from pybench.runners.compiler.syntax import template

Rule = Callable[..., Value]

_RULES: dict[int, Rule] = {}


def rule_for(function: Value) -> Rule | None:
    return _RULES.get(id(function))


def stands_for(*functions: Value) -> Callable[[Rule], Rule]:
    def register(rule: Rule) -> Rule:
        _RULES.update({id(function): rule for function in functions})
        return rule

    return register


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


@stands_for(slice)
def _slice(it: Evaluation, *ends: Value) -> Value:
    return Slice(None, *ends, None) if len(ends) == 1 else Slice(*ends, *[None] * (3 - len(ends)))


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


def _written_out(function: Rule, *first: Value, unless_data: bool = False) -> Rule:
    """A rule that evaluates plain Python, unless the back end has all that it needs."""

    def rule(it: Evaluation, *args: Value, **keywords: Value) -> Value:
        given = (*args, *keywords.values())
        if all(isinstance(x, Code | np.ndarray | range | NUMBER) for x in given) or (
            unless_data and it.is_data(given)
        ):
            return UNSET
        return it.call(function, *first, *args, **keywords)

    return rule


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


@stands_for(dataclasses.fields, dataclasses.is_dataclass)
def _of_class(it: Evaluation, value: Value) -> Value:
    kind = value if isinstance(value, type) else kind_of(value)
    is_one = dataclasses.is_dataclass(kind)
    return is_one and dataclasses.fields(kind)  # type: ignore[arg-type]


@stands_for(dataclasses.asdict)
def _asdict(it: Evaluation, value: Value) -> Value:
    fields = {each.name: attributes.attribute(it, value, each.name) for each in _of_class(it, value)}
    made = {k: _asdict(it, x) if _of_class(it, x) else calls.copied(it, x, True) for k, x in fields.items()}
    return containers.new_dict(it, made)


@stands_for(print)
def _print(it: Evaluation, *args: Value, **keywords: Value) -> Value:
    """With a keyword, every back end refuses it if it is reached, and only then."""
    if keywords or not all(isinstance(x, str | Code | NUMBER) and not isinstance(x, Unusable) for x in args):
        return Code(ast.copy_location(template("print(end='')"), it.place))
    return UNSET


def _converting(function: Rule, method_name: str) -> Rule:
    def rule(it: Evaluation, *args: Value, **keywords: Value) -> Value:
        if args and (method := special(it.usable(args[0]), method_name)):
            return it.call(method, *args[1:])
        if args and isinstance(args[0], Code) and args[0].options:
            return flow.for_each_option(it, args[0], lambda each: it.call(function, each))
        return UNSET

    return rule


def _text(function: Rule) -> Rule:
    def rule(it: Evaluation, *args: Value) -> Value:
        return function(*args) if is_small(args) else unusable(operators.TEXT, it.place)

    return rule


@stands_for(bool)
def _bool(it: Evaluation, value: Value = False) -> Value:
    return UNSET if isinstance(value, Code) and not value.options else operators.truth(it, value)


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


for _function, _rule in (
    (sum, _written_out(stand_ins.total)),
    (math.prod, _written_out(stand_ins.product)),
    (any, _written_out(stand_ins.search, True)),
    (all, _written_out(stand_ins.search, False)),
    (map, _written_out(stand_ins.mapped)),
    (filter, _written_out(stand_ins.filtered)),
    (
        functools.reduce,
        lambda it, f, items, *rest: it.call(
            standard_library.reduce, f, it.call(list, items) if isinstance(items, Started) else items, *rest
        ),
    ),
    (min, functools.partial(_extreme, min)),
    (max, functools.partial(_extreme, max)),
    (iter, lambda it, items: items),
    (issubclass, lambda it, kind, wanted: issubclass(it.constant(kind, "the class"), wanted)),
    (vars, lambda it, owner: attributes.attribute(it, owner, "__dict__")),
    *((each, _converting(each, f"__{each.__name__}__")) for each in (abs, float, int, complex, round)),
    *((each, _text(each)) for each in (str, repr, format)),
    (object.__setattr__, attributes.set_directly),
    (object.__init__, lambda it, owner: None),
    (copy.copy, lambda it, value: calls.copied(it, value, False)),
    (copy.deepcopy, lambda it, value: calls.copied(it, value, True)),
    (dataclasses.replace, calls.replaced),
    (dataclasses.astuple, lambda it, value: tuple(it.fields(_asdict(it, value)).values())),
    (functools.partial, lambda it, f, /, *args, **named: it.settled(Partial(f, args, tuple(named.items())))),
    (functools.wraps, lambda it, wrapped: Intrinsic(lambda it, wrapper: wrapper)),
    (functools.cache, lambda it, function: function),
    (
        functools.lru_cache,
        lambda it, f=None, **_: f if isinstance(f, Closure) else Intrinsic(lambda it, f: f),
    ),
    (
        operator.attrgetter,
        lambda it, name: Intrinsic(lambda it, owner: attributes.attribute(it, owner, name)),
    ),
    (operator.itemgetter, lambda it, key: Intrinsic(lambda it, owner: containers.item(it, owner, key))),
    (operator.index, lambda it, value: value),
    (typing.cast, lambda it, kind, value: value),
    (contextlib.nullcontext, lambda it, value=None: value),
    (stand_ins.row, tables.row),
    (stand_ins.surely, lambda it, test: test is True),
):
    stands_for(_function)(typing.cast(Callable[..., Value], _rule))
