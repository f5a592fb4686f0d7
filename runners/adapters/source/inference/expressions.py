"""Types each kind of expression, and works out those whose value is already known."""

import ast
import builtins
import operator
from dataclasses import replace
from functools import singledispatch
from typing import Any

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import FLAT_VIEW, Frame, item_of
from pybench.runners.adapters.source.inference import calls, checks, conditions, sequences, subscripts
from pybench.runners.adapters.source.inference.coercion import as_list, coerced
from pybench.runners.adapters.source.inference.operations import elementwise_type
from pybench.runners.adapters.source.inference.stand_ins import result_type, value_of
from pybench.runners.adapters.source.nodes import changed, constant, literal, template, type_of, typed
from pybench.runners.compiler.analyses import names
from pybench.runners.compiler.analyses.value_types import (
    BOOL,
    INT,
    NONE,
    UNKNOWN,
    Array,
    Conflict,
    Fixed,
    Group,
    Scalar,
    Series,
    is_known,
    is_optional,
    join,
    join_all,
    map_roots,
    type_of_value,
    without_values,
)
from pybench.runners.compiler.frontend.operators import OPERATORS
from pybench.runners.compiler.passes.index_checks import condition_of
from pybench.runners.compiler.passes.integer_checks import is_checked
from pybench.runners.compiler.syntax import definition_of_lambda, placed

_PAST_ANY_END = 2**62


def visit(frame: Frame, node: ast.expr) -> ast.expr:
    """Where the value may be None, it is taken not to be: Python would raise if it were."""
    result = possibly_none(frame, node)
    return item_of(result, 1) if result is not node and is_optional(type_of(result)) else result


def possibly_none(frame: Frame, node: ast.expr) -> ast.expr:
    """For the places in which None is as good as any value."""
    if nodes.is_typed(node):
        return node
    result = _visit(node, frame)
    found = type_of(result)
    if isinstance(found, Conflict):
        raise frame.needs_unrolling(
            f"`{ast.unparse(node)[:30]}` may be {found.description}, and compiled code needs one type. "
            "Use a variable for each"
        )
    if isinstance(found, Scalar) and is_known(found) and not isinstance(result, ast.Name):
        return literal(found)
    return result


@singledispatch
def _visit(node: ast.expr, frame: Frame) -> ast.expr:
    """Any other expression goes to the compiler as it is."""
    fields: dict[str, Any] = {}
    for field, value in ast.iter_fields(node):
        if isinstance(value, ast.expr):
            fields[field] = frame.visit(value)
        elif isinstance(value, list):
            fields[field] = [frame.visit(item) if isinstance(item, ast.expr) else item for item in value]
    return typed(changed(node, **fields), UNKNOWN)


@_visit.register
def _constant(node: ast.Constant, frame: Frame) -> ast.expr:
    return typed(changed(node), type_of_value(node.value, exact=True))


@_visit.register
def _name(node: ast.Name, frame: Frame) -> ast.expr:
    if node.id in frame.inlined:
        return frame.inlined[node.id]
    if node.id in frame.variables:
        return frame.read(node.id)
    if node.id in frame.nested:
        return _closure(frame, frame.nested[node.id])
    if found := frame.global_named(node.id):
        return found
    value = nodes.MODULES.get(node.id) or getattr(builtins, node.id, None)
    return typed(nodes.name(node.id), UNKNOWN if value is None else Fixed(value))


@_visit.register
def _lambda(node: ast.Lambda, frame: Frame) -> ast.expr:
    if "definition" not in node.__dict__:
        definition = definition_of_lambda(placed(changed(node), frame.place))
        definition = nodes.marked(definition, "globals", nodes.mark_of(frame.definition, "globals"))
        node.__dict__["definition"] = nodes.marked(definition, "library", not frame.is_users)
    return _closure(frame, node.__dict__["definition"])


def _closure(frame: Frame, definition: ast.FunctionDef) -> ast.expr:
    """The variables that a nested function reads become arguments of a top-level one."""
    visible = {*frame.variables, *frame.inlined, *frame.nested} - {definition.name}
    captured = sorted(names.read(definition) & visible)
    values = (possibly_none(frame, nodes.name(name)) for name in captured)
    return nodes.group(values, Group((), "closure", (definition, *captured)))


@_visit.register
def _attribute(node: ast.Attribute, frame: Frame) -> ast.expr:
    return attribute(frame, frame.visit(node.value), node.attr)


def attribute(frame: Frame, owner: ast.expr, name: str) -> ast.expr:
    found = type_of(owner)
    if isinstance(found, Fixed) and hasattr(found.value, name):
        value = getattr(found.value, name)
        result = type_of_value(value, exact=True)
        if (is_known(result) and not callable(value)) or isinstance(value, type):
            return literal(result)
        return typed(ast.Attribute(owner, name, ast.Load()), Fixed(value))
    if isinstance(found, Group) and name in found.keys:
        return item_of(owner, found.keys.index(name))
    if isinstance(found, Group) and found.kind == "slice":
        return item_of(owner, ("start", "stop", "step").index(name))
    kept = ast.Attribute(owner, name, ast.Load())
    if not isinstance(found, Scalar | Array):
        return typed(kept, UNKNOWN)
    rank = nodes.rank_of(owner)
    if name in ("ndim", "dtype", "itemsize"):
        return constant({"ndim": rank, "dtype": found.dtype, "itemsize": found.dtype.itemsize}[name])
    if name in ("shape", "size") and isinstance(found, Scalar):
        return constant(() if name == "shape" else 1)
    if name == "shape" and isinstance(found, Array):
        return typed(
            kept, Group(tuple(replace(INT, value=1) if at in found.unit else INT for at in range(rank)))
        )
    if (name == "T" and rank < 2) or (name == "real" and found.dtype.kind != "c"):
        return owner
    if name == "flat" and rank > 1 and getattr(found, "layout", "") in ("view", "transposed"):
        line = frame.expression("np.ravel(_0)", owner)
        return changed(line, type=map_roots(type_of(line), lambda roots: roots | {FLAT_VIEW}))
    if text := {"T": "np.transpose(_0)", "mT": "np.swapaxes(_0, -1, -2)", "flat": "np.ravel(_0)"}.get(name):
        return frame.expression(text, owner)
    return typed(kept, result_type(operator.attrgetter(name), [without_values(found)]))


@_visit.register
def _subscript(node: ast.Subscript, frame: Frame) -> ast.expr:
    helper = nodes.dotted(node.value)
    if helper in ("np.s_", "np.index_exp"):
        return frame.visit(node.slice)
    if helper in ("np.mgrid", "np.ogrid", "np.r_", "np.c_"):
        return calls.replaced(frame, helper, [frame.visit(node.slice)], {})
    return subscripts.subscript(frame, frame.visit(node.value), frame.visit(node.slice))


@_visit.register
def _slice(node: ast.Slice, frame: Frame) -> ast.expr:
    start, stop, step = (
        possibly_none(frame, end or ast.Constant(None)) for end in (node.lower, node.upper, node.step)
    )
    step = _or_else(frame, step, constant(1))
    is_forwards = constant(True) if type_of(step) == NONE else template("_0 > 0", step)
    start = _or_else(frame, start, template("0 if _0 else -1", is_forwards))
    stop = _or_else(frame, stop, template(f"{_PAST_ANY_END} if _0 else -{_PAST_ANY_END}", is_forwards))
    return nodes.group([start, stop, step], Group((), "slice"))


def _or_else(frame: Frame, end: ast.expr, open_end: ast.expr) -> ast.expr:
    if not is_optional(type_of(end)):
        return end
    is_given, value = frame.items_of(end)
    return frame.expression("_0 if _1 else _2", value, is_given, open_end)


@_visit.register
def _tuple(node: ast.Tuple | ast.List, frame: Frame) -> ast.expr:
    like = Group((), "list" if isinstance(node, ast.List) else "tuple")
    return nodes.group(calls.spread(frame, node.elts), like)


@_visit.register
def _dict(node: ast.Dict, frame: Frame) -> ast.expr:
    keys = [type_of(frame.visit(key)) if key else UNKNOWN for key in node.keys]
    if not keys or not all(map(is_known, keys)):
        return _visit.dispatch(ast.expr)(node, frame)
    return nodes.group(map(frame.visit, node.values), Group((), "dict", tuple(map(value_of, keys))))


@_visit.register
def _comprehension(node: ast.ListComp, frame: Frame) -> ast.expr:
    return sequences.comprehension(frame, node)


@_visit.register
def _call(node: ast.Call, frame: Frame) -> ast.expr:
    if condition := condition_of(node):
        return conditions.checked(frame, condition, node.args)
    callee = type_of(frame.visit(node.func)) if isinstance(node.func, ast.Name) else UNKNOWN
    if callee == Fixed(slice) and not any(isinstance(arg, ast.Starred) for arg in node.args):
        ends = [None, *node.args] if len(node.args) == 1 else node.args
        return _slice(ast.Slice(*ends), frame)
    if frame.is_users and isinstance(callee, Group):
        given = [x if isinstance(x, ast.Starred) else possibly_none(frame, x) for x in node.args]
        named = [changed(keyword, value=possibly_none(frame, keyword.value)) for keyword in node.keywords]
        node = changed(node, args=given, keywords=named)
    return calls.call(frame, node, attribute)


@_visit.register
def _binary(node: ast.BinOp, frame: Frame) -> ast.expr:
    left, right = frame.visit(node.left), frame.visit(node.right)
    if isinstance(node.op, ast.MatMult):
        return frame.expression("np.matmul(_0, _1)", left, right)
    if isinstance(node.op, ast.Mod) and type_of(right) == type_of(constant(2**64)):
        return frame.expression("_0 & _1", left, constant(2**64 - 1))  # the same, in numbers that fit
    if not (nodes.array_of(left) or nodes.array_of(right)) and (
        built := _of_sequences(frame, node, left, right)
    ):
        return built
    left, right = calls.as_arrays(frame, [left, right])
    found = elementwise_type(frame.target, OPERATORS[type(node.op)][0], [left, right])
    if is_checked(node.op) and found == INT:
        return checks.within_64_bits(frame, node.op, left, right)
    return typed(changed(node, left=left, right=right), found)


def _of_sequences(frame: Frame, node: ast.BinOp, left: ast.expr, right: ast.expr) -> ast.expr | None:
    if isinstance(node.op, ast.Mult) and isinstance(type_of(left), Scalar):
        left, right = right, left
    first, second = type_of(left), type_of(right)
    if isinstance(first, Group) and isinstance(second, Group):
        return nodes.group(frame.items_of(left) + frame.items_of(right), replace(first, keys=()))
    if isinstance(first, Group) and is_known(second) and value_of(second) <= sequences.LONGEST_UNROLLED:
        return nodes.group(frame.items_of(left) * value_of(second), first)
    if not isinstance(first, Group | Series):
        return None
    left, right = as_list(frame, left), as_list(frame, right)
    lists = [found for found in map(type_of, (left, right)) if isinstance(found, Series)]
    return typed(changed(node, left=left, right=right), join_all(lists) if lists else UNKNOWN)


@_visit.register
def _unary(node: ast.UnaryOp, frame: Frame) -> ast.expr:
    operand = frame.visit(node.operand)
    if isinstance(node.op, ast.Not):
        known = truth(operand)
        return typed(changed(node, operand=operand), BOOL) if known is None else constant(not known)
    return typed(
        changed(node, operand=operand), elementwise_type(frame.target, OPERATORS[type(node.op)][0], [operand])
    )


def truth(node: ast.expr) -> bool | None:
    found = type_of(node)
    if isinstance(found, Group):
        return bool(found.items)
    return bool(value_of(found)) if is_known(found) else None


@_visit.register
def _compare(node: ast.Compare, frame: Frame) -> ast.expr:
    op, right = node.ops[0], frame.visit(node.comparators[0])
    if isinstance(op, ast.Is | ast.IsNot):
        left = node.left if nodes.is_typed(node.left) else _visit(node.left, frame)
        return _identity(frame, left, right, negated=isinstance(op, ast.IsNot))
    left = frame.visit(node.left)
    if isinstance(op, ast.In | ast.NotIn):
        return _membership(frame, left, right, negated=isinstance(op, ast.NotIn))
    function, types = OPERATORS[type(op)][0], (type_of(left), type_of(right))
    if any(isinstance(found, Fixed) for found in types) and not all(map(is_known, types)):
        return constant(isinstance(op, ast.NotEq))
    if nodes.array_of(left) or nodes.array_of(right):
        left, right = calls.as_arrays(frame, [left, right])
    return typed(ast.Compare(left, [op], [right]), elementwise_type(frame.target, function, [left, right]))


def _identity(frame: Frame, left: ast.expr, right: ast.expr, negated: bool) -> ast.expr:
    first, second = type_of(left), type_of(right)
    if is_optional(first) and second == NONE:
        return frame.expression("_0" if negated else "not _0", item_of(left, 0))
    has_fixed = isinstance(first, Fixed) or isinstance(second, Fixed)
    if UNKNOWN not in (first, second) and (has_fixed or (is_known(first) and is_known(second))):
        return constant((first == second) != negated)
    return typed(template("_0 is not _1" if negated else "_0 is _1", left, right), BOOL)


def _membership(frame: Frame, left: ast.expr, right: ast.expr, negated: bool) -> ast.expr:
    if is_known(type_of(left)) and is_known(type_of(right)):
        return constant((value_of(type_of(left)) in value_of(type_of(right))) != negated)
    if isinstance(type_of(right), Group):
        tests = [template("_0 == _1", left, item) for item in sequences.fixed_items(frame, right) or []]
        found: ast.expr = ast.BoolOp(ast.Or(), [*tests, constant(False)])
    else:
        found = typed(template("_0 in _1", left, right), BOOL)
    return frame.expression("not _0" if negated else "_0", found)


@_visit.register
def _boolean(node: ast.BoolOp, frame: Frame) -> ast.expr:
    """The passes leave it only where its truth is all that matters."""
    decisive, kept = isinstance(node.op, ast.Or), list[ast.expr]()
    with frame.conditionally():
        for value in node.values:
            part = frame.visit(value)
            if truth(part) is not (not decisive) or (value is node.values[-1] and not kept):
                kept.append(part)
            if truth(part) is decisive:
                break
    return kept[0] if len(kept) == 1 else typed(changed(node, values=kept), BOOL)


@_visit.register
def _conditional(node: ast.IfExp, frame: Frame) -> ast.expr:
    test = frame.visit(node.test)
    if (known := truth(test)) is not None:
        return possibly_none(frame, node.body if known else node.orelse)
    with frame.conditionally():
        body, orelse = (possibly_none(frame, side) for side in (node.body, node.orelse))
    found = join(type_of(body), type_of(orelse))
    return typed(ast.IfExp(test, coerced(body, found), coerced(orelse, found)), found)


@_visit.register
def _yield(node: ast.Yield, frame: Frame) -> ast.expr:
    value = frame.visit(node.value or ast.Constant(None))
    frame.results.append(Series(without_values(type_of(value))))
    return typed(ast.Yield(value), UNKNOWN)
