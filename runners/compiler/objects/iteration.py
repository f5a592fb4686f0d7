"""Runs a loop's body for each item: unrolled where the items are objects, and compiled where it can be."""

import ast
import math
from collections.abc import Callable
from enum import EnumMeta
from functools import partial

import numpy as np

from pybench.runners.compiler.objects import containers, flow, stand_ins
from pybench.runners.compiler.objects.attributes import shape_facts
from pybench.runners.compiler.objects.classes import special
from pybench.runners.compiler.objects.evaluation import Block, Evaluation, Heap
from pybench.runners.compiler.objects.values import (
    LONGEST_UNROLLED,
    SHORT,
    UNSET,
    Code,
    Frame,
    Jumps,
    Loop,
    Maybe,
    NeededAtRunTime,
    NeedsUnrolling,
    Slice,
    Started,
    Stuck,
    Value,
)
from pybench.runners.compiler.syntax import dotted, name

Body = Callable[[Value, Jumps], None]


class _FirstPassDiffers(Exception):
    pass


def known_items(it: Evaluation, iterable: Value) -> list[Value] | None:
    iterable = it.usable(iterable)
    if special(iterable, "__iter__"):
        return None
    if (table := containers.mapping(it, iterable)) is not None:
        return list(table)
    if isinstance(iterable, str | EnumMeta) or (isinstance(iterable, range) and len(iterable) <= SHORT):
        return list(iterable)
    if isinstance(iterable, Code) and isinstance(iterable.example, tuple):
        whole = it.settled(iterable, "items")
        return [containers.item(it, whole, at) for at in range(len(iterable.example))]
    return containers.sequence(it, iterable)


def makes_its_items(iterable: Value) -> bool:
    return isinstance(iterable, Started) or bool(
        special(iterable, "__iter__") or special(iterable, "__getitem__")
    )


def items_of(it: Evaluation, iterable: Value) -> list[Value] | None:
    """None if only the compiled code knows how many there are."""
    return known_items(it, it.call(stand_ins.listed, iterable) if makes_its_items(iterable) else iterable)


def each(it: Evaluation, iterable: Value, body: Body, wish: str = "item", unrolls: bool = False) -> None:
    """`unrolls` takes a short range item by item without need."""
    iterable = it.usable(iterable)
    if method := special(iterable, "__iter__"):
        each(it, it.call(method), body, wish)
    elif special(iterable, "__getitem__"):
        each(it, it.call(stand_ins.by_index, iterable), body, wish)
    elif isinstance(iterable, Started):
        flow.region(it, lambda leave: run_generator(it, iterable, partial(_one_pass, it, body, leave)))
    else:
        items = known_items(it, iterable) if unrolls or not isinstance(iterable, range | Code) else None
        if items is not None and (len(items) <= SHORT or not it.is_data(tuple(items))):
            _unrolled(it, items, body)
        else:
            _compiled_if_possible(it, iterable, body, wish)


def run_generator(it: Evaluation, generator: Started, consume: Callable[[Value], None]) -> None:
    """Its body is written out here, with the consumer's at each `yield`."""
    frame, consumer = generator.frame, it.frame

    def consume_outside(item: Value) -> None:
        with it.inside(consumer):
            consume(item)

    def run(leave: flow.Leave) -> None:
        frame.leave, frame.consume = leave, consume_outside
        with it.inside(frame):
            it.execute(frame.definition.body if frame.definition else [])

    if it.fields(frame).get("<started>") or frame in it.roots:
        raise Stuck("this generator is used more than once. Make a list of it")
    it.store(frame, "<started>", True)
    flow.region(it, run)


def _one_pass(it: Evaluation, body: Body, leave: flow.Leave, item: Value) -> None:
    flow.region(it, lambda skip: body(item, Jumps(partial(leave, None), partial(skip, None))))


def _unrolled(
    it: Evaluation, items: list[Value], body: Body, then: Callable[[], None] = lambda: None
) -> None:
    waiting = it.new(tuple, dict(enumerate(items)))  # in the heap, where the body's assignments spare them

    def passes(leave: flow.Leave) -> None:
        for at in range(len(items)):
            _one_pass(it, body, leave, it.heap[waiting][at])
        then()

    flow.region(it, passes)
    it.heap.pop(waiting, None)


def _compiled_if_possible(it: Evaluation, iterable: Value, body: Body, wish: str) -> None:
    span = iterable.example if isinstance(iterable, Code) else iterable
    loop = Loop(it.depth, len(span) if isinstance(span, range) else math.inf)
    undo = it.checkpoint()
    try:
        _compiled(it, iterable, body, wish, loop, peels=_has_a_first(iterable))
    except _FirstPassDiffers:
        undo()
        if isinstance(span, range):
            span = it.constant(iterable, "this loop's range")
            first, rest = span[0], span[1:]
        else:
            it.assumed |= shape_facts(iterable)
            first, rest = (containers.item(it, iterable, key) for key in (0, Slice(1, None, None)))
        _unrolled(it, [first], body, lambda: _compiled(it, rest, body, wish, Loop(it.depth, math.inf)))
    except Stuck as stuck:
        is_for_another = isinstance(stuck, NeedsUnrolling) and stuck.loop is not loop
        if is_for_another or isinstance(stuck, NeededAtRunTime) or loop.passes > LONGEST_UNROLLED:
            raise
        undo()
        if (span := it.known(iterable)) is UNSET:
            raise
        _unrolled(it, list(span), body)


def _has_a_first(iterable: Value) -> bool:
    if not isinstance(iterable, Code):
        return isinstance(iterable, range) and len(iterable) > 0
    is_sized = isinstance(iterable.example, range) or (iterable.name and np.ndim(iterable.example) > 0)
    return bool(is_sized and len(iterable.example) and not any(isinstance(x, Loop) for x in iterable.needs))


def _compiled(
    it: Evaluation, iterable: Value, body: Body, wish: str, loop: Loop, peels: bool = False
) -> None:
    source, counter = it.code(iterable), it.fresh(wish)
    item = Code(name(counter), not isinstance(iterable, Code) or iterable.is_numeric)
    span = iterable.example if isinstance(iterable, Code) else iterable
    if isinstance(span, range) or dotted(getattr(source, "func", source)) == "range":
        needs = getattr(iterable, "needs", frozenset()) | {loop}
        item = Code(item.node, True, span.start if isinstance(span, range) else 0, needs)

    def statement(block: Block) -> ast.For:
        match block:
            case [ast.Assign([ast.Tuple() as target], ast.Name(unpacked)), *rest] if unpacked == counter:
                if sum(dotted(node) == counter for each in rest for node in ast.walk(each)) == 0:
                    return ast.For(target, source, rest, [])
        return ast.For(ast.Name(counter, ast.Store()), source, block, [])

    flow.compiled_loop(it, partial(body, item), statement, _notice_new_fields if peels else None)


def _notice_new_fields(entry: Heap, head: Heap) -> None:
    """A field that is None or missing until the first pass is simplest with that pass written out."""
    for owner, fields in entry.items():
        for key, value in head.get(owner, {}).items():
            is_watched = key in fields and isinstance(value, Maybe) if isinstance(owner, Frame) else True
            if is_watched and fields.get(key) is None and value is not None:
                raise _FirstPassDiffers


def while_loop(it: Evaluation, decide: Callable[[], Value], body: Callable[[Jumps], None]) -> None:
    test: ast.expr = ast.Constant(True)

    def one_pass(jumps: Jumps) -> None:
        nonlocal test
        before, truth = dict(it.heap), decide()
        is_plain = not it.block and all(it.heap[owner] is fields for owner, fields in before.items())
        test = truth.node if is_plain and isinstance(truth, Code) else ast.Constant(True)
        if isinstance(test, ast.Constant):
            flow.choose(it, truth, lambda: None, jumps.on_break)
        body(jumps)

    def passes(leave: flow.Leave, stuck: Stuck) -> None:
        for _ in range(LONGEST_UNROLLED):
            if (truth := it.known(decide())) is UNSET:
                break
            if not truth:
                return
            _one_pass(it, lambda _, jumps: body(jumps), leave, None)
        raise stuck

    undo = it.checkpoint()
    try:
        flow.compiled_loop(it, one_pass, lambda block: ast.While(test, block, []))
    except (NeededAtRunTime, NeedsUnrolling):
        raise
    except Stuck as stuck:
        undo()
        flow.region(it, partial(passes, stuck=stuck))
