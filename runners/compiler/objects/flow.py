"""Writes branches, loops and jumps whose course only the compiled code knows."""

import ast
import contextlib
from collections.abc import Callable, Sequence
from dataclasses import replace
from functools import partial
from typing import NoReturn

from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.objects.evaluation import Block, Evaluation, Exit, Heap, Jump
from pybench.runners.compiler.objects.merging import is_same_heap, merged
from pybench.runners.compiler.objects.values import Code, Ended, Jumps, Stuck, Value
from pybench.runners.compiler.syntax import assignment, changed, dotted, name, negation, template

_MOST_PASSES = 12

Leave = Callable[[Value], NoReturn]


def choose(
    it: Evaluation, truth: Value, if_true: Callable[[], Value], if_false: Callable[[], Value]
) -> Value:
    if not isinstance(truth, Code):
        return if_true() if truth else if_false()
    before, blocks, reaching = it.heap, list[Block](), list[tuple[Block, Heap, Value]]()
    for arm in (if_true, if_false):
        it.heap = dict(before)
        with it.nested() as block, contextlib.suppress(Ended):
            blocks.append(block)
            value = arm()
            reaching.append((block, it.heap, value))
    if len(reaching) == 2:
        _, heaps, values = zip(*reaching, strict=True)
        it.heap, value, moves = merged(it, heaps, values)
        for block, own in zip(blocks, moves, strict=True):
            block += own
        if isinstance(value, Code) and all(_only_assigns(block, value.name) for block in blocks):
            body, orelse = (vars(block[0])["value"] for block in blocks)
            return replace(value, node=ast.IfExp(truth.node, body, orelse))
    elif reaching:
        _, it.heap, value = reaching[0]
    it.emit(ast.If(truth.node, *blocks))
    if not reaching:
        raise Ended
    return value


def _only_assigns(block: Block, variable: str) -> bool:
    return len(block) == 1 and isinstance(block[0], ast.Assign) and dotted(block[0].targets[0]) == variable


def for_each_option(it: Evaluation, choice: Code, use: Callable[[Value], Value]) -> Value:
    """`use` of whichever symbol `choice` holds."""
    choice = it.settled(choice, "choice")
    return among(it, choice, [(it.number_of(each), partial(use, each)) for each in choice.options])


def among(it: Evaluation, number: Code, cases: Sequence[tuple[int, Callable[[], Value]]]) -> Value:
    (own, first), *rest = cases
    if not rest:
        return first()
    test = Code(template(f"_0 == {own}", number.node))
    return choose(it, test, first, lambda: among(it, number, rest))


def _leave(it: Evaluation, target: object, then: Block, value: Value = None) -> NoReturn:
    jump = Jump()
    jump.target, jump.body = target, list(map(changed, then))
    it.emit(jump)
    it.exits.append(Exit(jump, it.heap, value))
    raise Ended


def _taken_exits(it: Evaluation, target: object) -> list[Exit]:
    own = [each for each in it.exits if each.jump.target is target]
    it.exits = [each for each in it.exits if each.jump.target is not target]
    return own


def region(it: Evaluation, body: Callable[[Leave], Value]) -> Value:
    """Code that may be left early, as a function is by `return`. Gives the value with which it is left."""
    start, target = len(it.block), object()
    leave = partial(_leave, it, target, [])
    with contextlib.suppress(Ended):
        leave(body(leave))
    if not (exits := _taken_exits(it, target)):
        raise Ended
    if len(exits) == 1 and it.block[-1] is exits[0].jump:
        it.block.pop()
        it.heap = exits[0].heap
        return exits[0].value
    it.heap, value, moves = merged(it, [each.heap for each in exits], tuple(each.value for each in exits))
    done = it.fresh("done")
    for each, own in zip(exits, moves, strict=True):
        each.jump.body = own
    it.block[start:] = [assignment(done, ast.Constant(False)), *_lowered(it.block[start:], target, done)]
    return value


def _lowered(block: Block, target: object, done: str, in_loop: bool = False) -> Block:
    """Without jumps to `target`. Where nesting cannot skip what follows one, the flag `done` does."""
    for at, statement in enumerate(block):
        if not any(isinstance(node, Jump) and node.target is target for node in ast.walk(statement)):
            continue
        rest = block[at + 1 :]
        if isinstance(statement, Jump):
            flag = assignment(done, ast.Constant(True))
            return [*block[:at], *statement.body, flag, *([ast.Break()] if in_loop else [])]
        assert isinstance(statement, ast.If | ast.For | ast.While)
        is_if = isinstance(statement, ast.If)
        body, orelse = statement.body, statement.orelse
        if is_if and not in_loop and (_ends(body) or _ends(orelse)):
            body, orelse, rest = (body, orelse + rest, []) if _ends(body) else (body + rest, orelse, [])
        body, orelse = (_lowered(arm, target, done, in_loop or not is_if) for arm in (body, orelse))
        rest = _lowered(rest, target, done, in_loop)
        if not in_loop:
            rest = [ast.If(negation(name(done)), rest, [])] if rest else []
        elif not is_if:
            rest = [ast.If(name(done), [ast.Break()], []), *rest]
        return [*block[:at], changed(statement, body=body, orelse=orelse), *rest]
    return block


def _ends(block: Block) -> bool:
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return _ends(last.body) and _ends(last.orelse)
    return isinstance(last, Jump | ast.Raise)


def compiled_loop(
    it: Evaluation,
    one_pass: Callable[[Jumps], None],
    statement: Callable[[Block], ast.For | ast.While],
    inspect: Callable[[Heap, Heap], None] | None = None,
) -> None:
    """Evaluates the body until what holds at the loop's head no longer changes."""
    entry, head, exits, target = it.heap, it.heap, list(it.exits), object()
    jumps = Jumps(partial(_leave, it, target, [ast.Break()]), partial(_leave, it, target, [ast.Continue()]))
    for _ in range(_MOST_PASSES):
        it.heap, it.exits = dict(head), list(exits)
        with it.nested() as block, contextlib.suppress(Ended):
            one_pass(jumps)
            _leave(it, target, [])
        ways_back = _taken_exits(it, target)
        wider, _, moves = merged(it, [head, entry, *(each.heap for each in ways_back)], is_loop=True)
        if is_same_heap(wider, head):
            break
        head = wider
        if inspect:
            inspect(entry, head)
    else:
        raise Stuck("the objects take a new form in every pass of this loop. Make them before it")
    has_break = any(isinstance(x, ast.Break) for each in ways_back for x in each.jump.body)
    for each, own in zip(ways_back, moves[2:], strict=True):
        each.jump.body[:0] = own
    it.heap, loop = dict(head), statement(block)
    if isinstance(loop, ast.For) and names.read(loop.iter) & names.assigned(*moves[1]):
        loop.iter = it.settled(Code(loop.iter), "items").node
    it.block += moves[1]
    it.emit(loop)
    if isinstance(loop, ast.While) and isinstance(loop.test, ast.Constant) and not has_break:
        raise Ended


def throw(it: Evaluation, kind: type, message: Sequence[ast.expr] = ()) -> NoReturn:
    """An `except` that is under way and matches takes it. Otherwise compiled code raises."""
    for handler in reversed(list(it.handlers)):
        handler(kind)
    built_in = next(base for base in kind.__mro__ if base.__module__ == "builtins")
    it.emit(ast.Raise(ast.Call(name(built_in.__name__), list(message), []), None))
    raise Ended
