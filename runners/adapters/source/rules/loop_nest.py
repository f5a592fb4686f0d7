"""Writes a function of nested loops over the elements of arrays, and calls it."""

import ast
from collections.abc import Sequence
from functools import cache

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.compiler.analyses.value_types import is_known

Loops = Sequence[int | None]
"""For each axis of an array, the loop that runs along it. None where the axis has length 1."""


class LoopNest:
    def __init__(self, frame: Frame, depth: int) -> None:
        self._frame = frame
        self._depth = depth
        self._arguments: dict[str, ast.expr] = {}
        self._elements: list[tuple[str, Loops]] = []
        self._lengths: list[list[str]] = [[] for _ in range(depth)]

    def passed(self, node: ast.expr) -> str:
        """The name by which the function knows this value."""
        if is_known(type_of(node)):
            return f"({ast.unparse(nodes.literal(type_of(node)))})"
        same = (name for name, other in self._arguments.items() if other is node or _same_name(other, node))
        name = next(same, f"{'a' if array_of(node) else 's'}{len(self._arguments)}")
        self._arguments[name] = node
        return name

    def element(self, node: ast.expr, loops: Loops | None = None, sets_length: bool = True) -> str:
        """A placeholder for the array's current element. By default its last axes follow the last loops."""
        rank = nodes.rank_of(node)
        if rank == 0:
            return self.passed(node)
        if loops is None:
            loops = [loop if loop >= 0 else None for loop in range(self._depth - rank, self._depth)]
        node, loops = _underlying(node, loops)
        name = self.passed(node)
        for axis, loop in enumerate(loops):
            if loop is not None and sets_length:
                self.runs_along(loop, name, axis)
        self._elements.append((name, loops))
        return f"_{len(self._elements) - 1}"

    def runs_along(self, loop: int, name: str, axis: int) -> None:
        if (length := f"{name}.shape[{axis}]") not in self._lengths[loop]:
            self._lengths[loop].append(length)

    def filling(self, name: str, value: str, dtype: np.dtype) -> ast.expr:
        """A call that gives a new array with `value` at each index."""
        return self.accumulating(name, f"out[{{}}] = {value}", dtype, range(self._depth), "empty")

    def accumulating(
        self, name: str, statement: str, dtype: np.dtype, loops: Sequence[int], start: str
    ) -> ast.expr:
        """`statement` has `{}` for the index into `out`, whose axes follow `loops`."""
        shape = "".join(f"n{loop}, " for loop in loops) or "1"
        index = ", ".join(f"i{loop}" for loop in loops) or "0"
        before = [f"out = np.{start}(({shape}), {nodes.dtype_name(dtype)})"]
        return self.running(
            name, statement.replace("{}", index), before, "return out" if loops else "return out[0]"
        )

    def running(self, name: str, statement: str, before: Sequence[str] = (), after: str = "pass") -> ast.expr:
        lines = []
        for loop, lengths in enumerate(self._lengths):
            lines.append(f"n{loop} = {lengths[0] if lengths else 1}")
            lines += [f"n{loop} = {other} if n{loop} == 1 else n{loop}" for other in lengths[1:]]
        doubtful = dict.fromkeys(
            (array, axis, loop)
            for array, loops in self._elements
            for axis, loop in enumerate(loops)
            if loop is not None and self._lengths[loop] != [f"{array}.shape[{axis}]"]
        )
        loops = self._loops(statement, set())
        if doubtful:
            # An axis may turn out to have length 1. That gets loops of its own, so the usual ones stay plain.
            agree = " and ".join(f"{array}.shape[{axis}] == n{loop}" for array, axis, loop in doubtful)
            steps = {f"{a}_step{axis} = int({a}.shape[{axis}] > 1)": None for a, axis, _ in doubtful}
            stretched = [*steps, *self._loops(statement, {(array, axis) for array, axis, _ in doubtful})]
            loops = [f"if {agree}:", *_indented(loops), "else:", *_indented(stretched)]
        body = _indented([*lines, *before, *loops, after])
        source = "\n".join([f"def {name}({', '.join(self._arguments)}):", *body])
        return self._frame.call(_definition(source), list(self._arguments.values()))

    def _loops(self, statement: str, stretched: set[tuple[str, int]]) -> list[str]:
        elements = {}
        for place, (array, loops) in enumerate(self._elements):
            index = [
                "0"
                if loop is None
                else f"i{loop} * {array}_step{axis}"
                if (array, axis) in stretched
                else f"i{loop}"
                for axis, loop in enumerate(loops)
            ]
            elements[f"_{place}"] = ast.parse(f"{array}[{', '.join(index)}]", mode="eval").body
        lines = ast.unparse(nodes.substitute(ast.parse(statement), elements)).splitlines()
        for loop in reversed(range(self._depth)):
            lines = [f"for i{loop} in range(n{loop}):", *_indented(lines)]
        return lines


def _underlying(node: ast.expr, loops: Loops) -> tuple[ast.expr, Loops]:
    """Looks through transposes and new axes, which only change the loop that each axis follows."""
    array = array_of(node)
    assert array is not None
    if transposes := nodes.mark_of(node, "transposes"):
        inner, order = transposes
        return _underlying(inner, [loops[order.index(axis)] for axis in range(len(order))])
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
    return node, [None if axis in array.unit else loop for axis, loop in enumerate(loops)]


def has_new_axes(node: ast.expr) -> bool:
    """Whether it is a view such as `x[:, None]`."""
    if not (isinstance(node, ast.Subscript) and array_of(node.value) and array_of(node)):
        return False
    parts = subscripts.parts_in(node)
    return any(map(subscripts.is_new_axis, parts)) and not any(map(array_of, parts))


def _same_name(left: ast.expr, right: ast.expr) -> bool:
    return isinstance(left, ast.Name) and isinstance(right, ast.Name) and left.id == right.id


def _indented(lines: Sequence[str]) -> list[str]:
    return [f"    {line}" for line in lines]


@cache
def _definition(source: str) -> ast.FunctionDef:
    (definition,) = ast.parse(source).body
    assert isinstance(definition, ast.FunctionDef)
    return nodes.marked(definition, "library")
