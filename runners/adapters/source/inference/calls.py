"""Types a call, and sends it to a replacement where the compiler lacks or miscompiles the function."""

import ast
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

from pybench.runners.adapters.source import nodes
from pybench.runners.adapters.source.frame import Frame, NeedsUnrolling
from pybench.runners.adapters.source.inference import conditions, primitives, random_numbers, sequences
from pybench.runners.adapters.source.inference.coercion import coerced
from pybench.runners.adapters.source.inference.operations import (
    elementwise_type,
    is_elementwise,
)
from pybench.runners.adapters.source.inference.stand_ins import result_type, value_of
from pybench.runners.adapters.source.library import catalogue
from pybench.runners.adapters.source.nodes import array_of, template, type_of, typed
from pybench.runners.adapters.source.rules import products, reductions, stores
from pybench.runners.adapters.source.rules.loop_nest import untransposed
from pybench.runners.compiler.analyses.value_types import (
    UNKNOWN,
    Array,
    Fixed,
    Group,
    Scalar,
    Series,
    is_known,
    is_narrow,
    is_static,
    join,
    roots_of,
    without_values,
)
from pybench.runners.compiler.library import lookup
from pybench.runners.failures import Unsupported

Keywords = dict[str, ast.expr]

_METHODS_OF_THEIR_OWN = ("sort", "fill", "flatten", "item", "partition")
_CONSTANT_PARAMETERS = ("axis", "axes", "axis1", "axis2", "keepdims", "source", "destination", "mode", "ord")
_ARRAY_PARAMETERS = ("a", "A", "ar", "arr", "ary", "array", "f", "filt", "m", "p", "v", "x", "y", "z")
"""A list that is given for one of these, as the first argument, becomes an array."""


def call(frame: Frame, node: ast.Call, attribute: Callable[[Frame, ast.expr, str], ast.expr]) -> ast.expr:
    if isinstance(made := node.func, ast.Call) and nodes.dotted(made.func) == "np.vectorize":
        given = [frame.visit(made.args[0]), *as_arrays(frame, spread(frame, node.args))] if made.args else []
        options = _keywords(frame, made.keywords)
        if given and options.keys() <= {"otypes"} and not node.keywords:
            given.insert(1, options.get("otypes") or nodes.constant(None))
            return replaced(frame, "np.vectorize", given, {})
    owner = frame.visit(node.func.value) if isinstance(node.func, ast.Attribute) else None
    args, keywords = spread(frame, node.args), _keywords(frame, node.keywords)
    if isinstance(node.func, ast.Attribute) and owner is not None:
        if not isinstance(type_of(owner), Fixed):
            return _method(frame, owner, node.func.attr, args, keywords)
        function = attribute(frame, owner, node.func.attr)
    else:
        function = frame.visit(node.func)
    found = type_of(function)
    if isinstance(found, Group) and found.kind == "closure":
        definition, *captured = found.keys
        if not frame.is_users and definition.name == "is_known_unit":
            return nodes.constant(getattr(type_of(args[0]), "value", None) == 1)
        if not frame.is_users and definition.name == "own":
            return _own(frame, value_of(type_of(args[0])), args[1:])
        if (
            not frame.is_users
            and definition.name == "reduced"
            and (total := reductions.reduced(frame, *args))
        ):
            return total
        return frame.call(
            definition, args, keywords | dict(zip(captured, frame.items_of(function), strict=True))
        )
    if isinstance(found, Fixed):
        return _function(frame, found.value, function, args, keywords)
    return typed(_call_node(function, args, keywords), UNKNOWN)


def spread(frame: Frame, items: Sequence[ast.expr]) -> list[ast.expr]:
    """Typed items, with each `*tuple` written out."""
    result: list[ast.expr] = []
    for item in items:
        if not isinstance(item, ast.Starred):
            result.append(frame.visit(item))
        elif (parts := sequences.fixed_items(frame, frame.visit(item.value))) is not None:
            result += parts
        else:
            raise frame.unsupported("the compilers must know how many items * gives. Write them out")
    return result


def as_arrays(frame: Frame, operands: list[ast.expr]) -> list[ast.expr]:
    return [
        frame.expression("np.array(_0)", x) if isinstance(type_of(x), Group | Series) else x for x in operands
    ]


def replaced(frame: Frame, name: str, args: list[ast.expr], keywords: Keywords) -> ast.expr:
    result = frame.call(catalogue.parsed(catalogue.function_named(name)), args, keywords)
    spelling = name.replace("ndarray", "") + (
        f"({', '.join(f'{key}=' for key in keywords)})" if keywords else ""
    )
    if not is_known(type_of(result)):
        frame.note(f"{spelling} by a helper")
    return result


def _keywords(frame: Frame, given: list[ast.keyword]) -> Keywords:
    keywords: Keywords = {}
    for keyword in given:
        value = frame.visit(keyword.value)
        if keyword.arg:
            keywords[keyword.arg] = value
        elif isinstance(found := type_of(value), Group):
            keywords |= dict(zip(found.keys, frame.items_of(value), strict=True))
        else:
            raise frame.unsupported("the compilers must know the keywords that ** gives. Write them out")
    return keywords


def _call_node(function: ast.expr, args: list[ast.expr], keywords: Keywords) -> ast.Call:
    return ast.Call(function, args, [ast.keyword(key, value) for key, value in keywords.items()])


def _method(frame: Frame, owner: ast.expr, name: str, args: list[ast.expr], keywords: Keywords) -> ast.expr:
    found, method = type_of(owner), ast.Attribute(owner, name, ast.Load())
    if isinstance(found, Scalar) and name == "bit_length":
        return replaced(frame, "int.bit_length", [owner], keywords)
    if isinstance(found, Array) and (draw := lookup.generator_method(name)):
        return frame.call(catalogue.parsed(draw), [owner, *args], keywords)
    if isinstance(found, Scalar | Array):
        if name in _METHODS_OF_THEIR_OWN and catalogue.function_named(f"ndarray.{name}"):
            return replaced(frame, f"ndarray.{name}", [owner, *args], keywords)
        if name == "sort":
            return replaced(
                frame, "out=", [owner, _function(frame, np.sort, owner, [owner, *args], keywords)], {}
            )
        if name == "view" and args and frame.target.pythran:
            raise frame.unsupported("Pythran cannot view memory as another dtype. Use astype")
        if name == "compress" and args:
            return _function(frame, np.compress, owner, [args[0], owner, *args[1:]], keywords)
        if name in ("reshape", "transpose") and args and isinstance(type_of(args[0]), Scalar):
            args = [nodes.group(args)]
        if hasattr(np, name) and name not in (*_METHODS_OF_THEIR_OWN, "compress", "resize"):
            return _function(frame, getattr(np, name), template(f"np.{name}"), [owner, *args], keywords)
        types = [without_values(found), *map(type_of, args)]
        return typed(_call_node(method, args, keywords), result_type(getattr(np.ndarray, name, len), types))
    if isinstance(found, Group) and found.kind == "dict" and name in ("keys", "values", "items"):
        keys, values = map(nodes.constant, found.keys), frame.items_of(owner)
        pairs = map(nodes.group, zip(map(nodes.constant, found.keys), values, strict=True))
        return nodes.group({"keys": keys, "values": values, "items": pairs}[name])
    frame.written |= roots_of(found)
    if isinstance(found, Series) and name in ("append", "insert", "extend") and args:
        args = [*args[:-1], _added_to_list(frame, owner, found, args[-1], many=name == "extend")]
    result = found.item if isinstance(found, Series) and name == "pop" else None
    return typed(_call_node(method, args, keywords), result or UNKNOWN)


def _added_to_list(frame: Frame, owner: ast.expr, found: Series, value: ast.expr, many: bool) -> ast.expr:
    frame.put_in_list(owner, value)
    value = value if many else frame.contiguous(value)
    item = without_values(sequences.item_type(value) if many else type_of(value))
    wider = join(found, Series(item))
    assert isinstance(wider, Series)
    if frame.target.numba and found.item is None and isinstance(item, Scalar):
        frame.wider_lists[nodes.dotted(owner)] = item  # Numba can mistake a list that starts empty
    for variable, held in frame.variables.items():
        if isinstance(held, Series) and frame.spelling(variable, held) == nodes.dotted(owner):
            frame.variables[variable] = wider
    return value if many or wider.item is None else coerced(value, wider.item)


def _function(
    frame: Frame, function: Any, node: ast.expr, args: list[ast.expr], keywords: Keywords
) -> ast.expr:
    name = lookup.name_of(function) or nodes.function_name(function)
    if function is np.random.default_rng:
        return replaced(frame, name, args, keywords)
    random_numbers.require_numpys_stream(frame, function)
    args = conditions.with_fitting_shapes(frame, name, args, keywords)
    if name == "np.matmul" and len(args) == 2 and max(map(nodes.rank_of, args)) <= 2:
        name, function = "np.dot", np.dot
    if (
        name == "np.dot"
        and len(args) == 2
        and not keywords
        and (cheaper := products.cheaper_form(frame, *args))
    ):
        return cheaper
    if name == "enumerate":
        args = [*args, *keywords.values()]
    if iterator := sequences.builtin_iterator(frame, name, args):
        return iterator
    if "out" in keywords or (isinstance(function, np.ufunc) and len(args) == function.nin + 1):
        out = keywords.pop("out") if "out" in keywords else args.pop()
        where = keywords.pop("where", None) if isinstance(function, np.ufunc) and array_of(out) else None
        value = _function(frame, function, node, args, keywords)
        if where is not None:
            return replaced(frame, "out=", [out, value], {"where": where})
        return value if is_static(type_of(out)) else replaced(frame, "out=", [out, value], {})
    if special := primitives.primitive(frame, name, function, args, keywords):
        return special
    found = result_type(function, list(map(type_of, args)), {key: type_of(x) for key, x in keywords.items()})
    if name and is_known(found) and not isinstance(found, Series) and found != Fixed(None):
        return nodes.literal(found)
    if name.startswith("scipy."):  # which neither compiler has
        return replaced(frame, name, args, keywords)
    if is_elementwise(function, len(args)) and set(keywords) <= {"dtype", "casting"}:
        return _elementwise(frame, function, args, keywords.get("dtype"))
    if isinstance(ufunc := getattr(function, "__self__", None), np.ufunc):
        if function.__name__ == "at" and len(args) == 3:
            return stores.ufunc_at(frame, ufunc, *args)
        name, args = f"ufunc.{function.__name__}", [nodes.constant(ufunc), *args]
        return _replacement(frame, name, args, keywords) or typed(_call_node(node, args[1:], keywords), found)
    if replacement := _replacement(frame, name, args, keywords, is_typed=found != UNKNOWN):
        return replacement
    if (
        not name
        and is_known(found)
        and all(is_known(type_of(arg)) for arg in args)
        and "random" not in ast.unparse(node)
    ):
        return nodes.literal(found)
    if found == Fixed(None):
        frame.written |= roots_of(*map(type_of, args[:1]))
    return _native(
        frame,
        name,
        template(name) if name else node,
        args,
        keywords,
        found if name else without_values(found),
    )


def _elementwise(frame: Frame, function: Any, args: list[ast.expr], dtype: ast.expr | None) -> ast.expr:
    args = as_arrays(frame, args)
    if dtype is not None:
        args = [frame.expression("np.astype(_0, _1)", arg, dtype) for arg in args]
    node = typed(
        _call_node(template(f"np.{function.__name__}"), args, {}),
        elementwise_type(frame.target, function, args),
    )
    return nodes.marked(node, "elementwise", function.__name__)


def _replacement(
    frame: Frame, name: str, args: list[ast.expr], keywords: Keywords, is_typed: bool = True
) -> ast.expr | None:
    """None leaves the call to the compiler. Where its result has no known type, ours will give one."""
    function = catalogue.function_named(name)
    # BLAS takes a transposed matrix as it takes the matrix itself.
    types = [type_of(_untransposed(arg) if name == "np.dot" else arg) for arg in args]
    given = function and catalogue.bound(function, types, {key: type_of(x) for key, x in keywords.items()})
    if not function or not given:
        return None
    if (native := catalogue.native_for(name, function, given, frame.target)) and (is_typed or native.through):
        if native.through:
            frame.note(f"{name} through a helper")
        return native.through and frame.call(catalogue.parsed(native.through), args, keywords)
    needed = next((key for key in _CONSTANT_PARAMETERS if key in given and not is_known(given[key])), None)
    if needed and frame.may_unroll:
        raise frame.needs_unrolling(
            f"the {needed} of {name} must be known when compiling. Write it as a number"
        )
    if needed:
        return None
    if next(iter(given)) in _ARRAY_PARAMETERS:
        args = [*as_arrays(frame, args[:1]), *args[1:]]
    try:
        return replaced(frame, name, args, keywords)
    except NeedsUnrolling:
        if frame.may_unroll:
            raise
    except Unsupported:
        # Numba refuses the forms that it lacks. Pythran may ignore a keyword, or fail deep in its headers.
        if not frame.target.numba:
            raise
    return None


def _own(frame: Frame, function: Any, args: list[ast.expr]) -> ast.expr:
    name = nodes.function_name(function)
    return _native(frame, name, template(name), args, {}, result_type(function, list(map(type_of, args))))


def _native(
    frame: Frame, name: str, function: ast.expr, args: list[ast.expr], keywords: Keywords, found: Any
) -> ast.expr:
    is_pythrans = frame.target.pythran and name.startswith("np.") and not roots_of(found)
    if is_pythrans and name != "np.dot":
        args = [frame.contiguous(x) if _is_transposed(x) else x for x in args]
    node = typed(_call_node(function, args, keywords), found)
    if isinstance(found, Scalar) and is_narrow(found.dtype):
        return nodes.converted(node, found.dtype)
    if isinstance(found, Array) and is_narrow(found.dtype) and not found.roots:
        # Both compilers are apt to widen a result that NumPy keeps narrow.
        # Pythran's asarray gives a reference, which cannot share a variable; its array does not copy.
        cast = "np.array" if frame.target.pythran else "np.asarray"
        return typed(template(f"{cast}(_0, {nodes.dtype_name(found.dtype)})", node), found)
    # Pythran may work the result out where it is used, perhaps after a write to an argument.
    return frame.contiguous(node) if is_pythrans else node


def _untransposed(node: ast.expr) -> ast.expr:
    """Not for complex numbers, for which Pythran's transposed product does not compile."""
    return untransposed(node) if (array := array_of(node)) and array.dtype.kind == "f" else node


def _is_transposed(node: ast.expr) -> bool:
    return getattr(type_of(node), "layout", "") == "transposed"
