"""`owner[key]` for every kind of owner."""

import numpy as np

from pybench.runners.adapters.dace.lowering import indexing
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array, elementwise
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant
from pybench.runners.adapters.dace.lowering.iteration import stored_items, stored_like
from pybench.runners.adapters.dace.lowering.lists import (
    FixedDict,
    FixedList,
    StoredList,
    fixed_list,
    item_type,
)
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.sizes import as_size, from_start, slice_along
from pybench.runners.adapters.dace.lowering.values import (
    Array,
    Counted,
    Scalar,
    Value,
    constant,
    describe,
    is_number,
    is_plain,
)


def get_item(b: Builder, owner: Value, key: Value) -> Value:
    if isinstance(owner, StoredList):
        return _from_stored(b, owner, key)
    if isinstance(owner, Array | Counted | Scalar | np.generic):
        return indexing.read(b, as_array(b, owner), key)
    if isinstance(owner, tuple | list) and isinstance(key, Scalar) and key.known is None:
        return _from_table(b, owner, key)
    if not isinstance(owner, tuple | list | dict | str | range):
        raise Inexpressible(f"{describe(owner)} cannot be indexed here. Index an array or a tuple")
    try:
        item = owner[_fixed_key(key)]
    except (LookupError, TypeError) as error:
        raise Inexpressible(f"there is no such item ({error}). Check the index") from error
    return fixed_list(b, item) if type(item) is list else item


def set_item(b: Builder, owner: Value, key: Value, value: Value) -> None:
    if isinstance(owner, StoredList):
        if not is_number(value) or not is_number(key):
            raise Inexpressible("only single numbers can be replaced in a list in a loop. Use an array")
        owner.admit(b, value)
        indexing.write(b, owner.columns(b)[0], key, value)
    elif isinstance(owner, Array):
        indexing.write(b, owner, key, value)
    elif isinstance(owner, FixedList):
        owner.require_changeable(b, value, anywhere=isinstance(key, Scalar) and key.known is None)
        owner[_fixed_key(key)] = settle(b, value)
    elif isinstance(owner, FixedDict) and owner.depth == b.depth:
        owner[_fixed_key(key)] = settle(b, value)
    else:
        raise NotConstant(f"{describe(owner)} cannot be changed here. Keep what changes in an array")


def _from_stored(b: Builder, owner: StoredList, key: Value) -> Value:
    items = stored_items(b, owner)
    if not isinstance(key, slice):
        return items.item(from_start(b, as_size(b, key), items.count))
    first, length, step = slice_along(b, key, items.count)
    return stored_like(b, owner, Counted(length, lambda k: items.item(first + k * step)))


def _fixed_key(key: Value) -> Value:
    if isinstance(key, slice):
        return slice(*constant((key.start, key.stop, key.step), "a slice of a list or tuple"))
    return constant(key, "this index")


def _from_table(b: Builder, items: tuple[Value, ...] | list[Value], key: Scalar) -> Value:
    """A tuple of numbers, or of tuples of numbers, can be indexed while running."""
    if item := item_type(b, list(items)) if all(map(is_number, items)) else None:
        found = indexing.read(b, as_array(b, items), key)
        return elementwise(b, lambda number: Scalar(number.expr, number.dtype, item.weak), found)
    rows_agree = all(type(row) is tuple and len(row) == len(items[0]) for row in items)
    if not items or not rows_agree or not is_plain(items):
        raise NotConstant("only a list of numbers can be indexed while running. Stack its items in an array")
    return tuple(_from_table(b, column, key) for column in zip(*items, strict=True))
