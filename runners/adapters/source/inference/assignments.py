"""Types the statements that do not branch. Every write to an array becomes `array[index] = value`."""

import ast
from dataclasses import replace

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame, Variables
from pybench.runners.adapters.source.inference import calls, checks, subscripts
from pybench.runners.adapters.source.inference.coercion import as_list
from pybench.runners.adapters.source.inference.expressions import possibly_none, truth
from pybench.runners.adapters.source.inference.stand_ins import value_of
from pybench.runners.adapters.source.nodes import array_of, changed, marked, template, type_of
from pybench.runners.compiler.analyses.aliasing import unshared_containers
from pybench.runners.compiler.analyses.binding import unpacked
from pybench.runners.compiler.analyses.effects import CHANGING_METHODS
from pybench.runners.compiler.analyses.value_types import (
    Array,
    Group,
    Scalar,
    Series,
    Type,
    is_static,
    map_roots,
    parts_of,
    roots_of,
)
from pybench.runners.compiler.interpreter.expressions import UNPRINTED
from pybench.runners.compiler.syntax import outermost


def simple_statement(frame: Frame, node: ast.stmt) -> list[ast.stmt]:
    if writes := _with_out(frame, node):
        return writes
    if isinstance(node, ast.Assign):
        is_named = all(isinstance(target, ast.Name) for target in node.targets)
        value = possibly_none(frame, node.value) if is_named else frame.visit(node.value)
        value = frame.hoisted(value) if len(node.targets) > 1 else value
        return [new for target in node.targets for new in _assign(frame, target, value)]
    if isinstance(node, ast.AugAssign):
        return _augmented(frame, node)
    if isinstance(node, ast.Return):
        if nodes.mark_of(node, "implicit") and nodes.mark_of(frame.definition, "entry"):
            return []  # both compilers hand the caller a None of their own
        value = _returned(frame, node.value or ast.Constant(None))
        frame.results.append(type_of(value))
        return [ast.Return(value)]
    if isinstance(node, ast.Expr):
        if checks.cannot_print(frame, node.value):
            return [checks.refusal(frame, UNPRINTED)]
        value = frame.visit(node.value)
        return [ast.Expr(value)] if isinstance(value, ast.Call | ast.Yield | ast.YieldFrom) else []
    if isinstance(node, ast.Assert | ast.Raise):
        return _check(frame, node)
    if isinstance(node, ast.FunctionDef):
        frame.nested[node.name] = node
    elif not isinstance(node, ast.Pass):
        word = ast.unparse(node).split()[0].rstrip(":")
        raise frame.unsupported(
            f"the compilers have no `{word}` for NumPy code. Use plain variables, if and for"
        )
    return []


def _returned(frame: Frame, node: ast.expr) -> ast.expr:
    """A helper's caller may ask whether this is None. The kernel's would be given a number in its place."""
    if isinstance(node, ast.Tuple) and not any(isinstance(item, ast.Starred) for item in node.elts):
        return frame.visit(changed(node, elts=[_returned(frame, item) for item in node.elts]))
    value = possibly_none(frame, node)
    if not nodes.mark_of(frame.definition, "entry"):
        return value
    # Pythran hands back an empty argument in place of its transpose. A checked build is given none.
    array = nodes.array_of(value) if frame.target.pythran and not frame.program.checked else None
    if array and array.layout == "transposed" and any(root.startswith("argument") for root in array.roots):
        return nodes.converted(value, array.dtype)
    return checks.not_none(frame, value)


def _check(frame: Frame, node: ast.Assert | ast.Raise) -> list[ast.stmt]:
    """The test stays and the message goes, since neither compiler formats text. NumPy raises first anyway."""
    if isinstance(node, ast.Raise) and not frame.is_users and not nodes.mark_of(node, "refusal"):
        assert isinstance(node.exc, ast.Call)
        raise frame.unsupported(value_of(type_of(frame.visit(node.exc.args[0]))))
    if isinstance(node, ast.Raise):
        return [
            node
            if nodes.mark_of(node, "refusal")
            else ast.Raise(template("ValueError('raised by the kernel')"), None)
        ]
    test = frame.visit(node.test)
    if not frame.is_users and node.msg and not truth(test):
        refusal = checks.refusal(frame, ast.literal_eval(node.msg))
        return [ast.If(frame.expression("not _0", test), [refusal], [])]
    return [] if truth(test) else [ast.Assert(test, None)]


def _with_out(frame: Frame, node: ast.stmt) -> list[ast.stmt] | None:
    """`np.add(a, b, out=c)` as `c[...] = np.add(a, b)`, which a later rule writes without a temporary."""
    call = node.value if isinstance(node, ast.Expr | ast.Assign) else None
    if not isinstance(call, ast.Call) or nodes.is_typed(call):
        return None
    keywords, args = {keyword.arg: keyword.value for keyword in call.keywords}, list(call.args)
    function = getattr(np, nodes.dotted(call.func).removeprefix("np."), None)
    if (
        isinstance(function, np.ufunc)
        and nodes.dotted(call.func).startswith("np.")
        and len(args) > function.nin
    ):
        keywords["out"] = args.pop()
    if "out" not in keywords or not (
        nodes.dotted(call.func).startswith("np.") or isinstance(call.func, ast.Attribute)
    ):
        return None
    out = frame.visit(keywords.pop("out"))
    if not array_of(out):
        return None
    out = frame.hoisted(out) if isinstance(out, ast.Call) else out
    where = keywords.pop("where", None) if isinstance(function, np.ufunc) else None
    value: ast.expr = ast.Call(call.func, args, [ast.keyword(key, given) for key, given in keywords.items()])
    value = frame.visit(template("np.where(_0, _1, _2)", where, value, out) if where else value)
    frame.note("out= as an assignment")
    targets = node.targets if isinstance(node, ast.Assign) else []
    store = _store(frame, out, value)
    return [store, *(new for target in targets for new in _assign(frame, target, out))]


def _store(frame: Frame, place: ast.expr, value: ast.expr) -> ast.Assign:
    """`place` is a typed subscript, or any array to be overwritten whole."""
    if not isinstance(place, ast.Subscript) or isinstance(type_of(place.value), Group):
        place = subscripts.indexed_node(place, [subscripts.whole()], type_of(place))
    elif frame.target.pythran and array_of(place.value) and _may_call(place.value):
        place = changed(place, value=frame.hoisted(place.value))
    frame.written |= roots_of(type_of(place.value))
    if isinstance(type_of(place.value), Series):
        frame.put_in_list(place.value, value)
    if array := array_of(place.value):
        frame.written_views |= {nodes.dotted(place.value)} if array.is_view else set()
        (value,) = calls.as_arrays(frame, [value])
    return ast.Assign([changed(place, ctx=ast.Store())], value)


def _may_call(node: ast.expr) -> bool:
    """Pythran cannot store into what a call leads to, and a rule may yet make a call of an operator."""
    operators = (
        getattr(part, "op", part) for part in ast.walk(node) if isinstance(part, ast.Call | ast.BinOp)
    )
    return not all(isinstance(each, ast.Add | ast.Sub) for each in operators)


def _assign(frame: Frame, target: ast.expr, value: ast.expr) -> list[ast.stmt]:
    if isinstance(target, ast.Name):
        return _assign_variable(frame, target.id, value)
    if isinstance(target, ast.Tuple | ast.List):
        return _unpack(frame, target, value)
    if isinstance(target, ast.Subscript):
        return _assign_item(frame, target, value)
    if isinstance(target, ast.Attribute) and target.attr == "shape" and isinstance(target.value, ast.Name):
        frame.note("assignment to .shape as a reshape")
        return _assign(frame, target.value, frame.expression("_0.reshape(_1)", _loaded(target.value), value))
    if isinstance(target, ast.Attribute) and target.attr in ("real", "imag"):
        return [_store(frame, frame.visit(_loaded(target)), value)]
    raise frame.unsupported(
        "the compilers cannot assign to this. Assign to a variable or to an array's items"
    )


def _assign_variable(frame: Frame, variable: str, value: ast.expr) -> list[ast.stmt]:
    if not nodes.number_of(value) and _is_changed_in_place(frame, variable, type_of(value)):
        value = as_list(frame, value)
        if isinstance(found := type_of(value), Series):
            value = _widened(frame, variable, changed(value, type=replace(found, values=None)))
    target = frame.bind(variable, type_of(value))
    if is_static(type_of(value)):
        return [ast.Expr(value)] if isinstance(value, ast.Call) else []
    return [ast.Assign([target], value)]


def _widened(frame: Frame, variable: str, value: ast.expr) -> ast.expr:
    found = type_of(value)
    wider = frame.wider_lists.get(frame.spelling(variable, found))
    if wider and found == Series(None):
        return changed(template(f"[{nodes.dtype_name(wider.dtype)}(0)][:0]"), type=Series(wider))
    if wider is None or not isinstance(next(parts_of(found)), Scalar):
        return value
    frame.note("a list starts with the widest type that it will hold")
    return frame.expression(_each_converted("_0", found, wider), value)


def _each_converted(text: str, found: Type, wider: Scalar) -> str:
    if not (isinstance(found, Series) and found.item):
        return f"{nodes.dtype_name(wider.dtype)}({text})"
    return f"[{_each_converted(f'{text}_item', found.item, wider)} for {text}_item in {text}]"


def _is_changed_in_place(frame: Frame, variable: str, found: Type) -> bool:
    for node in ast.walk(frame.definition):
        is_method = isinstance(node, ast.Attribute) and node.attr in CHANGING_METHODS
        is_store = isinstance(node, ast.Subscript) and isinstance(node.ctx, ast.Store)
        if (is_method or is_store) and outermost(node) == variable:
            if isinstance(node.__dict__["value"], ast.Subscript) and not isinstance(found, Series):
                continue  # an array in a list of fixed length is written, and the list is left alone
            # A list of slices is an index under construction, and is changed item by item when compiling.
            return is_method or not _holds_slices(frame, variable)
    return False


def _holds_slices(frame: Frame, variable: str) -> bool:
    return any(
        isinstance(node, ast.Assign)
        and nodes.dotted(node.targets[0]) == variable
        and "slice(" in ast.unparse(node)
        for node in ast.walk(frame.definition)
    )


def _assign_item(frame: Frame, target: ast.Subscript, value: ast.expr) -> list[ast.stmt]:
    base = frame.visit(target.value)
    if isinstance(found := type_of(base), Group):
        key = getattr(type_of(frame.visit(target.slice)), "value", None)
        own = unshared_containers(frame.definition, closures_share=False)
        is_own_dict = found.kind == "dict" and key in found.keys and nodes.dotted(target.value) in own
        key = found.keys.index(key) if is_own_dict else key if found.kind == "list" else None
        if key is None or not isinstance(target.value, ast.Name):
            raise frame.needs_unrolling(
                f"the compilers cannot change this {found.kind}. Use variables or an array"
            )
        items = frame.items_of(base)
        items[key] = value
        return _assign_variable(frame, target.value.id, nodes.group(items, found))
    return [_store(frame, frame.visit(ast.Subscript(base, target.slice, ast.Load())), value)]


def _unpack(frame: Frame, target: ast.Tuple | ast.List, value: ast.expr) -> list[ast.stmt]:
    found, names = type_of(value), [part.id for part in target.elts if isinstance(part, ast.Name)]
    if isinstance(found, Group) and len(names) == len(found.items) == len(target.elts):
        is_plain = not any(is_static(item) or getattr(item, "kind", "") == "list" for item in found.items)
        if is_plain and not (isinstance(value, ast.Tuple) and frame.target.pythran and roots_of(found)):
            before = dict(frame.variables)
            bound: list[ast.expr] = [frame.bind(*pair) for pair in zip(names, found.items, strict=True)]
            _keep_swapped_arrays_apart(frame, names, before)
            return [ast.Assign([ast.Tuple(bound, ast.Store())], value)]
    before, statements = dict(frame.variables), list[ast.stmt]()
    held = []
    pairs = _unpacked(frame, target, value)
    for at, (_, part) in enumerate(pairs):
        variable = frame.temporary(f"item{at}")
        statements += _assign_variable(frame, variable, part)
        held.append(frame.read(variable))
    for (part, _), item in zip(pairs, held, strict=True):
        statements += _assign(frame, part, item)
    _keep_swapped_arrays_apart(frame, names, before)
    return statements


def _unpacked(frame: Frame, target: ast.Tuple | ast.List, value: ast.expr) -> list[tuple[ast.expr, ast.expr]]:
    if isinstance(type_of(value), Group):
        return unpacked(target.elts, frame.items_of(value), lambda rest: nodes.group(rest, Group((), "list")))
    if any(isinstance(part, ast.Starred) for part in target.elts):
        raise frame.unsupported("the compilers must know how many items * takes. Use a slice")
    value = frame.hoisted(value)
    return [(part, frame.expression(f"_0[{at}]", value)) for at, part in enumerate(target.elts)]


def _keep_swapped_arrays_apart(frame: Frame, names: list[str], before: Variables) -> None:
    """After `a, b = b, a` the roots' names are exchanged too, or a loop would conclude that a overlaps b."""
    pairs = [(frame.variables[name], before.get(name)) for name in names]
    arrays = [
        (new.roots, old.roots) for new, old in pairs if isinstance(new, Array) and isinstance(old, Array)
    ]
    renamed = {min(new): min(old) for new, old in arrays if len(new) == len(old) == 1}
    if set(renamed) == set(renamed.values()):
        frame.swapped |= {root for root, other in renamed.items() if root != other}
        for variable, found in frame.variables.items():
            frame.variables[variable] = map_roots(found, lambda roots: {renamed.get(r, r) for r in roots})


def _augmented(frame: Frame, node: ast.AugAssign) -> list[ast.stmt]:
    place = frame.visit(_loaded(node.target))
    if isinstance(place, ast.Subscript) and array_of(place.value):
        parts = [
            frame.hoisted(x) if array_of(x) or isinstance(x, ast.Call) else x
            for x in subscripts.parts_in(place)
        ]
        base = frame.hoisted(place.value) if _may_call(place.value) else place.value
        place = subscripts.indexed_node(base, parts, type_of(place))
    combined = frame.visit(ast.BinOp(place, node.op, node.value))
    found = type_of(place)
    is_number = isinstance(found, Scalar) or (isinstance(found, Array) and found.grown)
    if isinstance(node.target, ast.Subscript) and is_number and not _is_element(place):
        return _assign_item(frame, node.target, combined)
    if isinstance(node.target, ast.Name) and not (isinstance(found, Array) and not found.grown):
        if nodes.number_of(place) or isinstance(found, Group):
            return _assign_variable(frame, node.target.id, combined)
        frame.written |= roots_of(found)
        return [
            ast.AugAssign(frame.bind(node.target.id, found), node.op, as_list(frame, frame.visit(node.value)))
        ]
    return [marked(_store(frame, place, combined), "augments", changed(place, ctx=ast.Store()))]


def _is_element(place: ast.expr) -> bool:
    """Of an array or a real list, as opposed to a part of a Group, which may even have become a literal."""
    return isinstance(place, ast.Subscript) and not isinstance(type_of(place.value), Group)


def _loaded(target: ast.expr) -> ast.expr:
    return changed(target, ctx=ast.Load())
