"""Writes a function of nested loops over the elements of arrays, and calls it."""

import ast
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.library import helpers
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.compiler.analyses.value_types import Array, is_known

Loops = Sequence[int | None]
"""For each axis of an array, the loop that runs along it. None where the axis has length 1."""

Totals = tuple[tuple[str, str], ...]
"""Variables that a loop only accumulates, each with OpenMP's name for the operator."""


@dataclass(frozen=True)
class Plan:
    order: Sequence[int]
    """Of the loops, from the outside in."""
    threads: Totals | None = ()
    """None if the iterations of the outermost loop depend on each other."""
    vectors: Totals = ()
    """What the innermost loop may accumulate in any order."""
    inner: int = 0
    start: Sequence[str] = ()
    end: Sequence[str] = ()
    """`start` and `end` go around the `inner` innermost loops."""


class LoopNest:
    def __init__(self, frame: Frame, depth: int) -> None:
        self.frame = frame
        self.depth = depth
        self.takes_lengths = True
        """A store's loops are as long as its target, and so take no length from later arrays."""
        self.is_masked = False
        """The loops run over all of a mask, and not over what it selects."""
        self._arguments: dict[str, ast.expr] = {}
        self._elements: list[tuple[str, Sequence[int | str | None]]] = []
        self._lengths: list[list[str]] = [[] for _ in range(depth)]
        self._lines: list[str] = []

    def passed(self, node: ast.expr) -> str:
        """The name by which the function knows this value."""
        if is_known(type_of(node)):
            return f"({ast.unparse(nodes.literal(type_of(node)))})"
        same = (name for name, other in self._arguments.items() if _is_same(other, node))
        name = next(same, f"{'a' if array_of(node) else 's'}{len(self._arguments)}")
        self._arguments[name] = node
        return name

    def element(self, node: ast.expr, loops: Loops | None = None) -> str:
        """A placeholder for the array's current element. By default its last axes follow the last loops."""
        rank = nodes.rank_of(node)
        if rank == 0:
            return self.passed(node)
        if loops is None:
            loops = [loop if loop >= 0 else None for loop in range(self.depth - rank, self.depth)]
        return self.picked(*_underlying(node, loops))

    def picked(self, node: ast.expr, index: Sequence[int | str | None]) -> str:
        """As `element`, where the index along an axis may also be the text of a number."""
        name, unit = self.passed(node), getattr(type_of(node), "unit", ())
        index = [None if at in unit and isinstance(x, int) else x for at, x in enumerate(index)]
        for axis, loop in enumerate(index):
            length = f"{name}.shape[{axis}]"
            if isinstance(loop, int) and self.takes_lengths and length not in self._lengths[loop]:
                self._lengths[loop].append(length)
        self._elements.append((name, index))
        return f"_{len(self._elements) - 1}"

    def named(self, value: str) -> str:
        """A variable that is given this value in every iteration."""
        self._lines.append(f"t{len(self._lines)} = {value}")
        return f"t{len(self._lines) - 1}"

    def only_if(self, test: str) -> None:
        """Skips the rest of each iteration in which the test fails."""
        self._lines.append(f"if not {test}: continue")

    def order(self, out: Loops = ()) -> list[int]:
        """The loop with the shortest steps through memory goes innermost. Those of length 1 are left out."""
        indices = [x[::-1] if self._layout(name) == "transposed" else x for name, x in self._elements]

        def step(loop: int) -> int:
            places = ((index, at) for index in (*indices, out) for at, x in enumerate(index) if x == loop)
            return sum((1 << 2 * (len(index) - 1 - at)) - 1 for index, at in places)

        return sorted((loop for loop in range(self.depth) if self._lengths[loop]), key=step, reverse=True)

    def filling(self, name: str, value: str, result: Array) -> ast.expr:
        """A call that gives a new array with `value` at each index."""
        is_turned = result.layout == "transposed"
        loops = [None if axis in result.unit else axis for axis in range(self.depth)][
            :: -1 if is_turned else 1
        ]
        before = [f"out = np.empty({shape_of(loops)}, {nodes.dtype_name(result.dtype)})"]
        after = "return out.T" if is_turned else "return out"
        if self.frame.target.pythran and result.dtype.itemsize == 1 and not is_turned:
            # g++ would build `out` in the caller's memory, which a store of one byte might then change.
            after = "made = out; return made"
        return self.running(name, f"out[{index_of(loops)}] = {value}", before, after, Plan(self.order(loops)))

    def running(
        self, name: str, statement: str, before: Sequence[str] = (), after: str = "", plan: Plan | None = None
    ) -> ast.expr:
        plan, lines = plan or Plan(self.order()), []
        for loop, lengths in enumerate(self._lengths):
            lines.append(f"n{loop} = {lengths[0]}" if lengths else f"i{loop}, n{loop} = 0, 1")
            lines += [f"n{loop} = {other} if n{loop} == 1 else n{loop}" for other in lengths[1:]]
        axes = {(a, axis, x): None for a, index in self._elements for axis, x in enumerate(index)}
        doubtful = [
            (array, axis, loop)
            for array, axis, loop in axes
            if isinstance(loop, int) and self._lengths[loop] != [f"{array}.shape[{axis}]"]
        ]
        usual = [f"{array}.shape[{axis}] == n{loop}" for array, axis, loop in doubtful]
        # Numba's type for a view says nothing of its strides. After this test LLVM can vectorise the loop.
        usual += [
            f"{array}.strides[{axis}] == {array}.itemsize"
            for array, axis, loop in axes
            if self.frame.target.numba and loop in plan.order[-1:] and self._layout(array) in ("rows", "view")
        ]
        loops = self._loops(statement, plan, set())
        if usual:
            # An axis may turn out to have length 1. That gets loops of its own, so the usual ones stay plain.
            steps = {f"{a}_step{axis} = int({a}.shape[{axis}] > 1)": None for a, axis, _ in doubtful}
            fits = (f"({a}.shape[{axis}] == 1 or {a}.shape[{axis}] == n{loop})" for a, axis, loop in doubtful)
            check = [
                f"assert {each}, 'the shapes do not match'" for each in fits if self.frame.program.checked
            ]
            others = [
                *check,
                *steps,
                *self._loops(statement, plan, {(array, axis) for array, axis, _ in doubtful}),
            ]
            loops = [f"if {' and '.join(usual)}:", *_indented(loops), "else:", *_indented(others)]
        # One row or column of a matrix is never work enough for threads.
        is_line = len(plan.order) == 1 and any(
            nodes.rank_of(getattr(x, "value", x)) > nodes.rank_of(x) > 0 for x in self._arguments.values()
        )
        body = _indented([*lines, *before, *loops, after])
        source = "\n".join([f"def {name}({', '.join(self._arguments)}):", *body])
        return self.frame.call(
            _definition(source, None if is_line else plan.threads, plan.vectors),
            list(self._arguments.values()),
        )

    def _layout(self, name: str) -> str:
        return getattr(type_of(self._arguments[name]), "layout", "")

    def _loops(self, statement: str, plan: Plan, stretched: set[tuple[str, int]]) -> list[str]:
        elements: dict[str, ast.expr] = {}
        # g++ does not vectorise a total over a tuple of indices.
        takes_rows, rows = (
            self.frame.target.pythran and plan.vectors and plan.order and not stretched,
            list[str](),
        )
        last = plan.order[-1] if plan.order else -1
        for place, (array, index) in enumerate(self._elements):
            parts = [
                x
                if isinstance(x, str)
                else index_of([x]) + f" * {array}_step{axis}" * ((array, axis) in stretched)
                for axis, x in enumerate(index)
            ]
            text = f"{array}[{', '.join(parts)}]"
            if (
                takes_rows
                and len(index) > 1
                and all(isinstance(x, int | None) and x != last for x in index[:-1])
            ):
                rows.append(f"row{place} = {array}[{', '.join(parts[:-1])}]")
                text = f"row{place}[{parts[-1]}]"
            elif takes_rows and self.is_masked:  # or it looks up the array's address for each chosen element
                rows.append(f"row{place} = {array}")
                text = f"row{place}[{', '.join(parts)}]"
            elements[f"_{place}"] = nodes.substitute(ast.parse(text, mode="eval").body, elements)
        body = ast.parse("\n".join([*self._lines, statement]))
        lines = ast.unparse(nodes.substitute(body, elements)).splitlines()
        for level, loop in enumerate(reversed(plan.order), 1):
            lines = [*rows * (level == 1), f"for i{loop} in range(n{loop}):", *_indented(lines)]
            lines = [*plan.start, *lines, *plan.end] if level == plan.inner else lines
        return lines


def shape_of(loops: Loops) -> str:
    return f"({''.join('1, ' if loop is None else f'n{loop}, ' for loop in loops)})"


def index_of(loops: Loops) -> str:
    return ", ".join("0" if loop is None else f"i{loop}" for loop in loops)


def _underlying(node: ast.expr, loops: Loops) -> tuple[ast.expr, Loops]:
    """Looks through transposes and new axes, which only change the loop that each axis follows."""
    if order := nodes.mark_of(node, "transposes"):
        return _underlying(untransposed(node), [loops[order.index(axis)] for axis in range(len(order))])
    if has_new_axes(node):
        assert isinstance(node, ast.Subscript)
        parts = subscripts.parts_in(node)
        axes = [part for part in parts if not nodes.number_of(part)]
        kept = [
            loop for at, loop in enumerate(loops) if at >= len(axes) or not subscripts.is_new_axis(axes[at])
        ]
        inner = subscripts.indexed(node.value, [part for part in parts if not subscripts.is_new_axis(part)])
        if array_of(inner):
            return _underlying(inner, kept)
    return node, loops


def untransposed(node: ast.expr) -> ast.expr:
    """`a` for `a.T` and for `a.transpose(...)`."""
    method = node.func if isinstance(node, ast.Call) else node
    return method.value if isinstance(method, ast.Attribute) and nodes.mark_of(node, "transposes") else node


def has_new_axes(node: ast.expr) -> bool:
    """Whether it is a view such as `x[:, None]`."""
    if not (isinstance(node, ast.Subscript) and array_of(node.value) and array_of(node)):
        return False
    parts = subscripts.parts_in(node)
    return any(map(subscripts.is_new_axis, parts)) and not any(map(array_of, parts))


def _is_same(left: ast.expr, right: ast.expr) -> bool:
    return left is right or (
        nodes.is_cheap(left) and nodes.is_cheap(right) and ast.unparse(left) == ast.unparse(right)
    )


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


@cache
def _definition(source: str, threads: Totals | None, vectors: Totals) -> ast.FunctionDef:
    (definition,) = ast.parse(source).body
    assert isinstance(definition, ast.FunctionDef)
    loops = [node for node in ast.walk(definition) if isinstance(node, ast.For)]
    for loop in loops:
        is_innermost = not any(isinstance(node, ast.For) for node in loop.body)
        loop.__dict__.update(threads=threads if loop is loops[0] else None, vectors=vectors * is_innermost)
    for node in ast.walk(definition):
        node.__dict__.update({"refusal": True} if isinstance(node, ast.Raise) else {})
    return nodes.changed(definition, library=True, globals=vars(helpers))
