"""Lowers `for` and `while`: as a loop if possible, else with its first iteration apart, else unrolled."""

import ast
from collections.abc import Callable

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.branches import branch
from pybench.runners.adapters.dace.lowering.carried import Carried
from pybench.runners.adapters.dace.lowering.elementwise import as_array
from pybench.runners.adapters.dace.lowering.errors import Inexpressible, NotConstant, Unstable
from pybench.runners.adapters.dace.lowering.interpreter import RAISED, Interpreter
from pybench.runners.adapters.dace.lowering.iteration import (
    LONGEST_UNROLLING,
    iterate,
    stored_items,
)
from pybench.runners.adapters.dace.lowering.lists import FixedList, ListChanges, StoredList
from pybench.runners.adapters.dace.lowering.sizes import fixed
from pybench.runners.adapters.dace.lowering.values import Counted, Scalar, Value, as_scalar, is_number
from pybench.runners.compiler.analyses.liveness import live_at_head
from pybench.runners.compiler.analyses.names import assigned, read
from pybench.runners.compiler.analyses.polynomial import ZERO, Poly
from pybench.runners.compiler.passes.jumps import split_at_stop
from pybench.runners.compiler.syntax import dotted

_MOST_PEELED = 2
_SHORT = 16
"""A loop of at most this many iterations, written as a number, is unrolled to fill a list."""
_NEVER_RUNS = "a loop that changes a variable's type did not run. Give the variable one type from the start"


class _Loop:
    def __init__(self, it: Interpreter, node: ast.For | ast.While) -> None:
        self.it, self.b, self.node = it, it.b, node
        self.body, self.stop = split_at_stop(node)
        self.needed = live_at_head(node)

    def iteration(self, item: Value = None) -> bool | Scalar:
        """Says whether the loop ends early after it."""
        if isinstance(self.node, ast.For):
            self.it.bind(self.node.target, item)
        self.it.execute(self.body)
        if RAISED in self.it.frame.variables:
            return True
        return self.stop is not None and self.it.decide(self.stop)

    def unless(self, stop: bool | Scalar, rest: Callable[[], None]) -> None:
        branch(self.it, stop, lambda: None, rest, self.needed)

    def rolled(self, iteration: Callable[[], bool | Scalar], count: Poly | None) -> ir.Block:
        before = self.it.frame.variables
        try:
            return Carried(self.it, assigned(self.node), self.needed).lower(iteration, count)
        except Inexpressible:
            self.it.frame.variables = before
            raise

    def prefers_stored_list(self, error: Exception, count: int | None) -> bool:
        is_short = count is not None and count <= _SHORT
        return isinstance(error, ListChanges) and self.it.decisions.stored_lists is not None and not is_short


def lower_for(it: Interpreter, node: ast.For) -> None:
    iterable = it.visit(node.iter)
    if isinstance(iterable, StoredList) and dotted(node.iter) in read(*node.body):
        _while_items_last(_Loop(it, node), iterable)
        return
    walked = [(source, _resizes(source)) for source in _lists_walked(it, node.iter)]
    items = it.iterate(iterable)
    if (
        isinstance(items, list)
        and len(items) > _SHORT
        and all(map(is_number, items))
        and not it.frame.is_library
    ):
        items = iterate(it.b, as_array(it.b, items))
    if isinstance(items, list):
        _unrolled(_Loop(it, node), items)
    else:
        assert isinstance(items, Counted)
        _counted(_Loop(it, node), items, 0)
    for source in (source for source, before in walked if _resizes(source) != before):
        if isinstance(source, FixedList):
            source.require_changeable(it.b, anywhere=True)
        raise Inexpressible("the list changes its length during this loop over it. Use `while` and an index")


def _lists_walked(it: Interpreter, iterable: ast.expr) -> list[FixedList | StoredList]:
    """Python's iterators see what is appended to these on the way."""
    match iterable:
        case ast.Call(ast.Name("enumerate" | "zip"), args):
            return [source for arg in args for source in _lists_walked(it, arg)]
        case ast.Name() if isinstance(source := it.visit(iterable), FixedList | StoredList):
            return [source]
    return []


def _resizes(source: FixedList | StoredList) -> int:
    return source.resizes if isinstance(source, StoredList) else len(source)


def _while_items_last(loop: _Loop, source: StoredList) -> None:
    """For a list that may grow on the way, as the queue of a search does."""
    b, taken = loop.b, loop.b.assigned(ZERO, ir.INDEX)

    def iteration() -> bool | Scalar:
        items, position = stored_items(b, source), b.hold_index(Poly.of(taken), ZERO)
        b.emit(ir.If(ir.call("greater_equal", position, items.count), [ir.Break()], []))
        b.emit(ir.Assign(taken, position + 1))
        return loop.iteration(items.item(position))

    b.emit(ir.Repeat(loop.rolled(iteration, None)))


def _counted(loop: _Loop, items: Counted, peeled: int) -> None:
    b, count = loop.b, loop.b.facts.known(items.count)
    start, stop = items.first, items.first + items.count
    counter = b.counter(start, stop)
    try:
        body = loop.rolled(lambda: loop.iteration(items.item(Poly.of(counter) - start)), items.count)
    except Inexpressible as error:
        if count is not None and count <= 0:
            return
        if isinstance(error, Unstable) and peeled < _MOST_PEELED:
            b.note("first iteration peeled")
            if not b.facts.at_least(items.count, 1):
                b.require(ir.call("greater", items.count, ZERO), _NEVER_RUNS)
            rest = Counted(items.count - 1, lambda k: items.item(k + 1), start + 1)
            loop.unless(loop.iteration(items.item(ZERO)), lambda: _counted(loop, rest, peeled + 1))
            return
        if count is None or not isinstance(error, NotConstant | Unstable):
            raise
        if count > loop.it.decisions.longest_unrolled or loop.prefers_stored_list(
            error, items.count.constant
        ):
            raise
        b.note("loop unrolled")
        _unrolled(loop, [items.item(Poly.of(k)) for k in range(fixed(b, items.count, "the number of items"))])
    else:
        b.emit(ir.For(counter, start, stop, body))


def _unrolled(loop: _Loop, items: list[Value]) -> None:
    pending = list(items)
    stop: bool | Scalar = False
    while pending and stop is False:
        stop = loop.iteration(pending.pop(0))
    if pending:
        loop.unless(stop, lambda: _unrolled(loop, pending))


def lower_while(it: Interpreter, node: ast.While) -> None:
    _conditional(_Loop(it, node), node.test, 0)


def _conditional(loop: _Loop, test: ast.expr, peeled: int) -> None:
    b = loop.b

    def holds() -> Scalar:
        return as_scalar(loop.it.decide(test))

    def iteration() -> bool | Scalar:
        b.emit(ir.If(ir.call("logical_not", holds().expr), [ir.Break()], []))
        return loop.iteration()

    try:
        b.emit(ir.Repeat(loop.rolled(iteration, None)))
    except (NotConstant, Unstable) as error:
        first = holds()
        if first.known is False:
            return
        can_unroll = first.known and peeled < LONGEST_UNROLLING and not loop.prefers_stored_list(error, None)
        if not can_unroll and not (isinstance(error, Unstable) and peeled < _MOST_PEELED):
            raise
        b.note("loop unrolled" if peeled else "first iteration peeled")
        if first.known is None:
            b.require(first.expr, _NEVER_RUNS)
        loop.unless(loop.iteration(), lambda: _conditional(loop, test, peeled + 1))
