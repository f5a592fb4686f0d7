"""The rules for expressions, but for calls."""

import ast
import builtins
from functools import partial

import numpy as np

from pybench.runners.adapters.dace.lowering import ir
from pybench.runners.adapters.dace.lowering.attributes import get_attribute
from pybench.runners.adapters.dace.lowering.branches import choose, truth
from pybench.runners.adapters.dace.lowering.elementwise import as_array, converted
from pybench.runners.adapters.dace.lowering.errors import NotConstant, Unstable
from pybench.runners.adapters.dace.lowering.inlining import call_value, calls_user_code, define, evaluate_all
from pybench.runners.adapters.dace.lowering.interpreter import Frame, Interpreter, rule
from pybench.runners.adapters.dace.lowering.iteration import LONGEST_UNROLLING, items_of, iterate
from pybench.runners.adapters.dace.lowering.lists import (
    ListChanges,
    StoredList,
    fixed_dict,
    item_type,
    new_list,
    site_of,
)
from pybench.runners.adapters.dace.lowering.memory import settle
from pybench.runners.adapters.dace.lowering.operators import operate
from pybench.runners.adapters.dace.lowering.polynomial import ZERO, Poly
from pybench.runners.adapters.dace.lowering.prelude import prelude_function
from pybench.runners.adapters.dace.lowering.sizes import as_size, at_least
from pybench.runners.adapters.dace.lowering.subscripts import get_item
from pybench.runners.adapters.dace.lowering.targets import bind
from pybench.runners.adapters.dace.lowering.values import Array, Maybe, Scalar, Value, constant, is_number
from pybench.runners.adapters.dace.lowering.views import window

_ITEMS = "<items>"
_INDEX_TRICKS = {id(np.mgrid): "_mgrid", id(np.ogrid): "_ogrid", id(np.r_): "_r", id(np.c_): "_c"}


@rule(ast.Constant)
def _constant(it: Interpreter, node: ast.Constant) -> Value:
    return node.value


@rule(ast.Name)
def _name(it: Interpreter, node: ast.Name) -> Value:
    value = _look_up(it, node)
    if not isinstance(value, Maybe):
        return value
    if not value.otherwise:
        raise Unstable(f"{node.id} is still None here. Give it a value before the loop")
    it.b.require(
        ir.call("logical_not", value.is_none.expr),
        f"{node.id} is None here, which only `is None` can tell. Start it as a number or an array",
    )
    return value.otherwise[0]


def _look_up(it: Interpreter, node: ast.Name) -> Value:
    frame: Frame | None = it.frame
    while frame:
        if node.id in frame.variables:
            return frame.variables[node.id]
        frame = frame.enclosing
    if hasattr(builtins, node.id):
        return getattr(builtins, node.id)
    raise Unstable(f"{node.id} has no value yet on some path. Give it one before the loop or branch")


@rule(ast.NamedExpr)
def _named(it: Interpreter, node: ast.NamedExpr) -> Value:
    bind(it, node.target, it.evaluate(node.value))
    return it.frame.variables[node.target.id]


@rule(ast.Tuple)
def _tuple(it: Interpreter, node: ast.Tuple) -> Value:
    return tuple(evaluate_all(it, node.elts))


@rule(ast.List)
def _list(it: Interpreter, node: ast.List) -> Value:
    items = [settle(it.b, item) for item in evaluate_all(it, node.elts)]
    return new_list(it.b, items, None if it.frame.is_prelude else site_of(node), it.stored_lists)


@rule(ast.Dict)
def _dict(it: Interpreter, node: ast.Dict) -> Value:
    made = fixed_dict(it.b, {})
    for key, value in zip(node.keys, node.values, strict=True):
        item = settle(it.b, it.evaluate(value))
        made.update({constant(it.evaluate(key), "a key"): item} if key else item)
    return made


@rule(ast.Slice)
def _slice(it: Interpreter, node: ast.Slice) -> Value:
    return slice(*(part and it.evaluate(part) for part in (node.lower, node.upper, node.step)))


@rule(ast.Attribute)
def _attribute(it: Interpreter, node: ast.Attribute) -> Value:
    return get_attribute(it.b, it.evaluate(node.value), node.attr)


@rule(ast.Subscript)
def _subscript(it: Interpreter, node: ast.Subscript) -> Value:
    owner, key = evaluate_all(it, [node.value, node.slice])
    if owner is np.s_:
        return key
    if id(owner) in _INDEX_TRICKS:
        return call_value(it, prelude_function(_INDEX_TRICKS[id(owner)]), [key], {})
    return get_item(it.b, owner, key)


@rule(ast.Lambda)
def _lambda(it: Interpreter, node: ast.Lambda) -> Value:
    return define(it, node)


@rule(ast.UnaryOp)
def _unary(it: Interpreter, node: ast.UnaryOp) -> Value:
    if isinstance(node.op, ast.Not):
        return operate(it.b, ast.Eq, test_of(it, node.operand), False)
    return operate(it.b, type(node.op), it.evaluate(node.operand))


@rule(ast.BinOp)
def _binary(it: Interpreter, node: ast.BinOp) -> Value:
    left, right = evaluate_all(it, [node.left, node.right])
    is_repeat = isinstance(node.op, ast.Mult) and isinstance(left, list) and is_number(right)
    if is_repeat and len(left) == 1 and is_number(left[0]) and not it.frame.is_prelude:
        return _repeated(it, node, left[0], right)
    return operate(it.b, type(node.op), left, right)


def _repeated(it: Interpreter, node: ast.BinOp, item: Value, times: Value) -> Value:
    """`[item] * times`"""
    site, kind = site_of(node), item_type(it.b, [item])
    if it.stored_lists and site in it.stored_lists:
        stored = StoredList(it.b, site, it.stored_lists[site])
        stored.append(it.b, item, at_least(it.b, as_size(it.b, times), ZERO))
        return stored
    if kind and it.stored_lists is not None and (isinstance(times, Scalar) or times > LONGEST_UNROLLING):
        raise ListChanges(site, kind)
    return new_list(it.b, [item] * constant(times, "a repeat count"), site, None)


@rule(ast.Compare)
def _compare(it: Interpreter, node: ast.Compare) -> Value:
    match node:
        case ast.Compare(ast.Name() as name, [ast.Is() | ast.IsNot() as op], [ast.Constant(None)]):
            if isinstance(value := _look_up(it, name), Maybe):
                return operate(it.b, ast.Eq, value.is_none, isinstance(op, ast.Is))

    def from_link(position: int, left: Value, right: Value) -> Value:
        holds = operate(it.b, type(node.ops[position]), left, right)
        if position + 1 == len(node.ops):
            return holds

        def later() -> Value:
            return from_link(position + 1, right, it.evaluate(node.comparators[position + 1]))

        return choose(it, truth(it.b, holds), later, lambda: False)

    return from_link(0, *evaluate_all(it, [node.left, node.comparators[0]]))


def test_of(it: Interpreter, node: ast.expr) -> bool | Scalar:
    """Where only the truth of `a and b` matters, its sides need not agree in type."""
    return truth(
        it.b,
        _short_circuit(it, node, node.values, True) if isinstance(node, ast.BoolOp) else it.evaluate(node),
    )


@rule(ast.BoolOp)
def _boolean(it: Interpreter, node: ast.BoolOp) -> Value:
    return _short_circuit(it, node, node.values, False)


def _short_circuit(it: Interpreter, node: ast.BoolOp, operands: list[ast.expr], as_test: bool) -> Value:
    first = test_of(it, operands[0]) if as_test else it.evaluate(operands[0])
    if len(operands) == 1:
        return first
    rest, is_and = partial(_short_circuit, it, node, operands[1:], as_test), isinstance(node.op, ast.And)

    def decided() -> Value:
        return not is_and if isinstance(first, Scalar) and first.dtype == ir.BOOL else first

    return choose(it, truth(it.b, first), *((rest, decided) if is_and else (decided, rest)))


@rule(ast.IfExp)
def _conditional(it: Interpreter, node: ast.IfExp) -> Value:
    return choose(
        it, test_of(it, node.test), partial(it.evaluate, node.body), partial(it.evaluate, node.orelse)
    )


@rule(ast.DictComp)
def _dict_comprehension(it: Interpreter, node: ast.DictComp) -> Value:
    pairs = ast.ListComp(ast.Tuple([node.key, node.value], ast.Load()), node.generators)
    items = items_of(it.b, _comprehension(it, ast.copy_location(pairs, node)))
    return fixed_dict(it.b, {constant(key, "a key"): value for key, value in items})


@rule(ast.ListComp, ast.GeneratorExp)
def _comprehension(it: Interpreter, node: ast.ListComp | ast.GeneratorExp) -> Value:
    """As the loops that append its items to a list."""
    append = ast.Attribute(ast.Name(_ITEMS, ast.Load()), "append", ast.Load())
    body: list[ast.stmt] = [ast.Expr(ast.Call(append, [node.elt], []))]
    for clause in reversed(node.generators):
        for test in reversed(clause.ifs):
            body = [ast.If(test, body, [])]
        body = [ast.For(clause.target, clause.iter, body, [])]
    ast.fix_missing_locations(ast.copy_location(body[0], node))
    items = new_list(it.b, [], None if it.frame.is_prelude else site_of(node), it.stored_lists)
    frame = Frame({_ITEMS: items}, it.frame, it.frame.is_prelude, it.frame.is_recursive, it.b.depth)
    frame.liveness.analyse(body, set())
    try:
        with it.inside(frame):
            it.execute(body)
    except NotConstant as error:
        error.node = None  # the user wrote no append
        raise
    if it.frame.is_prelude or site_of(node) not in it.array_sites:
        return items
    array, clause = as_array(it.b, items), node.generators[0]
    if isinstance(items, StoredList) and len(node.generators) == 1 and not clause.ifs:
        array = _with_known_length(it, array, clause.iter)
    return converted(array, array.dtype)


def _with_known_length(it: Interpreter, array: Array, iterable: ast.expr) -> Array:
    """A stored list's own length is a variable, which the rows of another list cannot have."""
    if calls_user_code(it, iterable):
        return array
    items = iterate(it.b, it.evaluate(iterable))
    count = Poly.of(len(items)) if isinstance(items, list) else at_least(it.b, items.count, ZERO)
    return window(array, 0, ZERO, count)
