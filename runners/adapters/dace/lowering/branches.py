"""Lowers a choice between two paths, and merges the variables that they leave."""

from collections.abc import Callable

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.builder import Builder
from pybench.runners.adapters.dace.lowering.elementwise import as_array
from pybench.runners.adapters.dace.lowering.errors import Inexpressible
from pybench.runners.adapters.dace.lowering.forms import Form, Forms, Key, Same, flatten, unflatten
from pybench.runners.adapters.dace.lowering.interpreter import RAISED, Interpreter
from pybench.runners.adapters.dace.lowering.lists import StoredList
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.merging import Merge
from pybench.runners.adapters.dace.lowering.scalars import select
from pybench.runners.adapters.dace.lowering.values import Array, Scalar, Value, as_scalar, is_number, truth_of
from pybench.runners.adapters.dace.lowering.views import broadcast_to
from pybench.runners.compiler.analyses.names import Names

Arm = Callable[[], Value]
_CHOSEN = "<chosen>"


def truth(b: Builder, value: Value) -> bool | Scalar:
    if isinstance(value, StoredList):
        value = Scalar(value.columns(b)[0].shape[0], ir.INDEX)
    elif isinstance(value, Array):
        value = as_scalar(broadcast_to(b, as_array(b, value), ()))
    if not isinstance(value, Scalar):
        return bool(value)
    return bool(value.known) if value.is_literal and value.known is not None else truth_of(value)


def branch(it: Interpreter, test: bool | Scalar, then: Arm, otherwise: Arm, needed: Names | None) -> None:
    """Variables that an arm changes are dropped unless they are `needed`. With None, all are."""
    taken = test if isinstance(test, bool) else test.known
    if isinstance(test, Scalar) and not (taken is not None and it.follows_known_tests):
        before = it.frame.variables
        try:
            if _both_ways(it, test, (then, otherwise), needed):
                return
        except Inexpressible:
            if taken is None:
                raise
        # The sizes or scalar arguments decide a type, a shape or which array a name stands for.
        it.frame.variables = before
    (then if taken else otherwise)()


def choose(it: Interpreter, test: bool | Scalar, then: Arm, otherwise: Arm) -> Value:
    """`then() if test else otherwise()`"""
    if isinstance(test, bool) or (test.known is not None and it.follows_known_tests):
        return (then if as_scalar(test).known else otherwise)()
    before = dict(it.frame.variables)
    try:
        with it.b.into([]) as block:
            values = [then(), otherwise()]
        if not block and all(map(is_number, values)) and before.keys() == it.frame.variables.keys():
            return select(test, *map(as_scalar, values))
    except Inexpressible:
        if test.known is None:
            raise
    it.frame.variables = before

    def keeping(arm: Arm) -> Arm:
        def keep() -> None:
            value = settle(it.b, arm())
            it.frame.variables[_CHOSEN] = value

        return keep

    branch(it, test, keeping(then), keeping(otherwise), None)
    return it.frame.variables.pop(_CHOSEN)


def _both_ways(it: Interpreter, test: Scalar, arms: tuple[Arm, Arm], needed: Names | None) -> bool:
    b, before, start = it.b, it.frame.variables, it.b.facts.clock
    blocks: list[ir.Block] = [[], []]
    ends = []
    for arm, block in zip(arms, blocks, strict=True):
        it.frame.variables = dict(before)
        with b.into(block):
            arm()
        ends.append(it.frame.variables)
    if all(RAISED in end for end in ends):
        ends = [before | {RAISED: True}] * 2
    else:
        ends = [{} if RAISED in end else end for end in ends]
    changed = {name for end in ends for name in end if name not in before or end[name] is not before[name]}
    kept = changed if needed is None else changed & (needed | {RAISED})
    leaves = [flatten({name: end[name] for name in kept & end.keys()}, it) for end in ends]
    merge = Merge(b, _forms(Forms(b, start, is_loop=False), leaves))
    if test.known is not None and merge.arrays:
        return False
    for block, arriving in zip(blocks, leaves, strict=True):
        with b.into(block):
            merge.receive(arriving)
    if test.known is not None:
        merge.learn(leaves[0 if test.known else 1])
    b.emit(ir.If(test.expr, *blocks))
    unchanged = {name: value for name, value in before.items() if name not in changed}
    it.frame.variables = unchanged | unflatten(merge.values)
    return True


def _forms(forms: Forms, leaves: list[dict[Key, Value]]) -> dict[Key, Form]:
    first, second = leaves
    joined: dict[Key, Form] = {key: Same(value) for key, value in (second | first).items()}
    for key in filter(second.__contains__, first):
        joined[key] = forms.join(key, joined[key], second[key], first[key])
    return joined
