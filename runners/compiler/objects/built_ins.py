"""Python's other functions, where they meet objects."""

import ast
import contextlib
import copy
import dataclasses
import functools
import math
import operator
import typing
from collections.abc import Callable

import numpy as np

from pybench.runners.compiler.frontend import standard_library
from pybench.runners.compiler.objects import (
    attributes,
    calls,
    containers,
    flow,
    operators,
    reflection,
    stand_ins,
    tables,
)
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Evaluation
from pybench.runners.compiler.objects.rules import Rule, stands_for
from pybench.runners.compiler.objects.values import (
    NUMBER,
    UNSET,
    Closure,
    Code,
    Intrinsic,
    Partial,
    Slice,
    Started,
    Unusable,
    Value,
    is_small,
    unusable,
)
from pybench.runners.compiler.syntax import template


@stands_for(slice)
def _slice(it: Evaluation, *ends: Value) -> Value:
    return Slice(None, *ends, None) if len(ends) == 1 else Slice(*ends, *[None] * (3 - len(ends)))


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
    (dataclasses.astuple, lambda it, value: tuple(it.fields(reflection.asdict(it, value)).values())),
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
