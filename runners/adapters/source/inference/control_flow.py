"""Types branches and loops. Where paths meet, each live variable is converted to one type."""

import ast
from dataclasses import dataclass, field, replace

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import LOST_VIEWS, Frame, NeedsUnrolling, NoBaseCaseYet, Variables
from pybench.runners.adapters.source.inference import assignments, sequences
from pybench.runners.adapters.source.inference.coercion import conversions, joined
from pybench.runners.adapters.source.inference.expressions import truth
from pybench.runners.adapters.source.nodes import changed, type_of
from pybench.runners.compiler.analyses import liveness, names
from pybench.runners.compiler.analyses.exits import leaves_loop
from pybench.runners.compiler.analyses.value_types import (
    Array,
    Conflict,
    Group,
    arrays_in,
    is_static,
    parts_of,
)

_MOST_PASSES = 12


@dataclass
class _Jumps:
    """The breaks and continues of one loop, each with the block that it ends."""

    exits: list[tuple[list[ast.stmt], Variables]] = field(default_factory=list)


class Body:
    def __init__(self, frame: Frame) -> None:
        self.frame = frame
        self.ended = False
        """The last statement typed never reaches the one after it."""
        self.skipped_recursion = False
        """Paths that recurse were left out, so only the types of the results are of any use."""
        self._loops: list[_Jumps] = []

    def block(self, statements: list[ast.stmt]) -> list[ast.stmt]:
        result: list[ast.stmt] = []
        self.ended = False
        for statement in statements:
            try:
                result += self._located(statement)
            except NoBaseCaseYet:
                self.ended = self.skipped_recursion = True
            if self.ended:
                break
        return result

    def _located(self, statement: ast.stmt) -> list[ast.stmt]:
        frame = self.frame
        place = frame.place = statement if frame.is_users else frame.place
        prelude = frame.prelude = []
        result = self._statement(statement)
        frame.place = place
        if lost := sorted(frame.written & LOST_VIEWS.keys()):
            raise frame.unsupported(LOST_VIEWS[lost[0]])
        for new in (*prelude, *result):
            if not (frame.is_users and hasattr(new, "lineno")):
                ast.copy_location(new, place)
        return [*prelude, *result]

    def _statement(self, node: ast.stmt) -> list[ast.stmt]:
        if isinstance(node, ast.If):
            return self._if(node)
        if isinstance(node, ast.For):
            return self._for(node)
        if isinstance(node, ast.While):
            return self._loop(node, None)
        self.ended = isinstance(node, ast.Return | ast.Raise | ast.Break | ast.Continue)
        if isinstance(node, ast.Break | ast.Continue):
            # The conversions go into this always-taken branch, once the loop's types are settled.
            holder = nodes.marked(ast.If(ast.Constant(True), [changed(node)], []), "jump")
            self._loops[-1].exits.append((holder.body, dict(self.frame.variables)))
            return [holder]
        return assignments.simple_statement(self.frame, node)

    def _if(self, node: ast.If) -> list[ast.stmt]:
        frame = self.frame
        test = frame.visit(node.test)
        if (known := truth(test)) is not None:
            return self.block(node.body if known else node.orelse)
        before, place, branches = frame.variables, frame.place, []
        for statements in (node.body, node.orelse):
            frame.variables = dict(before)
            branches.append((self.block(statements), None if self.ended else frame.variables))
        frame.place = place
        reaching = [(block, variables) for block, variables in branches if variables is not None]
        frame.variables = joined((variables for _, variables in reaching), liveness.live_after(node))
        for block, variables in reaching:
            block += conversions(frame, variables, frame.variables)
        self.ended = not reaching
        self._record_moving_views(node)
        return [ast.If(test, self._filled(branches[0][0]), branches[1][0])]

    def _for(self, node: ast.For) -> list[ast.stmt]:
        frame = self.frame
        source = frame.visit(node.iter)
        found, item = type_of(source), sequences.item_type(source)
        if not sequences.is_short(found) or leaves_loop(node.body, ast.Break | ast.Continue):
            return self._loop(node, source)
        is_mixed = any(isinstance(part, Conflict) or is_static(part) for part in parts_of(item))
        is_awkward = isinstance(found, Group) and (
            not found.items or found.kind == "dict" or arrays_in(found)
        )
        if (frame.is_users or not isinstance(found, Group)) and not (is_mixed or is_awkward):
            saved = dict(frame.variables), frame.may_unroll, len(frame.notes), len(self._loops), frame.prelude
            frame.may_unroll |= frame.is_users
            try:
                return self._loop(node, source)
            except NeedsUnrolling:
                frame.variables, frame.prelude = saved[0], saved[4]
                del frame.notes[saved[2] :], self._loops[saved[3] :]
            finally:
                frame.may_unroll = saved[1]
        return self._unrolled(node, source)

    def _unrolled(self, node: ast.For, source: ast.expr) -> list[ast.stmt]:
        self.frame.note("a short loop is unrolled, because its types or axes differ")
        statements: list[ast.stmt] = []
        for item in sequences.fixed_items(self.frame, source) or []:
            statements += [ast.copy_location(ast.Assign([node.target], item), node), *node.body]
        return self.block([*statements, *node.orelse])

    def _loop(self, node: ast.For | ast.While, source: ast.expr | None) -> list[ast.stmt]:
        frame, live = self.frame, liveness.live_at_head(node)
        before, place, noted, resulted = frame.variables, frame.place, len(frame.notes), len(frame.results)
        source = source and sequences.iterable(frame, source)
        head = joined([before], live)
        for _ in range(_MOST_PASSES):
            del frame.notes[noted:], frame.results[resulted:]
            loop, exits = self._one_pass(node, source, head)
            frame.place = place
            wider = joined([head, *(variables for _, variables in exits)], live)
            if wider == head:
                break
            head = wider
        else:
            raise frame.needs_unrolling("a variable's type changes in every iteration. Keep one rank in it")
        for block, variables in exits:
            at = len(block) - bool(block and isinstance(block[-1], ast.Break | ast.Continue))
            block[at:at] = conversions(frame, variables, head)
        frame.variables, self.ended = dict(head), False
        self._record_moving_views(node)
        loop.body = self._filled(loop.body)
        frame.variables |= _as_the_body_leaves_them(head, [variables for _, variables in exits], node)
        return [*conversions(frame, before, head), loop, *conversions(frame, head, frame.variables)]

    def _one_pass(
        self, node: ast.For | ast.While, source: ast.expr | None, head: Variables
    ) -> tuple[ast.For | ast.While, list[tuple[list[ast.stmt], Variables]]]:
        frame = self.frame
        frame.variables = dict(head)
        loop: ast.For | ast.While
        if isinstance(node, ast.For) and source is not None:
            target = sequences.bind_target(frame, node.target, sequences.item_type(source))
            loop = changed(node, target=target, iter=source)
        else:
            assert isinstance(node, ast.While)
            with frame.conditionally():
                loop = changed(node, test=frame.visit(node.test))
        self._loops.append(jumps := _Jumps())
        loop.body = self.block(node.body)
        self._loops.pop()
        if not self.ended:
            jumps.exits.append((loop.body, frame.variables))
        frame.variables = dict(head)
        loop.orelse = self.block(node.orelse)
        if loop.orelse and not self.ended:
            jumps.exits.append((loop.orelse, frame.variables))
        return loop, jumps.exits

    def _record_moving_views(self, node: ast.stmt) -> None:
        rebound = names.assigned(*(each for each in ast.walk(node) if isinstance(each, ast.Assign)))
        for variable, found in self.frame.variables.items():
            if variable in rebound and isinstance(found, Array) and found.is_view:
                self.frame.moving_views.add(self.frame.spelling(variable, found))

    def _filled(self, block: list[ast.stmt]) -> list[ast.stmt]:
        return block or [ast.copy_location(ast.Pass(), self.frame.place)]


def _as_the_body_leaves_them(head: Variables, exits: list[Variables], loop: ast.stmt) -> Variables:
    """The arrays that every iteration makes narrower than they began. The loop is taken to run."""
    narrowed: Variables = {}
    for variable in sorted(liveness.live_after(loop) & head.keys()):
        held, left = head[variable], [variables.get(variable) for variables in exits]
        dtypes = {found.dtype if isinstance(found, Array) else None for found in left}
        if isinstance(held, Array) and len(dtypes) == 1 and (dtype := dtypes.pop()) is not None:
            narrowed[variable] = replace(held, dtype=dtype)
    return narrowed
