"""Iteration: the items of things whose length is fixed, and the item type of those whose length is not."""

import ast
from collections.abc import Callable

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame
from pybench.runners.adapters.source.inference import subscripts
from pybench.runners.adapters.source.inference.stand_ins import value_of
from pybench.runners.adapters.source.nodes import changed, type_of, typed
from pybench.runners.compiler.analyses.value_types import (
    INT,
    UNKNOWN,
    Array,
    Group,
    Series,
    Type,
    is_known,
    join_all,
    without_values,
)

LONGEST_UNROLLED = 32
_LIST = Group((), "list")


def is_short(found: Type) -> bool:
    if isinstance(found, Series):
        return found.values is not None and len(found.values) <= LONGEST_UNROLLED
    return isinstance(found, Group) and len(found.items) <= LONGEST_UNROLLED


def fixed_items(frame: Frame, node: ast.expr) -> list[ast.expr] | None:
    found = type_of(node)
    if isinstance(found, Group):
        return [nodes.constant(key) for key in found.keys] if found.kind == "dict" else frame.items_of(node)
    if isinstance(found, Series) and found.values is not None and is_short(found):
        return [nodes.constant(value) for value in found.values]
    return None


def item_type(node: ast.expr) -> Type:
    found = type_of(node)
    if isinstance(found, Array):
        return type_of(subscripts.indexed(node, [typed(nodes.name("_"), INT)]))
    if isinstance(found, Group) and found.items:
        return without_values(join_all(found.items))
    return found.item or UNKNOWN if isinstance(found, Series) else UNKNOWN


def iterable(frame: Frame, node: ast.expr) -> ast.expr:
    """`node` in a form that the compilers can loop over."""
    found = type_of(node)
    if isinstance(found, Group):
        return subscripts.alike(frame, node, item_type(node))
    if frame.target.pythran and isinstance(found, Array) and not found.roots:
        # Pythran's iterators point into a temporary that is gone by the first iteration.
        return frame.hoisted(frame.contiguous(node))
    return node


def bind_target(frame: Frame, target: ast.expr, found: Type) -> ast.expr:
    """Binds the variables of a loop or a comprehension."""
    if isinstance(target, ast.Name):
        return frame.bind(target.id, found)
    if not isinstance(target, ast.Tuple | ast.List):
        raise frame.unsupported("a loop can assign only to variables. Assign to this inside the loop")
    item = item_type(typed(nodes.name("_"), found))
    items = found.items if isinstance(found, Group) else (item,) * len(target.elts)
    parts = [bind_target(frame, part, each) for part, each in zip(target.elts, items, strict=False)]
    return ast.Tuple(parts, ast.Store())


def builtin_iterator(frame: Frame, name: str, args: list[ast.expr]) -> ast.expr | None:
    """zip, enumerate, reversed, tuple and list."""
    sequences = args[:1] if name == "enumerate" else args
    if name not in ("zip", "enumerate", "reversed", "tuple", "list") or not sequences:
        return None
    if all(isinstance(type_of(each), Group) or is_short(type_of(each)) for each in sequences):
        columns = [fixed_items(frame, each) or [] for each in sequences]
        if name == "enumerate":
            start = args[1] if len(args) > 1 else nodes.constant(0)
            columns.insert(0, [frame.expression(f"_0 + {at}", start) for at in range(len(columns[0]))])
        items = (
            list(map(nodes.group, zip(*columns, strict=False)))
            if name in ("zip", "enumerate")
            else columns[0]
        )
        return nodes.group(items[::-1] if name == "reversed" else items, None if name == "tuple" else _LIST)
    if name == "reversed":
        return _reversed(frame, args[0])
    types = [item_type(each) for each in sequences]
    item = Group((INT, *types)) if name == "enumerate" else Group(tuple(types)) if name == "zip" else types[0]
    passed = [iterable(frame, each) for each in sequences] + args[len(sequences) :]
    return typed(ast.Call(nodes.name("list" if name == "tuple" else name), passed, []), Series(item))


def _reversed(frame: Frame, node: ast.expr) -> ast.expr:
    if not (isinstance(node, ast.Call) and nodes.dotted(node.func) == "range"):
        return frame.expression("_0[::-1]", node)
    if len(node.args) == 3:
        return frame.expression("range(_0 + (len(_3) - 1) * _2, _0 - _2, -_2)", *node.args, node)
    return frame.expression("range(_1 - 1, _0 - 1, -1)", *[nodes.constant(0), *node.args][-2:])


def comprehension(frame: Frame, node: ast.ListComp) -> ast.expr:
    """Unrolled where that is short, since the items may then differ in type."""
    saved = dict(frame.variables), dict(frame.inlined)
    try:
        items = _unrolled(frame, node.generators, lambda: frame.visit(node.elt))
        if items is not None and len(items) <= LONGEST_UNROLLED:
            return nodes.group(items, _LIST)
        frame.inlined = dict(saved[1])
        with frame.conditionally():
            generators = [_generator(frame, generator) for generator in node.generators]
            element = frame.contiguous(frame.visit(node.elt))
        return typed(ast.ListComp(element, generators), Series(without_values(type_of(element))))
    finally:
        frame.variables, frame.inlined = saved


def _unrolled(
    frame: Frame, generators: list[ast.comprehension], element: Callable[[], ast.expr]
) -> list[ast.expr] | None:
    if not generators:
        return [element()]
    first, *others = generators
    values = fixed_items(frame, frame.visit(first.iter))
    if values is None:
        return None
    items: list[ast.expr] = []
    for value in values:
        _inline(frame, first.target, value)
        tests = [type_of(frame.visit(test)) for test in first.ifs]
        if not all(map(is_known, tests)):
            return None
        inner = _unrolled(frame, others, element) if all(map(value_of, tests)) else []
        if inner is None:
            return None
        items += inner
    return items


def _inline(frame: Frame, target: ast.expr, value: ast.expr) -> None:
    if isinstance(target, ast.Tuple | ast.List):
        for at, part in enumerate(target.elts):
            _inline(frame, part, frame.expression(f"_0[{at}]", value))
    elif isinstance(target, ast.Name):
        frame.inlined[target.id] = value


def _generator(frame: Frame, generator: ast.comprehension) -> ast.comprehension:
    source = frame.visit(generator.iter)
    for node in ast.walk(generator.target):
        frame.inlined.pop(getattr(node, "id", ""), None)
    target = bind_target(frame, generator.target, item_type(source))
    tests = [frame.visit(test) for test in generator.ifs]
    return changed(generator, target=target, iter=iterable(frame, source), ifs=tests)
