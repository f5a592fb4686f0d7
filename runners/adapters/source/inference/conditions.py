"""In a checked build, tests the shared library's conditions, and stops where one fails."""

import ast
from collections.abc import Mapping

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference.operations import operation_of
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import array_of, type_of
from pybench.runners.adapters.source.rules.loop_nest import untransposed
from pybench.runners.compiler.analyses.value_types import (
    Array,
    Group,
    Scalar,
    Series,
    is_known,
    without_values,
)
from pybench.runners.compiler.library import conditions
from pybench.runners.compiler.passes.call_checks import stop

_SHAPES = {
    "dot matmul": ("can_multiply", 0, 1),
    "concatenate": ("can_join", 0, (1, "axis")),
    "reshape": ("can_reshape", 0, 1),
    "vdot": ("same_size", 0, 1),
    "interp": ("same_size", 1, 2),
    "bincount": ("same_size", 0, (1, "weights")),
    "histogram": ("same_size", 0, (4, "weights")),
    "histogram2d": ("same_size", 0, 1),
    "solve solve_triangular": ("can_solve", 0, 1),
    "inv det slogdet cholesky cho_factor eigh eigvalsh matrix_power": ("is_square", 0),
}
"""The condition of each function, and the places of the arguments that it takes."""
_BY_NAME = {name: condition for names, condition in _SHAPES.items() for name in names.split()}


def checked(frame: Frame, condition: str, args: list[ast.expr]) -> ast.expr:
    """One of the checks that the passes write. It stands for its first argument."""
    value, *others = map(frame.visit, args)
    found = type_of(value)
    if condition == "in_range":
        owner, axis = others
        held = type_of(owner)
        if not isinstance(held, Array | Series) and (not isinstance(held, Group) or is_known(found)):
            return value
        if isinstance(found, Scalar) and getattr(held, "kind", "") != "dict":
            length = frame.expression("_0.shape[_1]" if array_of(owner) else "len(_0)", owner, axis)
            value = once(frame, value)
            index = value if found.dtype == "int64" else frame.expression("int(_0)", value)
            return holding(
                frame, value, frame.expression(_within(found), index, length), "an index is out of range"
            )
    if isinstance(found, Scalar) and condition in ("not_empty", "finite"):
        return value
    value = once(frame, value)
    if condition == "not_empty" and array_of(value):
        return holding(frame, value, frame.expression("_0.size > 0", value), "an array is empty")
    return holding(frame, value, test(frame, condition, value, *others), f"{condition} fails")


def _within(index: Scalar) -> str:
    if index.value is None:
        return "-_1 <= _0 and _0 < _1"
    return "_0 < _1" if index.value >= 0 else "-_1 <= _0"


def with_fitting_shapes(
    frame: Frame, name: str, args: list[ast.expr], keywords: Mapping[str, ast.expr]
) -> list[ast.expr]:
    """The arguments of a call. Neither Pythran's functions nor the library's compare their lengths."""
    function = name.rpartition(".")[2]
    if not (frame.program.checked and function in _BY_NAME and (frame.is_users or function == "dot")):
        return args
    (condition, *places), args = _BY_NAME[function], list(args)
    given = []
    for place in places:
        at, keyword = place if isinstance(place, tuple) else (place, "")
        if isinstance(at, int) and at < len(args):
            args[at] = once(frame, args[at])
            given.append(args[at])
        elif keyword in keywords:
            given.append(keywords[keyword])
        elif not keyword:
            return args
    holds = test(frame, str(condition), *given)
    return [holding(frame, args[0], holds, f"the shapes do not suit {name}"), *args[1:]]


def one_for_each(frame: Frame, values: ast.expr, mask: ast.expr) -> ast.expr:
    """The values that are stored through a mask."""
    if not frame.program.checked:
        return values
    values = once(frame, values)
    holds = frame.expression("len(_0) == 1 or len(_0) == np.count_nonzero(_1)", values, mask)
    return holding(frame, values, holds, "the mask and the values do not match")


def test(frame: Frame, condition: str, *args: ast.expr) -> ast.expr:
    return frame.call(catalogue.parsed(getattr(conditions, condition)), args)


def holding(frame: Frame, value: ast.expr, holds: ast.expr, reason: str) -> ast.expr:
    """`value`, which is reached only if `holds`."""
    if is_known(known := type_of(holds)) and getattr(known, "value", False):
        return value
    if frame.prelude is None:
        unknown = nodes.changed(value, type=without_values(type_of(value)))
        return frame.call(catalogue.helper("provided"), [unknown, holds])
    failed = ast.copy_location(stop_at(frame, reason), frame.place)
    frame.prelude.append(ast.If(frame.expression("not _0", holds), [failed], []))
    return value


def stop_at(frame: Frame, reason: str) -> ast.stmt:
    return stop(f"{frame.program.locate(getattr(frame.place, 'lineno', 0))}: {reason}")


def once(frame: Frame, node: ast.expr) -> ast.expr:
    """The same value, in a form that costs nothing to mention again. A view or a number stays as it is."""
    if isinstance(node, ast.Tuple):
        return nodes.changed(node, elts=[once(frame, item) for item in node.elts])
    return frame.hoisted(node) if any(map(_does_work, ast.walk(untransposed(node)))) else node


def _does_work(node: ast.AST) -> bool:
    if isinstance(node, ast.Subscript):
        return any(map(array_of, ast.walk(node.slice))) and not isinstance(type_of(node), Scalar)
    if isinstance(node, ast.Call):
        return nodes.dotted(node.func) not in ("len", "int", "np.int64")
    return bool(array_of(node) and operation_of(node)) or isinstance(node, ast.ListComp)
