"""The built-in functions that only rearrange values, and so are the same for every back end."""

import ast
from collections.abc import Callable
from functools import reduce

import numpy as np

from pybench.runners.compiler.interpreter.frames import Value
from pybench.runners.compiler.interpreter.operations import Operations


def _zip(it: Operations, *iterables: Value, strict: bool = False) -> Value:
    sources = [it.iterate(iterable) for iterable in iterables]
    walks = [source for source in sources if not isinstance(source, list)]
    if walks and len(walks) == len(sources):
        count = reduce(it.shorter, (walk.count for walk in walks))
        return it.counted(count, lambda k: tuple(walk.item(k) for walk in walks))
    lengths = [len(source) if isinstance(source, list) else it.known(source.count) for source in sources]
    positions = range(min((length for length in lengths if length is not None), default=0))
    for walk in (walk for walk in walks if it.known(walk.count) is None):
        is_long_enough = it.operate(ast.GtE, it.integer(walk.count), len(positions))
        it.require(is_long_enough, "what the data decide is shorter than the list that it is zipped with")
    # Adding to a count gives the back end's own form of the position.
    return tuple(
        tuple(x[k] if isinstance(x, list) else x.item(x.count * 0 + k) for x in sources) for k in positions
    )


def _enumerate(it: Operations, iterable: Value, start: Value = 0) -> Value:
    items, first = it.iterate(iterable), it.held(start)

    def numbered(position: Value, item: Value) -> Value:
        return position if type(first) is int and not first else it.operate(ast.Add, first, position), item

    if isinstance(items, list):
        return tuple(numbered(position, item) for position, item in enumerate(items))
    return it.counted(items.count, lambda k: numbered(it.integer(k), items.item(k)))


def _reversed(it: Operations, sequence: Value) -> Value:
    items = it.iterate(sequence)
    if isinstance(items, list):
        return tuple(reversed(items))
    return it.counted(items.count, lambda k: items.item(items.count - 1 - k))


def _ndenumerate(it: Operations, arr: Value) -> Value:
    array = it.held(it.call_library(np.asarray, [arr], {}))
    indices = it.call_library(np.ndindex, [it.attribute(array, "shape")], {})
    return it.counted(indices.count, lambda k: (index := indices.item(k), it.item(array, index)))


def _tuple(it: Operations, iterable: Value = ()) -> Value:
    return it.held(tuple(it.items_of(iterable)))


def _dict(it: Operations, pairs: Value = (), /, **named: Value) -> Value:
    items = pairs.items() if isinstance(pairs, dict) else map(it.items_of, it.items_of(pairs))
    return it.new_dict({it.constant(key, "a key"): it.held(item) for key, item in (*items, *named.items())})


def _slice(it: Operations, *ends: Value) -> Value:
    return slice(*ends)


def _divmod(it: Operations, left: Value, right: Value) -> Value:
    return it.operate(ast.FloorDiv, left, right), it.operate(ast.Mod, left, right)


_BY_IDENTITY: dict[int, Callable[..., Value]] = {
    id(zip): _zip,
    id(enumerate): _enumerate,
    id(reversed): _reversed,
    id(np.ndenumerate): _ndenumerate,
    id(tuple): _tuple,
    id(dict): _dict,
    id(slice): _slice,
    id(divmod): _divmod,
}


def rule_for(function: Value) -> Callable[..., Value] | None:
    """It takes the back end's operations, then the function's own arguments."""
    return _BY_IDENTITY.get(id(function))
